"""Replays: a stored match is played again in a studio process, where a camera turns it into a film."""
