"""The files that `farm new game` copies: a small game and two bots for it."""
