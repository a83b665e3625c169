"""What each column means: its kind, the rows to search, and the fitted encoder."""
