"""The shipped Pac-Man bots."""
