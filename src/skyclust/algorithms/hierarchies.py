"""Cuts of merge trees, and the trees of Genie (Gagolewski, Bartoszuk and Cena, 2016). One tree gives every k."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Ints, as_ints
from skyclust.base.kernels import kernel
from skyclust.geometry.space import Space
from skyclust.geometry.trees import Dendrogram, find_root, from_edges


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


@kernel
def _order_edges(edges: Ints, threshold: float, parents: Ints, sizes: Ints, tally: Ints, order: Ints) -> None:
    """`tally[s]` counts the clusters of size s, and `inequality` sums the size differences of all pairs."""
    n = sizes.size
    used = np.empty(n, np.bool_)
    for edge in range(n):
        used[edge] = False
    inequality, smallest, largest, lightest, resume = 0, 1, 1, 0, 0
    for step in range(n - 1):
        while used[lightest]:
            lightest += 1
        while tally[smallest] == 0:
            smallest, resume = smallest + 1, 0
        forced = inequality > threshold * (n - step - 1) * n
        edge = max(resume, lightest) if forced else lightest
        while True:
            first = find_root(parents, np.int64(edges[edge, 0]))
            second = find_root(parents, np.int64(edges[edge, 1]))
            if not forced or (not used[edge] and min(sizes[first], sizes[second]) == smallest):
                break
            edge += 1
        resume = edge if forced else resume
        used[edge], order[step] = True, edge
        a, b = np.int64(sizes[first]), np.int64(sizes[second])
        tally[a] -= 1
        tally[b] -= 1
        inequality -= abs(a - b)
        for size in range(largest + 1):
            inequality += tally[size] * (abs(size - a - b) - abs(size - a) - abs(size - b))
        tally[a + b] += 1
        parents[second], sizes[first], largest = first, a + b, max(largest, a + b)


def genie(space: Space, gini_threshold: float) -> Dendrogram:
    """While the Gini index of the cluster sizes is above the threshold, a smallest cluster must merge."""
    n, edges = space.n_rows, space.shortest_edges()
    order, tally = np.empty(n - 1, np.int32), np.zeros(n + 1, np.int32)
    tally[1] = n
    _order_edges(edges, gini_threshold, np.arange(n, dtype=np.int32), np.ones(n, np.int32), tally, order)
    return from_edges(edges[order], np.arange(n - 1.0))
