"""Saved results: a container of JSON and arrays, its schema, and migrations from earlier formats."""
