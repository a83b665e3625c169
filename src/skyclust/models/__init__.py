"""A chosen clustering as plain arrays that label any row."""
