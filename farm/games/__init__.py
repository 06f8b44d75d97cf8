"""The kinds of game that can be played. Each is one class, listed in `kinds`."""
