"""From a pool to a shortlist: pure functions of a matrix of scores and a matrix of similarities."""
