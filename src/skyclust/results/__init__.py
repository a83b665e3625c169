"""What users get back: the shortlist, its clusterings, the pool, and their saved form."""
