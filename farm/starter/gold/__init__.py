"""Gold rush, in which both seats move at once."""
