"""The distance-based separability index."""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, blocks
from skyclust.base.kernels import kernel
from skyclust.base.threads import parallel_map
from skyclust.geometry.distances import as_columns, squared_to_point
from skyclust.indices.batch import Batch

_OCTAVES = 16
_BINS_PER_OCTAVE_BITS = 10
_MOST_HELD = 4_000_000


@kernel
def _visit_pairs(
    points: Floats,
    columns: Floats,
    first: int,
    last: int,
    size: int,
    shift: int,
    offset: int,
    counts: Ints,
    held: Floats,
) -> int:
    """Bin the distances from members `first` to `last` of a cluster that fills the first `size` columns.

    With nothing to hold, count them: within the cluster in row 0 of `counts`, and to other rows in row 1.
    Otherwise hold those whose bin is marked in row 0, negated if they lead out, and say how many.
    """
    n, top = columns.shape[1], counts.shape[1] - 1
    row, bins = np.empty(n, np.float64), np.empty(n, np.uint32)
    bits = row.view(np.int64)
    filled = 0
    for i in range(first, last):
        squared_to_point(columns, n, points[i], row)
        for j in range(n):
            row[j] = np.sqrt(row[j])
        for j in range(n):
            bins[j] = min(max((bits[j] >> shift) - offset, 0), top)
        if held.size == 0:
            for j in range(i):
                counts[0, bins[j]] += 1
            for j in range(np.uint64(size), np.uint64(n)):
                counts[1, bins[j]] += 1
        else:
            for j in range(i):
                if counts[0, bins[j]]:
                    held[filled] = row[j]
                    filled += 1
            for j in range(np.uint64(size), np.uint64(n)):
                if counts[0, bins[j]]:
                    held[filled] = -row[j]
                    filled += 1
    return filled


def _largest_gap(points: Floats, size: int, reach: float) -> float:
    """The Kolmogorov-Smirnov statistic for the cluster that fills the first `size` points.

    A histogram bounds the gap inside each bin. Only bins that could hold the largest are then sorted.
    """
    n, columns = len(points), as_columns(points)
    if size == n:
        return np.nan
    # The leading bits of a float are a logarithmic scale, which outliers do not squeeze.
    resolution = int(np.clip(np.log2(size * n) / 2 - 2, 3, _BINS_PER_OCTAVE_BITS))
    shift, n_bins = 52 - resolution, _OCTAVES << resolution
    offset = (int(np.float64(reach).view(np.int64)) >> shift) - n_bins + 1
    counts = np.zeros((2, n_bins), np.int64)
    _visit_pairs(points, columns, 0, size, size, shift, offset, counts, np.empty(0))

    n_within, n_between = size * (size - 1) // 2, size * (n - size)
    rises, falls = counts[0] / n_within, counts[1] / n_between
    after = np.cumsum(rises - falls)
    known = np.abs(after).max()
    is_open = (np.maximum(after + falls, rises - after) > known + 1e-14) & (rises > 0) & (falls > 0)
    if not is_open.any():
        return float(known)

    marks, n_open = is_open[None].astype(np.int64), int(counts[:, is_open].sum())
    values, steps = [], []
    for rows in blocks(size, size if n_open <= _MOST_HELD else max(1, _MOST_HELD // n)):
        held = np.empty(min(n_open, (rows.stop - rows.start) * n))
        held = held[: _visit_pairs(points, columns, rows.start, rows.stop, size, shift, offset, marks, held)]
        # Bits tell -0.0 from 0.0, and folding ties keeps memory small on tables of few distinct values.
        distinct, copies = np.unique(held.view(np.int64), return_counts=True)
        values.append(distinct & (2**63 - 1))
        steps.append(copies / np.where(distinct < 0, -n_between, n_within))
    distinct, position = np.unique(np.concatenate(values), return_inverse=True)
    closed_before = np.cumsum(np.where(is_open, 0.0, rises - falls))
    gaps = np.cumsum(np.bincount(position, np.concatenate(steps)))
    gaps += closed_before[as_ints(np.clip((distinct >> shift) - offset, 0, n_bins - 1))]
    return float(max(known, np.abs(gaps).max()))


def dsi(batch: Batch) -> Floats:
    """How much distances within a cluster differ from those leading out of it (Guan and Loew, 2020).

    The mean over clusters of the Kolmogorov-Smirnov statistic between the two. In [0, 1], larger is better,
    O(n^2) per labeling. Undefined for a cluster of one row.
    """
    points = batch.space.points
    reach = float(np.linalg.norm(np.ptp(points, axis=0)))

    def largest_gap(cluster: tuple[int, int]) -> float:
        labels = batch.labels[cluster[0]]
        members = batch.members(cluster[0])[cluster[1]]
        others = np.flatnonzero((labels != cluster[1]) & (labels >= 0))
        return _largest_gap(points[np.concatenate([members, others])], len(members), reach)

    defined = [labeling for labeling, sizes in enumerate(batch.sizes) if sizes.min() > 1]
    clusters = [(labeling, cluster) for labeling in defined for cluster in range(batch.n_clusters[labeling])]
    owners = np.array([labeling for labeling, _ in clusters], int)
    totals = np.bincount(owners, parallel_map(largest_gap, clusters), minlength=len(batch))
    return np.where(np.isin(np.arange(len(batch)), defined), totals / batch.n_clusters, np.nan)
