"""A kernel as it is launched: the wave counts that it can have, and what a finished compile of it is worth."""
