"""The names that stored CodeBall bots of release 0.1.0 import. New code takes `jit` and `members` from `sim`."""

from sim import jit, members

public = inner = jit
inlined = jit(inline=True)

__all__ = ["inlined", "inner", "members", "public"]
