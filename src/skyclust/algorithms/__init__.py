"""Clustering families. Each gives many labelings from one shared structure, and knows no index."""
