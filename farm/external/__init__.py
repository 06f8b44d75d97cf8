"""Bots and referees that are other processes: frozen, built, started, timed and ended."""
