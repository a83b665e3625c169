"""The distance-based separability index."""

import numpy as np

from skyclust.base.arrays import Floats, Hashes, Ints, blocks
from skyclust.base.kernels import kernel
from skyclust.base.threads import parallel_map
from skyclust.geometry.distances import squared_to_point
from skyclust.indices.batch import Batch

_OCTAVES = 16
_BINS_PER_OCTAVE_BITS = 10
_MOST_HELD = 4_000_000
_NO_BITS, _NO_COPIES = np.empty(0, np.uint64), np.empty(0, np.int64)


@kernel
def _gather(points: Floats, labels: Ints, cluster: int, size: int, members: Floats, columns: Floats) -> None:
    """Lay out the cluster's rows first, and then the other rows that take part."""
    inside, outside = 0, size
    for i in range(labels.size):
        if labels[i] == cluster:
            for c in range(points.shape[1]):
                members[inside, c] = columns[c, inside] = points[i, c]
            inside += 1
        elif labels[i] >= 0:
            for c in range(points.shape[1]):
                columns[c, outside] = points[i, c]
            outside += 1


@kernel
def _visit_pairs(
    members: Floats, columns: Floats, first: int, last: int, shift: int, offset: int, counts: Ints, held: Hashes
) -> int:
    """Bin the distances from members `first` to `last`.

    With nothing to hold, count them: within the cluster in row 0 of `counts`, and to other rows in row 1.
    Otherwise hold the bits of those whose bin is marked in row 0, with a last bit of 1 if they lead out.
    """
    size, n, top = members.shape[0], columns.shape[1], counts.shape[1] - 1
    row, bins = np.empty(n, np.float64), np.empty(n, np.uint32)
    bits = row.view(np.int64)
    filled = 0
    for i in range(first, last):
        squared_to_point(columns, n, members[i], row)
        for j in range(n):
            row[j] = np.sqrt(row[j])
        for j in range(n):
            bins[j] = min(max((bits[j] >> shift) - offset, 0), top)
        for side in range(2):
            start, stop = np.uint64(size if side else 0), np.uint64(n if side else i)
            if held.size == 0:
                for j in range(start, stop):
                    counts[side, bins[j]] += 1
            else:
                for j in range(start, stop):
                    if counts[0, bins[j]]:
                        held[filled] = np.uint64(bits[j]) << np.uint64(1) | np.uint64(side)
                        filled += 1
    return filled


@kernel
def _mark_open_bins(counts: Ints, rise: float, fall: float, before: Floats) -> tuple[float, int]:
    """The largest gap between bins, and the distances in bins that could hold a larger one.

    Row 0 of `counts` becomes the marks, and `before` the gap at the start of each bin.
    """
    within, between, known, n_open = 0, 0, 0.0, 0
    for place in range(before.size):
        before[place] = within * rise - between * fall
        within, between = within + counts[0, place], between + counts[1, place]
        known = max(known, abs(within * rise - between * fall))
    for place in range(before.size):
        within, between = counts[0, place], counts[1, place]
        reach = max(before[place] + within * rise, between * fall - before[place])
        counts[0, place] = within > 0 and between > 0 and reach > known + 1e-14
        n_open += counts[0, place] * (within + between)
    return known, n_open


@kernel
def _scan_held(held: Hashes, copies: Ints, shift: int, offset: int, rise: float, fall: float, before: Floats) -> float:
    """The largest gap after any of the sorted distances. Without `copies`, each counts once."""
    largest, gap, current, one = 0.0, 0.0, -1, np.uint64(1)
    for i in range(held.size):
        place = min(max((np.int64(held[i] >> one) >> shift) - offset, 0), before.size - 1)
        gap, current = gap if place == current else before[place], place
        gap += (-fall if held[i] & one else rise) * (copies[i] if copies.size else 1)
        if i + 1 == held.size or held[i + 1] >> one != held[i] >> one:
            largest = max(largest, abs(gap))
    return largest


def _largest_gap(batch: Batch, labeling: int, cluster: int, reach_bits: int) -> float:
    """The Kolmogorov-Smirnov statistic of one cluster.

    A histogram bounds the gap inside each bin. Only bins that could hold the largest are then sorted.
    """
    size, n, d = int(batch.sizes[labeling][cluster]), int(batch.n_kept[labeling]), batch.space.n_columns
    if size == n:
        return np.nan
    members, columns = np.empty((size, d)), np.empty((d, n))
    _gather(batch.space.points, batch.labels[labeling], cluster, size, members, columns)
    # The leading bits of a float are a logarithmic scale, which outliers do not squeeze.
    resolution = min(max((size * n).bit_length() // 2 - 2, 3), _BINS_PER_OCTAVE_BITS)
    shift, n_bins = 52 - resolution, _OCTAVES << resolution
    offset, rise, fall = (reach_bits >> shift) - n_bins + 1, 2 / (size * (size - 1)), 1 / (size * (n - size))
    counts, before = np.zeros((2, n_bins), np.int64), np.empty(n_bins)
    _visit_pairs(members, columns, 0, size, shift, offset, counts, _NO_BITS)
    known, n_open = _mark_open_bins(counts, rise, fall, before)
    if not n_open:
        return known

    def hold(rows: slice) -> Hashes:
        held = np.empty(min(n_open, (rows.stop - rows.start) * n), np.uint64)
        return held[: _visit_pairs(members, columns, rows.start, rows.stop, shift, offset, counts, held)]

    if n_open <= _MOST_HELD:
        held, copies = np.sort(hold(slice(0, size))), _NO_COPIES
    else:
        # Folding ties keeps memory small on tables of few distinct values.
        folded = [np.unique(hold(rows), return_counts=True) for rows in blocks(size, max(1, _MOST_HELD // n))]
        held, copies = map(np.concatenate, zip(*folded, strict=True))
        held, copies = np.sort(held), copies[np.argsort(held)]
    return max(known, _scan_held(held, copies, shift, offset, rise, fall, before))


def dsi(batch: Batch) -> Floats:
    """How much distances within a cluster differ from those leading out of it (Guan and Loew, 2020).

    The mean over clusters of the Kolmogorov-Smirnov statistic between the two. In [0, 1], larger is better,
    O(n^2) per labeling. Undefined for a cluster of one row.
    """
    reach_bits = int(np.float64(np.linalg.norm(np.ptp(batch.space.points, axis=0))).view(np.int64))

    def mean_gap(labeling: int) -> float:
        sizes = batch.sizes[labeling]
        if sizes.min() < 2:
            return np.nan
        # A single labeling spreads its clusters over the threads. In a worker, this runs in place.
        gaps = parallel_map(lambda cluster: _largest_gap(batch, labeling, cluster, reach_bits), range(len(sizes)))
        return sum(gaps) / len(sizes)

    return np.array(parallel_map(mean_gap, range(len(batch))))
