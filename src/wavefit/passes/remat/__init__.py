"""Rematerialization: frees registers by computing values nearer to where they are needed."""
