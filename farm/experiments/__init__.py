"""Experiments: each says what to play next, given the results so far, and what it concludes."""
