"""Lets a trip of a loop load for the next one."""
