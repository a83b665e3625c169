"""Exact nearest neighbours."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skyclust.base.arrays import Floats, Ints, as_floats, blocks
from skyclust.base.kernels import kernel
from skyclust.base.threads import parallel_map
from skyclust.geometry.distances import as_columns, squared_to_point

# A tree beats a vectorised scan only with few columns and many points.
_TREE_MAX_COLUMNS = 4
_TREE_MIN_POINTS = 1500
_SCAN_STRIDE = 32


class Neighbours(NamedTuple):
    """For each query, its neighbours from the nearest outwards."""

    rows: Ints
    distances: Floats


@kernel
def _scan(queries: Floats, columns: Floats, scratch: Floats, rows: Ints, squared: Floats) -> None:
    total, last = columns.shape[1], rows.shape[1] - 1
    for i in range(queries.shape[0]):
        squared_to_point(columns, total, queries[i], scratch)
        worst = np.inf
        for start in range(0, scratch.size, _SCAN_STRIDE):
            # Most strides hold no neighbour, and this test of a whole stride vectorises.
            any_nearer = False
            for j in range(_SCAN_STRIDE):
                any_nearer |= scratch[np.uint64(start + j)] < worst
            if not any_nearer:
                continue
            for j in range(start, start + _SCAN_STRIDE):
                value = scratch[j]
                if value < worst:
                    place = min(j, last)
                    while place > 0 and squared[i, place - 1] > value:
                        squared[i, place], rows[i, place] = squared[i, place - 1], rows[i, place - 1]
                        place -= 1
                    squared[i, place], rows[i, place] = value, j
                    worst = squared[i, last]


def nearest(points: Floats, queries: Floats, count: int = 1) -> Neighbours:
    """The `count` nearest of `points` to each query. An answer does not depend on the other queries."""
    count = min(count, len(points))
    queries = as_floats(queries)
    rows, distances = np.zeros((len(queries), count), np.int32), np.full((len(queries), count), np.inf)
    use_tree = points.shape[1] <= _TREE_MAX_COLUMNS and len(points) >= _TREE_MIN_POINTS
    tree, columns = KDTree(points) if use_tree else None, as_columns(points)

    def search(block: slice) -> None:
        if tree is not None:
            distances[block], rows[block] = tree.query(queries[block], k=np.arange(1, count + 1))
        else:
            scratch = np.full(len(points) + -len(points) % _SCAN_STRIDE, np.inf)
            _scan(queries[block], columns, scratch, rows[block], distances[block])
            np.sqrt(distances[block], out=distances[block])

    parallel_map(search, blocks(len(queries), 4096))
    return Neighbours(rows, distances)
