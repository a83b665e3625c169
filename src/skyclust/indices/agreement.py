"""How far labelings agree. Each function compares every labeling of one stack with every one of another."""

import math

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, blocks, ratio
from skyclust.base.kernels import kernel
from skyclust.base.labels import cluster_sizes
from skyclust.base.threads import parallel_map

_CELLS_PER_TASK = 1_000_000


@kernel
def _sum_over_cells(
    orders: Ints, ends: Ints, others: Ints, n_labels: int, gains: Floats, skip: int, limits: Ints, out: Floats
) -> None:
    """Add up a function of the cell counts of each contingency table, one row of the table at a time.

    An order lists the rows cluster by cluster, and `gains[c]` is what a cell adds by growing from c rows.
    Each order meets as many of the others as its limit says.
    """
    counts, visits, visit = np.empty(n_labels, np.uint32), np.empty(n_labels, np.int64), 0
    for label in range(n_labels):
        visits[label] = 0
    for own in range(orders.shape[0]):
        for other in range(limits[own]):
            total = 0.0
            for cluster in range(skip, ends.shape[1] - 1):
                visit += 1
                for place in range(np.uint64(ends[own, cluster]), np.uint64(ends[own, cluster + 1])):
                    label = np.uint32(others[other, np.uint32(orders[own, place])] + 1)
                    count = counts[label] if visits[label] == visit else np.uint32(0)
                    total += gains[count] if label >= skip else 0.0
                    counts[label], visits[label] = count + np.uint32(1), visit
            out[own, other] = total


def _cell_sums(first: Ints, second: Ints, values: Floats, skip_noise: bool) -> Floats:
    """For each pair of labelings, the sum over the cells of their table of `values[count]`."""
    out, gains, others = np.zeros((len(first), len(second))), np.diff(values), as_ints(second)
    sizes = cluster_sizes(first + 1)
    ends = as_ints(np.hstack([np.zeros((len(first), 1), np.int32), sizes.cumsum(axis=1)]))
    orders, n_labels = as_ints(np.argsort(first, axis=1)), int(others.max(initial=0)) + 2
    limits = as_ints(np.arange(len(first)) + 1 if first is second else np.full(len(first), len(second)))

    def fill(rows: slice) -> None:
        _sum_over_cells(orders[rows], ends[rows], others, n_labels, gains, int(skip_noise), limits[rows], out[rows])

    parallel_map(fill, blocks(len(first), max(1, _CELLS_PER_TASK // max(others.size, 1))))
    return out + np.tril(out, -1).T if first is second else out


def adjusted_rand(first: Ints, second: Ints, noise_apart: bool = True) -> Floats:
    """The adjusted Rand index (Hubert and Arabie, 1985). Noise rows count apart, or else as one cluster."""
    counts = np.arange(first.shape[1] + 1, dtype=np.float64)
    pairs, shift = counts * (counts - 1) / 2, 0 if noise_apart else 1
    together = _cell_sums(first, second, pairs, noise_apart)
    in_first = pairs[cluster_sizes(first + shift)].sum(axis=1)[:, None]
    in_second = pairs[cluster_sizes(second + shift)].sum(axis=1)
    expected = in_first * in_second / pairs[-1]
    return ratio(together - expected, (in_first + in_second) / 2 - expected, 1.0)


def contingency(first: Ints, second: Ints) -> Ints:
    """Rows by cluster of two single labelings. Noise comes last on both sides, where index -1 finds it."""
    height, width = int(first.max()) + 2, int(second.max()) + 2
    cells = first.astype(np.int64) % height * width + second.astype(np.int64) % width
    return np.bincount(cells, minlength=height * width).reshape(height, width)


def noise_as_singletons(labels: Ints) -> Ints:
    is_noise = labels < 0
    return np.where(is_noise, labels.max(axis=1, keepdims=True) + is_noise.cumsum(axis=1), labels)


def _entropy_terms(n: int) -> Floats:
    shares = np.arange(n + 1) / n
    return -shares * np.log(np.maximum(shares, 1 / n))


def entropies(labels: Ints) -> Floats:
    return _entropy_terms(labels.shape[1])[cluster_sizes(labels + 1)].sum(axis=1)


def mutual_information(first: Ints, second: Ints) -> Floats:
    """In nats, with noise as one more cluster."""
    joint = _cell_sums(first, second, _entropy_terms(first.shape[1]), skip_noise=False)
    return entropies(first)[:, None] + entropies(second) - joint


def normalised_mutual_information(first: Ints, second: Ints) -> Floats:
    return ratio(mutual_information(first, second), (entropies(first)[:, None] + entropies(second)) / 2, 1.0)


@kernel
def _expect_information(first: Ints, second: Ints, log_factorials: Floats, out: Floats) -> None:
    n = log_factorials.size - 1
    for i in range(first.size):
        for j in range(second.size):
            a, b, total = first[i], second[j], 0.0
            mean = a / n * b
            # The hypergeometric tails beyond this add less than rounding does.
            width = 10.0 * math.sqrt(mean) + 15.0
            margins = log_factorials[a] + log_factorials[b] + log_factorials[n - a] + log_factorials[n - b]
            for c in range(max(1, a + b - n, int(mean - width)), min(a, b, int(mean + width)) + 1):
                cells = log_factorials[c] + log_factorials[a - c] + log_factorials[b - c]
                chance = math.exp(margins - log_factorials[n] - cells - log_factorials[n - a - b + c])
                total += chance * c / n * math.log(c / mean)
            out[i, j] = total


def adjusted_mutual_information(first: Ints, second: Ints) -> Floats:
    """AMI (Vinh, Epps and Bailey, 2010) as in scikit-learn: arithmetic mean, and noise as one cluster."""
    n = first.shape[1]
    log_factorials = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, n + 1)))])
    # Chance agreement depends only on pairs of cluster sizes, which a pool repeats many times over.
    distinct, tallies = [], []
    for labels in (first, second):
        sizes = cluster_sizes(labels + 1)
        values, places = np.unique(sizes, return_inverse=True)
        tally = np.zeros((len(labels), len(values)))
        np.add.at(tally, (np.arange(len(labels))[:, None], places.reshape(sizes.shape)), 1.0)
        distinct.append(as_ints(values))
        tallies.append(tally)
    by_sizes = np.empty((len(distinct[0]), len(distinct[1])))
    _expect_information(distinct[0], distinct[1], log_factorials, by_sizes)
    expected = tallies[0] @ by_sizes @ tallies[1].T
    ceiling = (entropies(first)[:, None] + entropies(second)) / 2 - expected
    return ratio(mutual_information(first, second) - expected, np.where(ceiling > 1e-12, ceiling, 0.0), 1.0)


def ami_on_shared_rows(first: Ints, second: Ints) -> Floats:
    """AMI on the rows that neither labeling calls noise; 0 if there are none."""
    out = np.zeros((len(first), len(second)))
    for i, own in enumerate(first):
        shared = (own >= 0) & (second >= 0)
        keys = np.array([hash(rows.tobytes()) for rows in shared])
        for group in (np.flatnonzero(keys == key) for key in np.unique(keys)):
            if (rows := shared[group[0]]).any():
                out[i, group] = adjusted_mutual_information(own[None, rows], second[group][:, rows])[0]
    return out
