"""Indices built on sums of squares. w is the sum around the centres of k clusters, of n rows in p columns."""

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.base.threads import once
from skyclust.indices.batch import Batch, each_labeling
from skyclust.indices.scatter import within_squares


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
