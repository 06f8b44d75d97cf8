"""Users' code: frozen by content, imported in isolation, compiled once a machine, and written out again."""
