"""Labelings in standard form, numbered from 0 by falling size with -1 for noise; their clusters' sizes and means."""

from itertools import pairwise

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints, blocks
from skyclust.base.kernels import kernel

NOISE = -1
# Kernels take wide labels, so narrow ones of a long table are widened a block at a time.
_ROWS_AT_ONCE = 2**20


@kernel
def _count_labels(labels: Ints, sizes: Ints, first_rows: Ints) -> None:
    for labeling in range(labels.shape[0]):
        for row in range(labels.shape[1] - 1, -1, -1):
            label = labels[labeling, row]
            if label >= 0:
                sizes[labeling, label] += 1
                first_rows[labeling, label] = row


def cluster_sizes(labels: Ints) -> Ints:
    """Rows per cluster for a stack of labelings, padded with zeros."""
    sizes = np.zeros((len(labels), int(labels.max(initial=0)) + 1), np.int32)
    for rows in blocks(labels.shape[1], _ROWS_AT_ONCE):
        _count_labels(as_ints(labels[:, rows]), sizes, np.empty_like(sizes))
    return sizes


def sizes_of(labels: Ints, n_clusters: int = 0) -> Ints:
    """Rows per cluster of one labeling."""
    sizes = cluster_sizes(labels[None])[0].astype(np.int64)
    return np.pad(sizes, (0, max(n_clusters - len(sizes), 0)))


def renumber(labels: Ints, min_size: int = 1) -> Ints:
    """Put a stack of labelings in standard form. Clusters under `min_size` become noise.

    Equal sizes go by first row, so two namings of one partition give the same array.
    """
    sizes, first_rows = np.zeros((2, len(labels), int(labels.max(initial=0)) + 1), np.int32)
    _count_labels(as_ints(labels), sizes, first_rows)
    order = np.lexsort((first_rows, -sizes))
    # The extra last column is where noise, as index -1, looks itself up.
    numbers = np.full((len(labels), sizes.shape[1] + 1), NOISE, np.int32)
    numbers[:, :-1] = np.where(sizes >= min_size, np.argsort(order, axis=1), NOISE)
    renumbered = np.empty(labels.shape, np.int32)
    for lookup, old, new in zip(numbers, labels, renumbered, strict=True):
        lookup.take(old, out=new, mode="wrap")
    return renumbered


def members_by_cluster(labels: Ints) -> list[Ints]:
    """The rows of each cluster of one labeling, in row order."""
    order = np.argsort(labels, kind="stable")
    return [order[start:stop] for start, stop in pairwise(np.cumsum(np.bincount(labels + 1)).tolist())]


def largest_only(labels: Ints, count: int) -> Ints:
    """A labeling in standard form, with all but its largest clusters as noise."""
    return labels if labels.max() < count else np.where(labels < count, labels, NOISE)


@kernel
def fill_means(points: Floats, groups: Ints, means: Floats, counts: Floats) -> None:
    """Write the mean and size of each group. An empty group keeps the mean that it had."""
    for group in range(counts.size):
        counts[group] = 0.0
    for i in range(groups.size):
        group = groups[i]
        if group >= 0:
            if counts[group] == 0.0:
                for c in range(points.shape[1]):
                    means[group, c] = 0.0
            counts[group] += 1.0
            for c in range(points.shape[1]):
                means[group, c] += points[i, c]
    for group in range(counts.size):
        for c in range(points.shape[1]):
            means[group, c] /= max(counts[group], 1.0)


def cluster_means(points: Floats, groups: Ints, n_groups: int) -> Floats:
    """The mean of each group; negative group numbers are skipped."""
    means = np.zeros((n_groups, points.shape[1]))
    fill_means(as_floats(points), as_ints(groups), means, np.empty(n_groups))
    return means
