"""The stored versions and games."""
