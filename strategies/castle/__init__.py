"""The shipped CastleAttack bots. farm.toml names their versions."""
