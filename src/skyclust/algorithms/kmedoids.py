"""k-medoids by alternating assignment and medoid updates (Park and Jun, 2009)."""

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.labels import members_by_cluster


def kmedoids(distances: Floats, medoids: Ints, rounds: int = 100) -> Ints:
    """The medoids reached from these, given the square matrix of distances."""
    for _ in range(rounds):
        clusters = [rows for rows in members_by_cluster(distances[medoids].argmin(axis=0)) if len(rows)]
        updated = np.array([rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()] for rows in clusters])
        if np.array_equal(updated, medoids):
            break
        medoids = updated
    return medoids
