"""Flat clusters from a dendrogram, and homes for the rows that a clustering left out."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Ints, as_ints
from skyclust.base.kernels import kernel
from skyclust.geometry.dendrogram import Dendrogram, find_root
from skyclust.geometry.space import Space


@kernel
def _cut(children: Ints, sizes: Ints, counts: Ints, min_size: int, labels: Ints) -> None:
    n = children.shape[0] + 1
    for cut in range(counts.size):
        made = 1
        for merge in range(n - 2, -1, -1):
            first, second, label = children[merge, 0], children[merge, 1], labels[cut, n + merge]
            labels[cut, first] = labels[cut, second] = label
            if made < counts[cut] and label >= 0:
                smaller = first if sizes[first] < sizes[second] else second
                labels[cut, smaller] = made if sizes[smaller] >= min_size else -1
                made += sizes[smaller] >= min_size


def cut(dendrogram: Dendrogram, counts: Sequence[int], min_size: int = 1) -> Ints:
    """Undo the last merges until there are `count` clusters, for each count. Smaller pieces become noise."""
    labels = np.zeros((len(counts), len(dendrogram.sizes)), np.int32)
    _cut(dendrogram.children, dendrogram.sizes, as_ints(counts), min_size, labels)
    return as_ints(labels[:, : len(dendrogram.children) + 1])


@kernel
def _spread_labels(edges: Ints, parents: Ints, labels: Ints) -> None:
    for i in range(edges.shape[0]):
        if labels[edges[i, 0]] >= 0 and labels[edges[i, 1]] >= 0:
            continue
        first, second = find_root(parents, np.int64(edges[i, 0])), find_root(parents, np.int64(edges[i, 1]))
        if labels[first] < 0:
            parents[first] = second
        elif labels[second] < 0:
            parents[second] = first
    for row in range(labels.size):
        labels[row] = labels[find_root(parents, row)]


def attach_noise(space: Space, labels: Ints) -> Ints:
    """Give each noise row the cluster that it reaches by the shortest hops."""
    attached = np.array(labels, np.int32)
    if attached.min() < 0:
        _spread_labels(space.shortest_edges(), np.arange(space.n_rows, dtype=np.int32), attached)
    return attached
