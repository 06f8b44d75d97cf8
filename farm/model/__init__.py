"""The nouns: code, versions, games, pools, seeds and rounds. No processes and no SQL."""
