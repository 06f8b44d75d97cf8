"""CodeBall, the Russian AI Cup of 2018: football for spherical robots in a rounded hall.

`rules` has the numbers and records, `forecast` the fast simulator for bots, and `game` the game itself.
"""

REVISION = 1
