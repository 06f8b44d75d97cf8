"""CastleAttack: four seats rotate tiles to lay roads, and walk soldiers along them into each other's gates.

`game` has the rules. Bots import `board` and `paths`.
"""

REVISION = 1
