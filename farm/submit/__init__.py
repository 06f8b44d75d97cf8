"""A bot as one Python file for a contest: translating it, and checking that it plays as the compiled one does."""
