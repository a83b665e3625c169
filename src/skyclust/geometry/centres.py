"""Means of groups of points."""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints
from skyclust.base.kernels import kernel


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
