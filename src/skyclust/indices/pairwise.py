"""Indices built on the distances of all pairs of rows. Each costs O(n^2).

a is the mean distance of pairs within clusters, and b of pairs between them. Of all comparisons of a distance within
with one between, s+ counts those in which the one within is the smaller, and s- those in which it is the larger.
"""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Hashes, Ints, as_ints, blocks, ratio
from skyclust.base.kernels import kernel
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.distances import squared_to_point
from skyclust.geometry.space import Space
from skyclust.indices.batch import SUM, Batch, fold_distances
from skyclust.indices.scatter import centre_gaps
from skyclust.indices.splits import is_nested


def silhouette_widths(batch: Batch) -> Floats:
    own_sum, other = batch.distance_sums()
    own = ratio(own_sum, batch.own_sizes() - 1)
    return np.where(batch.own_sizes() > 1, ratio(other - own, np.maximum(own, other)), float(batch.as_nbclust))


def silhouette(batch: Batch) -> Floats:
    """The mean over rows of (b - a) / max(a, b) (Rousseeuw, 1987).

    a is the mean distance to the row's own cluster, and b to the nearest other. In [-1, 1], larger is
    better, O(n^2) per labeling. A row alone in its cluster scores 0, as in scikit-learn; in NbClust, 1.
    """
    return batch.row_mean(silhouette_widths(batch))


