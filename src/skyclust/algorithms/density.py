"""DBSCAN (Ester et al., 1996) and HDBSCAN (Campello, Moulavi and Sander, 2013). One tree serves every setting."""

import numpy as np

from skyclust.algorithms.hierarchies import cut
from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.kernels import kernel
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


@kernel
def _condense(
    children: Ints, densities: Floats, sizes: Ints, min_size: int, homes: Ints, parents: Ints, mass: Floats
) -> int:
    """Walk down from the root, giving each node the cluster that it belongs to or fell out of."""
    n = children.shape[0] + 1
    births, n_clusters = np.empty(n, np.float64), 1
    births[0] = 0.0
    for merge in range(n - 2, -1, -1):
        home = homes[n + merge]
        splits = min(sizes[children[merge, 0]], sizes[children[merge, 1]]) >= min_size
        for side in range(2):
            child = children[merge, side]
            homes[child] = home
            if sizes[n + merge] >= min_size and (splits or sizes[child] < min_size):
                mass[home] += (densities[merge] - births[home]) * sizes[child]
            if splits:
                homes[child], parents[n_clusters], births[n_clusters] = n_clusters, home, densities[merge]
                n_clusters += 1
    return n_clusters


@kernel
def _choose_clusters(parents: Ints, mass: Floats, leaves: bool, below: Floats, chosen: Ints) -> None:
    """Map each condensed cluster to the chosen one that holds it. `below` starts at -1 for no children."""
    for cluster in range(parents.size - 1, 0, -1):
        keep = below[cluster] < 0.0 or (not leaves and mass[cluster] >= below[cluster])
        chosen[cluster] = cluster if keep else -1
        parent = parents[cluster]
        below[parent] = max(below[parent], 0.0) + (mass[cluster] if keep else below[cluster])
    for cluster in range(1, parents.size):
        if chosen[parents[cluster]] >= 0:
            chosen[cluster] = chosen[parents[cluster]]


def hdbscan(space: Space, min_cluster_size: int, n_neighbours: int, leaves: bool = False) -> Ints:
    """Clusters by excess of mass, or the leaves of the condensed tree.

    `n_neighbours` does not count the row itself: it is the hdbscan package's `min_samples`, and one less
    than scikit-learn's.
    """
    children, heights, sizes = space.single_linkage(n_neighbours)
    n = space.n_rows
    homes, parents, mass = np.zeros(2 * n - 1, np.int32), np.zeros(n, np.int32), np.zeros(n)
    # Copies of a row merge at height 0. A huge density, unlike an infinite one, can be subtracted.
    count = _condense(children, ratio(1.0, heights, 1e200), sizes, min_cluster_size, homes, parents, mass)
    chosen = np.full(count, -1, np.int32)
    _choose_clusters(parents[:count], mass, leaves, np.full(count, -1.0), chosen)
    return chosen[homes[:n]]
