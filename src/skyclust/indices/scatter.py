"""Indices built on cluster centres and the scatter around them.

w is the sum of squares around the centres of k clusters, of n rows in p columns. SD and SDbw are those of Halkidi and
Vazirgiannis (2000, 2001): smaller is better, each costs O(npk), and Scat is the mean length of a cluster's vector of
column variances over that of the whole table.
"""

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.base.threads import once
from skyclust.geometry.centres import cluster_means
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


def tracew(batch: Batch) -> Floats:
    """w itself (Milligan and Cooper, 1985). It falls with k, so its sharpest bend is chosen. O(np)."""
    return within_squares(batch)


def ball(batch: Batch) -> Floats:
    """w / k (Ball and Hall, 1965). Its largest jump is nearly always the first one. O(np)."""
    return within_squares(batch) / batch.n_clusters


def hartigan(batch: Batch) -> Floats:
    """(w(k) / w(k + 1) - 1)(n - k - 1) (Hartigan, 1975). NbClust's factor is n - k."""
    within = within_squares(batch)
    rest = batch.space.n_rows - batch.n_clusters - (not batch.as_nbclust)
    return (ratio(within, batch.shifted(within, 1), np.nan) - 1) * rest


def kl(batch: Batch) -> Floats:
    """|D(k) / D(k + 1)|, where D(k) is the fall of k^(2/p) w from k - 1 to k (Krzanowski and Lai, 1988)."""
    weighted = batch.n_clusters ** (2 / batch.space.n_columns) * within_squares(batch)
    return np.abs(ratio(batch.shifted(weighted, -1) - weighted, weighted - batch.shifted(weighted, 1), np.nan))


@once
def column_squares(batch: Batch) -> Floats:
    return (batch.space.centred() ** 2).sum(axis=0) * (np.ptp(batch.space.points, axis=0) > 0)


@each_labeling
def ratkowsky(batch: Batch, labeling: int) -> float:
    """The mean over columns of the root of the share between clusters, over root k (Ratkowsky and Lance, 1978).

    Larger is better, O(np). Constant columns are skipped.
    """
    within, total = batch.scatter(labeling).squares.sum(axis=0), column_squares(batch)
    roots = np.sqrt(np.maximum(1 - within[total > 0] / total[total > 0], 0.0))
    return float(ratio(roots.sum(), len(roots) * np.sqrt(batch.n_clusters[labeling]), np.nan))


@each_labeling
def dindex(batch: Batch, labeling: int) -> float:
    """The mean distance of a row to its centre (Lebart, Morineau and Piron, 2000). O(np)."""
    return float(batch.scatter(labeling).radii.mean())


@once
def _log_reference_squares(batch: Batch) -> Floats:
    if batch.references is None:
        return np.full((2, len(batch)), np.nan)
    squares = np.array([within_squares(reference) for reference in batch.references()])
    return np.log(np.where(squares > 0, squares, np.nan))


def gap(batch: Batch) -> Floats:
    """The mean of log w over uniform tables, less log w (Tibshirani, Walther and Hastie, 2001).

    NbClust's reference tables lie on one diagonal of the bounding box. That is not reproduced.
    """
    within = within_squares(batch)
    return _log_reference_squares(batch).mean(axis=0) - np.log(np.where(within > 0, within, np.nan))


def gap_lead(batch: Batch) -> Floats:
    """Gap(k) - Gap(k + 1), plus the standard error of the latter."""
    logs = _log_reference_squares(batch)
    return gap(batch) - batch.shifted(gap(batch) - logs.std(axis=0) * np.sqrt(1 + 1 / len(logs)), 1)


def _variance_lengths(batch: Batch, labeling: int) -> Floats:
    return np.hypot.reduce(batch.scatter(labeling).squares, axis=1) / batch.sizes[labeling]


@each_labeling
def _scat(batch: Batch, labeling: int) -> float:
    whole = np.hypot.reduce(column_squares(batch)) / batch.space.n_rows
    return float(ratio(_variance_lengths(batch, labeling).mean(), whole, np.nan))


@each_labeling
def _dis(batch: Batch, labeling: int) -> float:
    gaps = centre_gaps(batch, labeling)
    smallest = gaps[np.triu_indices(len(gaps), 1)].min(initial=gaps.max())
    return float(gaps.max() / smallest * (1 / gaps.sum(axis=1)).sum()) if smallest else np.nan


def sdindex(batch: Batch) -> Floats:
    """Dis(kmax) Scat + Dis, where Dis grows as centres crowd together. So it depends on the range of k."""
    dis = _dis(batch)
    return dis[np.argmax(batch.n_clusters == batch.most_clusters)] * _scat(batch) + dis


@each_labeling
def _dens(batch: Batch, labeling: int) -> float:
    labels, k = batch.labels[labeling], batch.n_clusters[labeling]
    (centres, radii, _), gaps = batch.scatter(labeling), centre_gaps(batch, labeling)
    squared_reach = _variance_lengths(batch, labeling).sum() / k**2
    to_centres = distances_to(centres, as_columns(batch.space.shifted()), squared=True).T
    # Apollonius's theorem gives the distance to the midpoint of two centres.
    to_midpoints = (radii[:, None] ** 2 + to_centres) / 2 - (gaps**2 / 4)[labels]
    sizes = batch.sizes[labeling][:, None]
    midway, near = ((cluster_means(d <= squared_reach, labels, k) * sizes).round() for d in (to_midpoints, to_centres))
    at_centre = np.diag(near) + (np.zeros_like(near) if batch.as_nbclust else near)
    densities = ratio(midway + midway.T, np.maximum(at_centre, at_centre.T))
    return float(ratio(densities.sum() - np.trace(densities), k * (k - 1), np.nan))


def sdbw(batch: Batch) -> Floats:
    """Scat, plus the mean over pairs of clusters of the density midway against that at the denser centre.

    NbClust counts only a cluster's own rows at its centre.
    """
    return _scat(batch) + _dens(batch)
