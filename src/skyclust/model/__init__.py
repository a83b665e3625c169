"""One clustering as plain data that labels any row, with no pool and no table."""
