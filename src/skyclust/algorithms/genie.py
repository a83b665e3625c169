"""Genie (Gagolewski, Bartoszuk and Cena, 2016): single linkage that keeps cluster sizes from drifting apart."""

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.kernels import kernel
from skyclust.geometry.dendrogram import Dendrogram, find_root, from_edges
from skyclust.geometry.space import Space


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
