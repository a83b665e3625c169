"""Indices built on the distances of all pairs of rows. Each costs O(n^2).

a is the mean distance of pairs within clusters, and b of pairs between them. Of all comparisons of a distance within
with one between, s+ counts those in which the one within is the smaller, and s- those in which it is the larger.
"""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, blocks, ratio
from skyclust.base.kernels import kernel
from skyclust.base.threads import once, parallel_map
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
