"""From a file, array or frame to numbers: reading, column roles, sampling and a fitted encoder."""
