"""Finding a table in a file, array or frame; streaming it; and writing it with labels."""
