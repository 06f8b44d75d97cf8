"""The Elo tables of a pool."""
