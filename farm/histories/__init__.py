"""Matches out and in: CSV, JSON Lines, PGN, psyleague's games file and other databases."""
