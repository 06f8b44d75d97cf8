"""Self-play tournaments, sequential tests and tuning."""
