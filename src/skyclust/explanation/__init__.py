"""What a clustering means in the terms of its table, as plain data."""
