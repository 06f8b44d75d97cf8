"""What a command gives back, and how it is spelled."""
