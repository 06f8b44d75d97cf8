"""The game `idle`, on which only the farm itself takes time."""
