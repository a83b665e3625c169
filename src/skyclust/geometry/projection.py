"""How features become the points of a space: principal axes, and plain arrays that apply to any row."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, ratio
from skyclust.base.kernels import kernel

_NEGLIGIBLE_VARIANCE = 1e-10


class Axes(NamedTuple):
    directions: Floats
    """Unit vectors, one a column, by falling variance."""
    variances: Floats


def principal_axes(centred: Floats, most: int) -> Axes:
    n_rows, n_columns = centred.shape
    # Both products have the same eigenvalues, so take the smaller one.
    wide = n_columns > n_rows
    squares, vectors = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
    kept = max(1, min(most, int(np.count_nonzero(squares > _NEGLIGIBLE_VARIANCE * squares[-1]))))
    squares, vectors = squares[::-1][:kept], vectors[:, ::-1][:, :kept]
    if wide:
        vectors = centred.T @ vectors / np.sqrt(np.maximum(squares, np.finfo(float).tiny))
    return Axes(np.ascontiguousarray(vectors), squares / n_rows)


@kernel
def _multiply(points: Floats, matrix: Floats, out: Floats) -> None:
    for i in range(points.shape[0]):
        for c in range(matrix.shape[0]):
            value = points[i, c]
            for j in range(matrix.shape[1]):
                out[i, j] += value * matrix[c, j]


def multiply(points: Floats, matrix: Floats) -> Floats:
    """A matrix product that, unlike BLAS's, rounds a row the same way whatever rows come with it."""
    out = np.zeros((len(points), matrix.shape[1]))
    _multiply(as_floats(points), as_floats(matrix), out)
    return out


def unit_rows(points: Floats) -> Floats:
    return ratio(points, np.sqrt(multiply(points * points, np.ones((points.shape[1], 1)))))


@dataclass(frozen=True)
class Projection:
    """Take `features`, then apply each step that is set, in the order of the fields."""

    scaling: str
    """In words, for descriptions."""
    columns: tuple[str, ...]
    """The table's columns that carry this space."""
    features: Ints
    unit_length: bool = False
    quantiles: Floats | None = None
    """Per feature, rising values and, in `ranks`, the rank of each."""
    ranks: Floats | None = None
    centre: Floats | None = None
    weights: Floats | None = None
    basis: Floats | None = None

    def apply(self, features: Floats) -> Floats:
        points = features.take(self.features, axis=1)
        if self.unit_length:
            points = unit_rows(points)
        if self.quantiles is not None and self.ranks is not None:
            for column in range(points.shape[1]):
                points[:, column] = np.interp(points[:, column], self.quantiles[column], self.ranks[column])
        if self.centre is not None:
            points -= self.centre
        if self.weights is not None:
            points *= self.weights
        return points if self.basis is None else multiply(points, self.basis)

    def then(self, basis: Floats, scaling: str | None = None) -> "Projection":
        """This projection followed by a linear map."""
        combined = basis if self.basis is None else self.basis @ basis
        return replace(self, basis=combined, scaling=scaling or self.scaling)