def dunn(batch: Batch) -> Floats:
    """The smallest distance between clusters over the largest within one (Dunn, 1974).

    At least 0, larger is better, O(n^2) per labeling. Copies of a row in two clusters make it 0. It is
    infinite when no cluster has any width, and undefined when both hold.
    """
    separation = np.where(batch.kept, batch.nearest_members().other, np.inf).min(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        return separation / batch.farthest_members().max(axis=1)


class Pairs(NamedTuple):
    n_within: Floats
    n_between: Floats
    mean_within: Floats
    mean_between: Floats


@once
def _row_moments(space: Space) -> Floats:
    """Each row's sum of distances to all rows, and its sum of their squares."""

    def moments(rows: slice) -> Floats:
        tiles = (space.distances(others, rows) for others in blocks(space.n_rows, 512))
        return np.sum([[tile.sum(axis=0), np.einsum("ij,ij->j", tile, tile)] for tile in tiles], axis=0)

    space.kept_distances()
    return np.hstack(parallel_map(moments, blocks(space.n_rows, 128)))


def pair_counts(batch: Batch) -> tuple[Floats, Floats]:
    n_within = np.array([(sizes * (sizes - 1.0)).sum() / 2 for sizes in batch.sizes])
    return n_within, batch.space.n_rows * (batch.space.n_rows - 1) / 2 - n_within


@once
def _pairs(batch: Batch) -> Pairs:
    (n_within, n_between), within = pair_counts(batch), batch.distance_sums().own.sum(axis=1) / 2
    between = _row_moments(batch.space)[0].sum() / 2 - within
    return Pairs(n_within, n_between, ratio(within, n_within, np.nan), ratio(between, n_between, np.nan))


def mcclain(batch: Batch) -> Floats:
    """a / b (McClain and Rao, 1975). Smaller is better. NbClust divides each by its number of pairs again."""
    n_within, n_between, a, b = _pairs(batch)
    return ratio(a, b, np.nan) * (ratio(n_between, n_within, np.nan) if batch.as_nbclust else 1.0)


def ptbiserial(batch: Batch) -> Floats:
    """The correlation of a pair's distance with its being in different clusters (Milligan, 1980)."""
    n_within, n_between, a, b = _pairs(batch)
    (total, squares), n_pairs = _row_moments(batch.space).sum(axis=1) / 2, n_within[0] + n_between[0]
    spread = np.sqrt(max(squares - total**2 / n_pairs, 0.0) / (n_pairs - 1))
    return ratio((b - a) * np.sqrt(n_within * n_between), n_pairs * spread, np.nan)


def frey(batch: Batch) -> Floats:
    """The change of b over the change of a from k to k + 1 (Frey and van Groenewoud, 1972), if they nest."""
    _, _, a, b = _pairs(batch)
    with np.errstate(divide="ignore", invalid="ignore"):
        values = (batch.shifted(b, 1) - b) / (batch.shifted(a, 1) - a)
    return values if batch.as_nbclust else np.where(is_nested(batch), values, np.nan)


def _nbclust_cindex(batch: Batch) -> Floats:
    has_company = batch.own_sizes() > 1
    low = np.where(has_company, batch.nearest_members().own, 1.0).min(axis=1)
    high = np.where(has_company, batch.farthest_members(), 1.0).max(axis=1)
    return ratio(_pairs(batch).mean_within - low, high - low, np.nan)


def cindex(batch: Batch) -> Floats:
    """Where the sum within clusters lies between the least and the most that as many pairs could have.

    Hubert and Levin, 1976. In [0, 1], smaller is better, one sort of all pairs. NbClust places a between the
    extreme distances within clusters, with 1 for a one-row cluster.
    """
    if batch.as_nbclust:
        return _nbclust_cindex(batch)
    n_within, n_between, a, _ = _pairs(batch)
    distances, counts = batch.space.condensed_distances(), np.array([n_within, n_between], np.int64)
    distances.sort()
    cuts, places = np.unique(np.append(counts, [0, len(distances)]), return_inverse=True)
    sums = np.append(0.0, np.cumsum(np.add.reduceat(distances, cuts[:-1])))
    least, below_largest = sums[places[:-2]].reshape(counts.shape)
    width = sums[-1] - below_largest - least
    return ratio(a * n_within - least, np.where(width > 1e-12 * sums[-1], width, 0.0), np.nan)


def hubert(batch: Batch) -> Floats:
    """The correlation of a pair's distance with the distance between its two centres (Hubert and Arabie, 1985).

    Larger is better, and one cluster scores 0. NbClust centres on all n^2 cells and divides by norms of column
    variances, so that its value depends on the unit.
    """
    n, products = batch.space.n_rows, np.zeros(batch.labels.shape)
    gaps = [centre_gaps(batch, labeling) for labeling in range(len(batch))]

    def visit(rows: slice, sums: list[Floats]) -> None:
        for out, labels, own_gaps, own_sums in zip(products, batch.labels, gaps, sums, strict=True):
            out[rows] = np.einsum("ij,ji->i", own_gaps[labels[rows]], own_sums)

    fold_distances(batch.space, batch.labels, SUM, visit=visit)
    n_pairs, (d_sums, d_squares), values = n * (n - 1) / 2, _row_moments(batch.space), []
    for product, own_gaps, sizes in zip(products.sum(axis=1) / 2, gaps, batch.sizes, strict=True):
        q_sums, q_squares = own_gaps @ sizes, own_gaps**2 @ sizes
        d, q = d_sums.sum() / 2, sizes @ q_sums / 2
        if batch.as_nbclust:
            d_mean, q_mean = 2 * d / n**2, 2 * q / n**2
            d_norm = np.linalg.norm(d_squares / n - (d_sums / n) ** 2)
            q_norm = np.sqrt(sizes @ (q_squares / n - (q_sums / n) ** 2) ** 2)
            top, bottom = product - d_mean * q - q_mean * d + n_pairs * d_mean * q_mean, n_pairs * d_norm * q_norm
        else:
            spreads = [d_squares.sum() / 2 - d * d / n_pairs, sizes @ q_squares / 2 - q * q / n_pairs]
            top, bottom = product - d * q / n_pairs, np.sqrt(np.maximum(spreads, 0.0)).prod()
        values.append(ratio(top, bottom, np.nan if len(sizes) > 1 else 0.0))
    return np.array(values)


@kernel
def _count_comparisons(distances: Floats, order: Ints, labels: Ints, counts: Floats) -> None:
    """Rows of `counts`: s+, s-, pairs within so far, and pairs within at the current distance."""
    n, start = labels.shape[0], 0
    for place in range(order.size):
        from_end = order.size - 1 - order[place]
        rows_below = int((np.sqrt(8.0 * from_end + 1.0) - 1.0) / 2.0)
        i, j = n - 2 - rows_below, n - 1 - (from_end - rows_below * (rows_below + 1) // 2)
        for labeling in range(labels.shape[1]):
            counts[3, labeling] += labels[i, labeling] == labels[j, labeling]
        if place + 1 == order.size or distances[order[place + 1]] != distances[order[place]]:
            for labeling in range(labels.shape[1]):
                earlier, here = counts[2, labeling], counts[3, labeling]
                counts[0, labeling] += earlier * (place + 1 - start - here)
                counts[1, labeling] += here * (start - earlier)
                counts[2, labeling], counts[3, labeling] = earlier + here, 0.0
            start = place + 1


@once
def _comparisons(batch: Batch) -> tuple[Floats, Floats]:
    distances, counts = batch.space.condensed_distances(), np.zeros((4, len(batch)))
    _count_comparisons(distances, np.argsort(distances), as_ints(batch.labels.T), counts)
    return counts[0], counts[1]


def gamma(batch: Batch) -> Floats:
    """(s+ - s-) / (s+ + s-) (Baker and Hubert, 1975). In [-1, 1], larger is better."""
    agreeing, opposed = _comparisons(batch)
    return ratio(agreeing - opposed, agreeing + opposed, np.nan)


def gplus(batch: Batch) -> Floats:
    """s- over the number of pairs of pairs (Rohlf, 1974). Smaller is better. NbClust divides by the pairs."""
    n_pairs = np.add(*pair_counts(batch))
    return _comparisons(batch)[1] / (n_pairs if batch.as_nbclust else n_pairs * (n_pairs - 1) / 2)


def tau(batch: Batch) -> Floats:
    """Kendall's tau between distance and being apart (Rohlf, 1974). Larger is better.

    NbClust's divisor counts pairs where pairs of pairs are meant, and has no root when many distances tie.
    """
    (agreeing, opposed), (n_within, n_between) = _comparisons(batch), pair_counts(batch)
    n_pairs, n_comparisons = n_within + n_between, n_within * n_between
    untied = n_pairs - (n_comparisons - agreeing - opposed)
    squared = untied * n_pairs if batch.as_nbclust else n_comparisons * n_pairs * (n_pairs - 1) / 2
    return ratio(agreeing - opposed, np.sqrt(np.maximum(squared, 0.0)), np.nan)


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
