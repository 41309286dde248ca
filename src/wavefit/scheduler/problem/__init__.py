"""The one statement of the scheduling problem, on which the search, the solver and the bounds work."""
