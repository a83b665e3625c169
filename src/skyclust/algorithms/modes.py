"""Mode seeking: peaks of density on the neighbour graph (Chazal et al., 2013), and mean shift."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Bools, Floats, Hashes, Ints, as_ints
from skyclust.base.hashing import scramble
from skyclust.base.kernels import dot, kernel
from skyclust.base.threads import once
from skyclust.geometry.distances import as_columns, squared_to_point
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space
from skyclust.geometry.trees import find_root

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


def climb_to_peaks(peaks: Peaks, n_clusters: int) -> Ints:
    """Rows that are cut off from all of the chosen peaks are noise."""
    chosen = peaks.rows[:n_clusters]
    ends = peaks.uphill.copy()
    ends[chosen] = chosen
    for _ in range(len(ends).bit_length()):
        further = ends[ends]
        if (further == ends).all():
            break
        ends = further
    labels = np.full(len(ends), -1, np.int32)
    labels[chosen] = np.arange(len(chosen))
    return labels[ends]


_MOST_STEPS = 300


@kernel
def _climb(columns: Floats, tags: Hashes, radius: float, seen: Hashes, modes: Floats, support: Ints) -> None:
    """Move each row of `modes` uphill, and give those that arrive the number of rows around them.

    The next position depends only on which rows are in the window. A path that meets a window seen before
    would repeat an earlier path, so it is dropped.
    """
    d, n = columns.shape
    inside = np.empty(n, np.float64)
    for seed in range(n):
        mode = modes[seed]
        for step in range(_MOST_STEPS + 1):
            squared_to_point(columns, n, mode, inside)
            window, count = np.uint64(0), 0
            for j in range(n):
                near = inside[j] <= radius * radius
                window += tags[j] if near else np.uint64(0)
                count += near
                inside[j] = 1.0 if near else 0.0
            slot = window % np.uint64(seen.shape[0])
            if count == 0 or (seen[slot, 0] == window and seen[slot, 1] != np.uint64(seed)):
                break
            seen[slot, 0], seen[slot, 1] = window, seed
            moved = 0.0
            for c in range(d):
                mean = dot(columns[c], inside, n) / count
                moved += (mean - mode[c]) * (mean - mode[c])
                mode[c] = mean
            if moved <= 1e-6 * radius * radius or step == _MOST_STEPS:
                support[seed] = count
                break


@kernel
def _thin_out(modes: Floats, columns: Floats, radius: float, kept: Bools) -> None:
    squared = np.empty(kept.size, np.float64)
    for i in range(kept.size):
        if kept[i]:
            squared_to_point(columns, kept.size, modes[i], squared)
            for j in range(kept.size):
                kept[j] &= j == i or squared[j] > radius * radius


def mean_shift(space: Space, bandwidth: float) -> Ints:
    """Give each row its nearest mode. Of modes within a bandwidth of each other, the densest stays."""
    n = space.n_rows
    modes, support = space.points.copy(), np.zeros(n, np.int32)
    seen = np.zeros((32 * n + 1, 2), np.uint64)
    _climb(space.columns(), scramble(np.arange(n, dtype=np.uint64)), bandwidth, seen, modes, support)
    modes, support = modes[support > 0], support[support > 0]
    modes = modes[np.lexsort([*modes.T[::-1], support])[::-1]]
    kept = np.ones(len(modes), np.bool_)
    _thin_out(modes, as_columns(modes), bandwidth, kept)
    return nearest(modes[kept], space.points).rows[:, 0]
