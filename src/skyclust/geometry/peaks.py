"""The peaks of density on the neighbour graph, and how clearly each stands out (Chazal et al., 2013)."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import kernel
from skyclust.base.threads import once
from skyclust.geometry.dendrogram import find_root
from skyclust.geometry.space import Space

_GRAPH_NEIGHBOURS = 10


class Peaks(NamedTuple):
    uphill: Ints
    """For each row, a denser row that it drains to. The top of a connected piece drains to itself."""
    rows: Ints
    """The peaks, from the most prominent down."""
    prominence: Floats
    """Of each peak: its height over the pass to a higher one, times the root of the rows above that pass."""


@kernel
def _flood(starts: Ints, targets: Ints, order: Ints, places: Ints, depth: Floats, uphill: Ints, out: Floats) -> None:
    n = order.size
    tops, sizes = np.empty(n, np.int32), np.empty(n, np.float64)
    for place in range(n):
        row = order[place]
        best, steepest = row, place
        for edge in range(starts[row], starts[row + 1]):
            if places[targets[edge]] < steepest:
                best, steepest = targets[edge], places[targets[edge]]
        uphill[row], tops[row], sizes[row] = best, best, 0.0
        sizes[find_root(tops, np.int64(row))] += 1.0
        for edge in range(starts[row], starts[row + 1]):
            other = targets[edge]
            if places[other] < place:
                here, there = find_root(tops, np.int64(row)), find_root(tops, np.int64(other))
                if here != there:
                    high, low = (here, there) if places[here] < places[there] else (there, here)
                    out[low] = (depth[row] - depth[low]) * np.sqrt(min(sizes[low], sizes[high])) + 1e-9
                    tops[low], uphill[low] = high, (other if low == here else best)
                    sizes[high] += sizes[low]
    for row in range(n):
        if tops[row] == row:
            out[row] = (depth[order[n - 1]] - depth[row] + 1.0) * np.sqrt(sizes[row])


@once
def density_peaks(space: Space, n_neighbours: int) -> Peaks:
    graph, depth = space.graph(_GRAPH_NEIGHBOURS), space.sparseness(n_neighbours)
    order = as_ints(np.argsort(depth, kind="stable"))
    uphill, prominence = np.empty(space.n_rows, np.int32), np.zeros(space.n_rows)
    _flood(graph.starts, graph.targets, order, as_ints(np.argsort(order)), depth, uphill, prominence)
    rows = np.argsort(-prominence, kind="stable")[: np.count_nonzero(prominence)]
    return Peaks(uphill, rows, prominence[rows])
