"""Bots and referees that are other processes: freezing and building them."""
