"""Indices built on the scatter matrices: W within clusters, and T in total. Each costs O(np^2).

They work in as many dimensions as T has, so constant and collinear columns do no harm. NbClust puts the
uncentred X'X in the place of T, which makes its values depend on the origin.
"""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.base.threads import once
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch, each_labeling
from skyclust.indices.scatter import within_squares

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
