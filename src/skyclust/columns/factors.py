"""Rows of many weighted numbers as a few coordinates on a sphere, by a truncated singular value decomposition."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.columns.kind import Declined
from skyclust.geometry.projection import principal_axes, unit_rows

# More columns only make a saved model larger.
_MOST_COLUMNS = 20_000
# Later axes hold mostly noise, and need not be exact.
_ROUNDS, _SPARE_AXES = 4, 10


def _unit_length(rows: csr_array, weights: Floats) -> csr_array:
    """In a fixed order within each row, so that its sums do not depend on the order of the table's columns."""
    rows.sort_indices()
    rows.data *= weights[rows.indices]
    rows.data *= np.repeat(ratio(1.0, np.sqrt(rows.power(2) @ np.ones(rows.shape[1]))), np.diff(rows.indptr))
    return rows


def _leading_axes(rows: csr_array, mean: Floats, most: int) -> tuple[Floats, Floats]:
    """Directions and variances, by subspace iteration (Halko, Martinsson and Tropp, 2011). The rows stay sparse."""
    if rows.shape[1] <= 1024 and rows.nnz > np.prod(rows.shape) / 10:
        return principal_axes(rows.toarray() - mean, most)
    rows, mean = rows.astype(np.float32), mean.astype(np.float32)
    scores = np.random.default_rng(0).standard_normal((rows.shape[0], most + _SPARE_AXES), np.float32)
    for _ in range(_ROUNDS):
        loadings = rows.T @ scores - np.outer(mean, scores.sum(axis=0))
        scores = np.linalg.qr(rows @ loadings - mean @ loadings)[0]
    loadings = (rows.T @ scores - np.outer(mean, scores.sum(axis=0))).astype(np.float64)
    return principal_axes(loadings.T, most)


@dataclass(frozen=True, eq=False)
class Factors:
    weights: Floats
    basis: Floats
    centre: Floats

    def apply(self, rows: csr_array) -> Floats:
        """Uses up `rows`. One with nothing in these columns is blank, and no row depends on another."""
        points = unit_rows(_unit_length(rows, self.weights) @ self.basis.astype(np.float64) - self.centre)
        points[np.diff(rows.indptr) == 0] = np.nan
        return points

    def settings(self) -> dict[str, Any]:
        return {"weights": self.weights, "basis": self.basis, "centre": self.centre}


def fit_factors(rows: csr_array, weights: Floats, most: int, emphasis: float = 0.0) -> Factors:
    """Each axis counts by its spread to the power of 1 plus `emphasis`, which mutes those that are mostly noise."""
    rows = _unit_length(rows[np.diff(rows.indptr) > 0], weights)
    if min(rows.shape) < 2:
        raise Declined("its rows have too little in common")
    mean = rows.mean(axis=0)
    directions, variances = _leading_axes(rows, mean, min(most, max(4, rows.shape[0] // 8)))
    if variances[0] < 1e-12:
        raise Declined("its rows are all alike")
    basis = (directions * (variances / variances[0]) ** (emphasis / 2)).astype(np.float32)
    return Factors(weights, basis, mean @ basis)


def common_columns(rows: csr_array, fewest: int) -> tuple[Ints, Floats]:
    """The columns that enough rows have, in an order that comes from their content, and the share that has each."""
    counts = np.bincount(rows.indices, minlength=rows.shape[1])
    common = np.flatnonzero(counts >= fewest)
    keys = (rows.T @ np.sin(np.arange(1.0, rows.shape[0] + 1) ** 2))[common]
    kept = common[np.lexsort((keys, -counts[common]))][:_MOST_COLUMNS]
    return kept, counts[kept] / rows.shape[0]
