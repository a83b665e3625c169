"""Comparisons of methods on folders of labelled tables."""
