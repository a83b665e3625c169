"""Prim's algorithm under reachability distances: the core of HDBSCAN, OPTICS, Genie and DBCV."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats
from skyclust.base.kernels import kernel
from skyclust.geometry.distances import as_columns, squared_to_point


class SpanningTree(NamedTuple):
    """The rows in the order that they joined, each with its parent and the squared weight of that edge.

    Entry 0 is the root, with parent -1 and an infinite weight.
    """

    order: Ints
    parents: Ints
    weights: Floats


@kernel
def _grow(
    points: Floats,
    columns: Floats,
    source_cores: Floats,
    target_cores: Floats,
    keys: Floats,
    key_bits: Ints,
    order: Ints,
    parents: Ints,
    weights: Floats,
) -> None:
    # Points outside the tree are packed at the front of each array, so every loop is contiguous.
    n = points.shape[0]
    outside, via, squared = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.float64)
    for j in range(n):
        outside[j], via[j] = j, -1
    place = np.int64(0)
    for step in range(n):
        row, left = outside[place], n - step - 1
        order[step], parents[step], weights[step] = row, via[place], keys[place]
        outside[place], via[place], keys[place] = outside[left], via[left], keys[left]
        target_cores[place] = target_cores[left]
        for c in range(columns.shape[0]):
            columns[c, place] = columns[c, left]

        squared_to_point(columns, left, points[row], squared)
        core = source_cores[row]
        for j in range(left):
            reach = max(max(squared[j], core), target_cores[j])
            closer = reach < keys[j]
            via[j] = row if closer else via[j]
            keys[j] = reach if closer else keys[j]
        # Non-negative floats sort as their bits do, and a minimum of integers vectorises.
        smallest = earliest = np.int64(2**63 - 1)
        for j in range(left):
            smallest = min(smallest, key_bits[j])
        for j in range(left):
            earliest = min(earliest, (outside[j] << 32 | j) if key_bits[j] == smallest else 2**63 - 1)
        place = earliest & 0xFFFFFFFF


def spanning_tree(points: Floats, squared_cores: Floats, mutual: bool = True) -> SpanningTree:
    """Grow a tree from row 0, taking the earliest row on a tie.

    An edge weighs the largest of its squared length and the cores at its ends. With `mutual=False` only
    the core of the end inside the tree counts, which gives the OPTICS ordering.
    """
    n = len(points)
    cores = as_floats(squared_cores)
    tree = SpanningTree(np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n))
    keys = np.full(n, np.inf)
    target_cores = cores.copy() if mutual else np.zeros(n)
    _grow(as_floats(points), as_columns(points), cores, target_cores, keys, keys.view(np.int64), *tree)
    return tree
