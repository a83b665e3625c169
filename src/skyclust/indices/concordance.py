"""Indices that compare every distance within a cluster with every one between clusters, in one sort.

s+ counts the comparisons in which the distance within is the smaller, and s- those in which it is the larger.
"""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, ratio
from skyclust.base.kernels import kernel
from skyclust.base.threads import once
from skyclust.indices.batch import Batch
from skyclust.indices.pair_means import pair_counts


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
