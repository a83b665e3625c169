"""Searches, each a thin composition of spaces, algorithms and indices."""
