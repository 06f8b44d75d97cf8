"""The race with four seats."""

from race import ACTION, FACTS, OPTIONS, STATE, VIEW, facts, observe, score, start, step  # noqa: F401

SEATS = 4
