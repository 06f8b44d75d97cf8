"""The shipped bots, a folder per game. Each folder's `farm.toml` declares the game and names its bots."""
