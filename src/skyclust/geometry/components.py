"""Principal components."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats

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
