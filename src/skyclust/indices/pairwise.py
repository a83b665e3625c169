"""Indices built on each row's distances to whole clusters."""

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.indices.batch import Batch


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
