"""Rebuilds the learned models that ship in the package."""
