"""`farm check`: trying a game and its bots out."""
