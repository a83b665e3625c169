"""OPTICS with xi extraction (Ankerst et al., 1999) and predecessor correction (Schubert and Gertz, 2018).

One ordering serves every xi. Parameters and results follow scikit-learn's.
"""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import kernel
from skyclust.geometry.space import Space
from skyclust.geometry.trees import spanning_tree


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
