"""The bots that come with games from libraries."""
