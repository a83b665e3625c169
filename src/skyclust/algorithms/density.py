"""Density-based clustering. One tree, or one ordering, serves every setting.

DBSCAN is by Ester et al. (1996), HDBSCAN by Campello, Moulavi and Sander (2013), and OPTICS by Ankerst et al. (1999),
with the predecessor correction of Schubert and Gertz (2018). Its parameters and results follow scikit-learn's.
"""

from typing import NamedTuple

import numpy as np

from skyclust.algorithms.hierarchies import cut
from skyclust.base.arrays import Floats, Ints, as_ints, ratio
from skyclust.base.kernels import kernel
from skyclust.geometry.space import Space
from skyclust.geometry.trees import spanning_tree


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


class Ordering(NamedTuple):
    rows: Ints
    reach: Floats
    """The reachability plot, closed by an infinite value."""
    predecessors: Ints
    """For each place in the plot, the place that it was reached from."""
    min_samples: int


def optics_ordering(space: Space, min_samples: int) -> Ordering:
    # Squaring a root can fall a bit short, and the neighbour that sets a core distance must tie with the nearer ones.
    squared_cores = space.core_distances(min_samples - 1) ** 2 * (1 + 2**-51)
    tree = spanning_tree(space.points, squared_cores, mutual=False)
    places = as_ints(np.argsort(tree.order)[tree.parents])
    return Ordering(tree.order, np.append(np.sqrt(tree.weights), np.inf), places, min_samples)


@kernel
def _label_valleys(
    reach: Floats, predecessors: Ints, slopes: Ints, keep: float, min_samples: int, labels: Ints
) -> None:
    """Label the innermost valleys. `slopes` is 2 for steeply up, 1 for up, 0 for flat, and likewise down."""
    n = labels.size
    # The steep descents that may still open a cluster, and the highest point since each.
    starts, ends, ridges = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.float64)
    n_open, n_clusters, last_labelled = 0, 0, -1
    place, ridge = 0, 0.0
    while place < n:
        ridge = max(ridge, reach[place])
        slope = slopes[place]
        if slope != 2 and slope != -2:
            place += 1
            continue
        survivors = 0
        for i in range(n_open):
            if ridge < np.inf and ridge <= reach[starts[i]] * keep:
                starts[survivors], ends[survivors] = starts[i], ends[i]
                ridges[survivors] = max(ridges[i], ridge)
                survivors += 1
        n_open = survivors

        end = ahead = place
        while ahead < n and slopes[ahead] * slope >= 0 and ahead - end <= min_samples + 1:
            if slopes[ahead] == slope:
                end = ahead
            ahead += 1
        rim = reach[end + 1]
        if slope < 0:
            starts[n_open], ends[n_open], ridges[n_open] = place, end, 0.0
            n_open += 1
        else:
            for i in range(n_open - 1, -1, -1):
                first, last, wall = starts[i], end, reach[starts[i]]
                if rim * keep < ridges[i]:
                    continue
                # Trim the higher side down to the level of the lower one.
                if wall * keep >= rim:
                    while first < ends[i] and reach[first + 1] > rim:
                        first += 1
                elif rim * keep >= wall:
                    while last > place and reach[last - 1] > wall:
                        last -= 1
                while first < last and reach[first] <= reach[last] and predecessors[last] < first:
                    last -= 1
                if last >= place and last - first + 1 >= min_samples and first > last_labelled:
                    for member in range(first, last + 1):
                        labels[member] = n_clusters
                    n_clusters, last_labelled = n_clusters + 1, last
        place, ridge = end + 1, rim


def xi_clusters(ordering: Ordering, xi: float) -> Ints:
    keep = 1 - xi
    with np.errstate(divide="ignore", invalid="ignore"):
        steps = ordering.reach[:-1] / ordering.reach[1:]
    slopes = as_ints(steps <= keep) + (steps < 1) - (steps > 1) - (steps >= 1 / keep)
    in_order = np.full(len(ordering.rows), -1, np.int32)
    _label_valleys(ordering.reach, ordering.predecessors, slopes, keep, ordering.min_samples, in_order)
    labels = np.empty_like(in_order)
    labels[ordering.rows] = in_order
    return labels
