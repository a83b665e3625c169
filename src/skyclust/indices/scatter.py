"""Indices built on cluster centres and the scatter around them.

w is the sum of squares around the centres of k clusters, of n rows in p columns. W is the scatter matrix within
clusters and T the total one; indices on them cost O(np^2), and work in as many dimensions as T has, so constant and
collinear columns do no harm. NbClust puts the uncentred X'X in the place of T, so its values depend on the origin.

SD and SDbw are those of Halkidi and Vazirgiannis (2000, 2001): smaller is better, each costs O(npk), and Scat is the
mean length of a cluster's vector of column variances over that of the whole table.
"""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.base.labels import cluster_means
from skyclust.base.threads import once
from skyclust.geometry.distances import as_columns, distances_to
from skyclust.geometry.space import Space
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


_NEGLIGIBLE = 1e-13


class Whitened(NamedTuple):
    points: Floats
    """The rows in coordinates where T is the identity."""
    lengths: Floats
    """The roots of T's eigenvalues that are not zero."""


@once
def _whitened(space: Space) -> Whitened:
    is_varying = np.ptp(space.points, axis=0) > 0
    norms = np.linalg.norm(space.centred()[:, is_varying], axis=0)
    left, values, right = np.linalg.svd(space.centred()[:, is_varying] / norms, full_matrices=False)
    # An offset uses up digits, and what rounding leaves must not pass for a dimension.
    rounding = 1e-15 * np.sqrt(space.n_rows) * np.abs(space.points).max(axis=0)[is_varying] / norms
    kept = values > max(1e-7, np.linalg.norm(rounding))
    lengths = np.linalg.svd(values[kept, None] * right[kept] * norms, compute_uv=False)
    return Whitened(np.ascontiguousarray(left[:, kept]), lengths)


@once
def _shares_within(batch: Batch, labeling: int) -> Floats:
    """The eigenvalues of W against T; NaN if W is singular."""
    white = _whitened(batch.space).points
    n, rank = white.shape
    if not 0 < rank <= n - batch.n_clusters[labeling] or (batch.as_nbclust and rank < batch.space.n_columns):
        return np.array([np.nan])
    residuals = batch.residuals(labeling, white)
    shares = np.linalg.eigvalsh(residuals.T @ residuals)
    return shares if shares[0] > _NEGLIGIBLE else np.array([np.nan])


@each_labeling
def _log_shrinkage(batch: Batch, labeling: int) -> float:
    """log(det W / det T)."""
    return float(np.log(_shares_within(batch, labeling)).sum())


@once
def _uncentred_lengths(space: Space) -> Floats:
    return np.linalg.svd(space.points, compute_uv=False)


def scott(batch: Batch) -> Floats:
    """n log(det T / det W) (Scott and Symons, 1971). Larger is better."""
    logs = -_log_shrinkage(batch)
    if batch.as_nbclust and not np.isnan(logs).all():
        logs += 2 * (np.log(_uncentred_lengths(batch.space)).sum() - np.log(_whitened(batch.space).lengths).sum())
    return batch.space.n_rows * logs


def relative_marriot(batch: Batch) -> Floats:
    """Marriot's index over a constant, which keeps it in the range of a float."""
    logs = _log_shrinkage(batch)
    return batch.n_clusters**2 * np.exp(logs - np.fmax.reduce(logs))


def marriot(batch: Batch) -> Floats:
    """k^2 det W (Marriott, 1971). Smaller is better."""
    with np.errstate(over="ignore", divide="ignore"):
        return batch.n_clusters**2 * np.exp(_log_shrinkage(batch) + 2 * np.log(_whitened(batch.space).lengths).sum())


def rubin(batch: Batch) -> Floats:
    """det T / det W (Friedman and Rubin, 1967). Larger is better. NbClust takes a ratio of traces."""
    if batch.as_nbclust:
        return ratio((batch.space.points**2).sum(), within_squares(batch), np.nan)
    with np.errstate(over="ignore"):
        return np.exp(-_log_shrinkage(batch))


@each_labeling
def friedman(batch: Batch, labeling: int) -> float:
    """trace(W^-1 (T - W)) (Friedman and Rubin, 1967). Larger is better. NbClust multiplies only diagonals."""
    shares = _shares_within(batch, labeling)
    if not batch.as_nbclust or np.isnan(shares[0]):
        return float((1 / shares - 1).sum())
    residuals = batch.residuals(labeling, batch.space.centred())
    within = residuals.T @ residuals
    return float(np.diag(np.linalg.inv(within)) @ ((batch.space.points**2).sum(axis=0) - np.diag(within)))


@each_labeling
def trcovw(batch: Batch, labeling: int) -> float:
    """The summed variances of W's columns (Milligan and Cooper, 1985). Smaller is better."""
    residuals = batch.residuals(labeling, batch.space.centred())
    n, p = residuals.shape
    # Both products have the same sum of squares, so take the smaller one.
    product = residuals @ residuals.T if p > n else residuals.T @ residuals
    column_sums = residuals.sum(axis=1) @ residuals
    with np.errstate(over="ignore", invalid="ignore"):
        return float(ratio((product**2).sum() - column_sums @ column_sums / p, p - 1, np.nan))


@each_labeling
def ccc(batch: Batch, labeling: int) -> float:
    """The cubic clustering criterion (Sarle, 1983): R^2 against that of a uniform box. Larger is better."""
    n, k, within = batch.space.n_rows, batch.n_clusters[labeling], within_squares(batch)[labeling]
    lengths = _uncentred_lengths(batch.space) if batch.as_nbclust else _whitened(batch.space).lengths
    if not within or n <= k or not len(lengths):
        return np.nan
    logs = np.log(np.where(lengths > 0, lengths / np.sqrt(n - 1), 1.0))

    def cells(q: int) -> Floats:
        """How many cubic cells fit along each axis, when k of them fill the first q axes."""
        return np.exp(logs - (logs[:q].sum() - np.log(k)) / q)

    q = min(int(np.count_nonzero(cells(len(logs)) >= 1)), k - 1) or len(logs)
    u = cells(q)
    spread = (np.where(np.arange(len(u)) < q, 1.0, u**2) / (n + u)).sum() / (u @ u)
    unexplained = spread * (n - k) ** 2 / n * (1 + 4 / n)
    if unexplained >= 1.001:
        return np.nan
    return float(np.log(unexplained * (lengths @ lengths) / within) * np.sqrt(n * q / 2) / (1.001 - unexplained) ** 1.2)
