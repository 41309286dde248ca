"""The pipeline, the planner, the contest and its rules."""
