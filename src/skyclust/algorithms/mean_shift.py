"""Mean shift with a flat kernel (Comaniciu and Meer, 2002), started from every row as scikit-learn does."""

import numpy as np

from skyclust.base.arrays import Bools, Floats, Hashes, Ints
from skyclust.base.hashing import scramble
from skyclust.base.kernels import dot, kernel
from skyclust.geometry.distances import as_columns, squared_to_point
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space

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
