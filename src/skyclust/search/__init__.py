"""From the encoded rows to a pool of candidates: spaces, strategies and refining."""
