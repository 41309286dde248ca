"""Decides which values live in AGPRs or in memory, and writes the transfers to and from there."""
