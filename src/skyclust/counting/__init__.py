"""How many clusters: ladders of partitions, the votes of indices on them, and one estimate."""
