"""Indices built on cluster centres and the scatter around them."""

from collections.abc import Callable

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.base.threads import parallel_map
from skyclust.geometry.distances import as_columns, distances_to
from skyclust.indices.batch import Batch


def each_labeling(formula: Callable[[Batch, int], float]) -> Callable[[Batch], Floats]:
    """Turn the formula for one labeling into an index over a batch."""

    def index(batch: Batch) -> Floats:
        return np.array(parallel_map(lambda labeling: formula(batch, labeling), range(len(batch))), float)

    index.__doc__ = formula.__doc__
    return index


def spreads_and_gaps(batch: Batch, labeling: int) -> tuple[Floats, Floats]:
    """Each cluster's mean distance to its centre, and the distances between centres."""
    centres, _, radii = batch.scatter(labeling)
    spreads = batch.per_cluster(np.add, labeling, radii) / batch.sizes[labeling]
    return spreads, distances_to(centres, as_columns(centres))


@each_labeling
def calinski_harabasz(batch: Batch, labeling: int) -> float:
    """Between- over within-cluster variance, B (n - K) / (W (K - 1)) (Calinski and Harabasz, 1974).

    At least 0, larger is better, O(nd). Undefined for W = 0, where scikit-learn answers 1.
    """
    centres, _, radii = batch.scatter(labeling)
    sizes, n, k = batch.sizes[labeling], batch.n_kept[labeling], batch.n_clusters[labeling]
    # A mean of equal values can be off in its last bit, so W itself is no test for copies.
    copies = batch.space.first_copies()[batch.kept[labeling]]
    if len(np.unique(copies * k + batch.labels[labeling, batch.kept[labeling]])) == k:
        return np.nan
    between = sizes @ ((centres - sizes @ centres / n) ** 2).sum(axis=1)
    return float(ratio(between * (n - k), (radii @ radii) * (k - 1), np.nan))


@each_labeling
def davies_bouldin(batch: Batch, labeling: int) -> float:
    """The mean over clusters of the worst (e_k + e_l) / |m_k - m_l| (Davies and Bouldin, 1979).

    e is the mean distance to the centre m. At least 0, smaller is better, O(nd + K^2 d). A pair with equal
    centres adds 0, as in scikit-learn. Undefined when all centres coincide.
    """
    spreads, gaps = spreads_and_gaps(batch, labeling)
    return float(ratio(spreads[:, None] + spreads, gaps).max(axis=1).mean()) if gaps.any() else np.nan


@each_labeling
def coggins_jain(batch: Batch, labeling: int) -> float:
    """The smallest, over clusters, of the distance to the next centre over e_k (Coggins and Jain, 1985).

    Larger is better, O(nd + K^2 d). Coinciding centres are skipped, and a cluster with no spread counts as
    infinite. Undefined when all centres coincide.
    """
    spreads, gaps = spreads_and_gaps(batch, labeling)
    next_centre = np.where(gaps > 0, gaps, np.inf).min(axis=1)
    return float(ratio(next_centre, spreads, np.inf).min()) if gaps.any() else np.nan
