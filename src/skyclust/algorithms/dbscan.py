"""DBSCAN (Ester et al., 1996). The tree that HDBSCAN uses serves every radius."""

import numpy as np

from skyclust.algorithms.cuts import cut
from skyclust.base.arrays import Ints
from skyclust.geometry.space import Space


def dbscan(space: Space, radius: float, n_neighbours: int) -> Ints:
    """`n_neighbours` is one less than scikit-learn's `min_samples`. A border row joins its nearest core."""
    dendrogram = space.single_linkage(n_neighbours)
    rows, distances = space.neighbours(n_neighbours)
    is_core = space.core_distances(n_neighbours) <= radius
    pieces = cut(dendrogram, [space.n_rows - int(np.searchsorted(dendrogram.heights, radius, "right"))])[0]
    reaches = is_core[rows] & (distances <= radius)
    nearest_core = rows[np.arange(space.n_rows), reaches.argmax(axis=1)]
    labels = np.where(is_core, pieces, np.where(reaches.any(axis=1), pieces[nearest_core], -1))
    return np.where(labels < 0, -1, np.searchsorted(np.unique(pieces[is_core]), labels)).astype(np.int32)
