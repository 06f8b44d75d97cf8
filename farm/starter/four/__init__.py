"""Four in a row, in which the seats take turns."""
