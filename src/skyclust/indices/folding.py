"""Each row's distances reduced cluster by cluster, for many labelings in one pass over the pairs."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints, blocks
from skyclust.base.kernels import kernel
from skyclust.base.threads import parallel_map
from skyclust.geometry.space import Space

# A tile of distances this size stays in the processor's cache while every labeling reads it.
_TILE_ROWS, _TILE_TARGETS = 512, 128
_FEW_CLUSTERS = 32
SUM, SMALLEST, LARGEST = 0, 1, 2
Visitor = Callable[[slice, list[Floats]], None]


class OwnAndOther(NamedTuple):
    """For each labeling and row, a statistic towards its own cluster and towards the nearest other."""

    own: Floats
    other: Floats


@kernel
def _fold_tile(tile: Floats, slots: Ints, floors: Floats, how: int, out: Floats) -> None:
    for i in range(tile.shape[0]):
        for labeling in range(slots.shape[1]):
            slot = slots[i, labeling]
            if slot < 0:
                continue
            if how == SUM:
                for j in range(tile.shape[1]):
                    out[slot, j] += tile[i, j]
            elif how == LARGEST:
                for j in range(tile.shape[1]):
                    out[slot, j] = max(out[slot, j], tile[i, j])
            else:
                floor = floors[i, labeling]
                for j in range(tile.shape[1]):
                    out[slot, j] = min(out[slot, j], max(tile[i, j], floor))


def fold_distances(
    space: Space, labels: Ints, how: int, floors: Floats | None = None, visit: Visitor | None = None
) -> OwnAndOther:
    """With SUM, the value towards another cluster is the mean. Noise gets zeros.

    With SMALLEST, a distance to row i counts as at least `floors[labeling, i]`. `visit` sees each
    block of rows with its values towards every cluster, one cluster a row.
    """
    counts = labels.max(axis=1) + 1
    starts, n_slots = np.cumsum(counts) - counts, int(counts.sum())
    slots = as_ints(np.where(labels >= 0, labels + starts[:, None], -1).T)
    row_floors = np.zeros(slots.shape) if floors is None else as_floats(floors.T)
    slot_sizes = np.bincount(slots.ravel() + 1)[1:, None]
    result = OwnAndOther(np.empty(labels.shape), np.empty(labels.shape))
    # Where measuring costs far more than folding, it pays to measure each pair only once.
    by_halves = how == SUM and n_slots <= _FEW_CLUSTERS and space.has_costly_distances()
    sums = space.distance_sums(np.any(slots.T[:, None] == np.arange(n_slots)[:, None], axis=0)) if by_halves else None
    if sums is None:
        space.kept_distances()

    def fold(targets: slice) -> None:
        lanes = np.arange(targets.stop - targets.start)
        # The spare last slot is what noise, as index -1, reads and writes.
        out = np.full((n_slots + 1, len(lanes)), np.inf if how == SMALLEST else 0.0)
        if sums is not None:
            out[:-1] = sums[:, targets]
        else:
            for rows in blocks(space.n_rows, _TILE_ROWS):
                tile = space.distances(rows, targets)
                if how == SMALLEST and rows.start <= targets.start < rows.stop:
                    tile[lanes + targets.start - rows.start, lanes] = np.inf
                _fold_tile(tile, slots[rows], row_floors[rows], how, out)
        if visit is not None:
            visit(targets, np.split(out[:-1], starts[1:]))
        own = slots[targets].T
        result.own[:, targets] = out[own, lanes]
        if how == SUM:
            out[:-1] /= slot_sizes
        out[own, lanes] = np.inf
        for labeling, (start, k) in enumerate(zip(starts, counts, strict=True)):
            out[start : start + k].min(axis=0, out=result.other[labeling, targets])

    parallel_map(fold, blocks(space.n_rows, space.n_rows if by_halves else _TILE_TARGETS))
    result.own[labels < 0] = result.other[labels < 0] = 0.0
    return result
