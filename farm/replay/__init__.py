"""Replays: a stored match is played again in a process of its own, where a camera turns it into a film."""
