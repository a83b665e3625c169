"""Spanning trees under reachability distances, and the merge trees that they and linkages give."""

from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints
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


class Dendrogram(NamedTuple):
    children: Ints
    heights: Floats
    sizes: Ints
    """Rows under each of the 2n - 1 nodes."""


@kernel
def find_root(parents: Ints, node: int | np.int64) -> Any:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def _merge_along_edges(edges: Ints, parents: Ints, children: Ints, sizes: Ints) -> None:
    n = edges.shape[0] + 1
    for i in range(n - 1):
        first, second = find_root(parents, np.int64(edges[i, 0])), find_root(parents, np.int64(edges[i, 1]))
        children[i, 0], children[i, 1] = first, second
        parents[first] = parents[second] = n + i
        sizes[n + i] = sizes[first] + sizes[second]


def from_edges(edges: Ints, heights: Floats) -> Dendrogram:
    """Merge the two ends of each edge of a tree over the rows, in the order given."""
    nodes = 2 * len(edges) + 1
    children, sizes = np.empty((len(edges), 2), np.int32), np.ones(nodes, np.int32)
    _merge_along_edges(as_ints(edges), np.arange(nodes, dtype=np.int32), children, sizes)
    return Dendrogram(children, heights, sizes)


def sorted_edges(tree: SpanningTree) -> tuple[Ints, Floats]:
    """The edges of a spanning tree from the lightest up, and their lengths."""
    order = np.argsort(tree.weights[1:], kind="stable") + 1
    return np.column_stack([tree.parents[order], tree.order[order]]), np.sqrt(tree.weights[order])
