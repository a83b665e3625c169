"""Re-implementations of published systems for automatic clustering, from the same parts as the default."""
