"""Merge trees. Nodes below n are rows, and merge i makes node n + i, as in SciPy."""

from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import kernel
from skyclust.geometry.spanning_tree import SpanningTree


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


def from_linkage_matrix(matrix: Floats) -> Dendrogram:
    sizes = np.concatenate([np.ones(len(matrix) + 1), matrix[:, 3]])
    return Dendrogram(as_ints(matrix[:, :2]), matrix[:, 2].copy(), as_ints(sizes))
