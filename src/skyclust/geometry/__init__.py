"""Points and what is computed from them once: distances, neighbours, trees, components. No labels."""
