"""Indices built on cluster centres and the scatter around them."""

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.base.threads import once
from skyclust.geometry.distances import as_columns, distances_to
from skyclust.indices.batch import Batch, each_labeling


@once
def centre_gaps(batch: Batch, labeling: int) -> Floats:
    centres = batch.scatter(labeling).centres
    return distances_to(centres, as_columns(centres))


def spreads_and_gaps(batch: Batch, labeling: int) -> tuple[Floats, Floats]:
    """Each cluster's mean distance to its centre, and the distances between centres."""
    radii, sizes = batch.scatter(labeling).radii, batch.sizes[labeling]
    return np.bincount(batch.labels[labeling] + 1, radii)[1:] / sizes, centre_gaps(batch, labeling)


@once
def within_squares(batch: Batch) -> Floats:
    """Each labeling's sum of squares around its centres."""
    scatters = [batch.scatter(labeling) for labeling in range(len(batch))]
    totals = np.array([scatter.squares.sum() for scatter in scatters])
    # A mean of equal values can be off in its last bits.
    rounding = [1e-26 * sizes @ (one.centres**2).sum(axis=1) for one, sizes in zip(scatters, batch.sizes, strict=True)]
    return np.where(totals > rounding, totals, 0.0)


@each_labeling
def calinski_harabasz(batch: Batch, labeling: int) -> float:
    """Between- over within-cluster variance, B (n - K) / (W (K - 1)) (Calinski and Harabasz, 1974).

    At least 0, larger is better, O(nd). Undefined for W = 0, where scikit-learn answers 1.
    """
    centres, within = batch.scatter(labeling).centres, within_squares(batch)[labeling]
    sizes, n, k = batch.sizes[labeling], batch.n_kept[labeling], batch.n_clusters[labeling]
    between = sizes @ ((centres - sizes @ centres / n) ** 2).sum(axis=1)
    return float(ratio(between * (n - k), within * (k - 1), np.nan))


@each_labeling
def davies_bouldin(batch: Batch, labeling: int) -> float:
    """The mean over clusters of the worst (e_k + e_l) / |m_k - m_l| (Davies and Bouldin, 1979).

    e is the mean distance to the centre m. At least 0, smaller is better, O(nd + K^2 d). A pair with equal
    centres adds 0, as in scikit-learn. Undefined when all centres coincide. NbClust's e is the root mean square.
    """
    spreads, gaps = spreads_and_gaps(batch, labeling)
    if batch.as_nbclust:
        spreads = np.sqrt(batch.scatter(labeling).squares.sum(axis=1) / batch.sizes[labeling])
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
