"""The stages of the pipeline. Each enters candidates into the contest."""
