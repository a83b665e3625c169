"""Exact Euclidean distances.

They come from coordinate differences, added up column by column, so duplicates are at exactly zero and
distances that are equal on paper are equal here. The targets are stored one column a row, which lets
the inner loop run over many points with vector instructions.
"""

import numpy as np

from skyclust.base.arrays import Floats, as_floats
from skyclust.base.kernels import kernel


@kernel
def squared_to_point(columns: Floats, count: int, point: Floats, out: Floats) -> None:
    """Squared distances from `point` to the first `count` points in `columns`."""
    for j in range(count):
        out[j] = 0.0
    fours = point.size - point.size % 4
    for c in range(0, fours, 4):
        p0, p1, p2, p3 = point[c], point[c + 1], point[c + 2], point[c + 3]
        for j in range(count):
            d0, d1 = columns[c, j] - p0, columns[c + 1, j] - p1
            d2, d3 = columns[c + 2, j] - p2, columns[c + 3, j] - p3
            out[j] = out[j] + d0 * d0 + d1 * d1 + d2 * d2 + d3 * d3
    for c in range(fours, point.size):
        p0 = point[c]
        for j in range(count):
            d0 = columns[c, j] - p0
            out[j] += d0 * d0


@kernel
def _fill_distances(points: Floats, columns: Floats, squared: bool, out: Floats) -> None:
    for i in range(points.shape[0]):
        row = out[i]
        squared_to_point(columns, row.size, points[i], row)
        if not squared:
            for j in range(row.size):
                row[j] = np.sqrt(row[j])


def as_columns(points: Floats) -> Floats:
    return np.array(points.T, dtype=np.float64, order="C")


def distances_to(points: Floats, columns: Floats, squared: bool = False) -> Floats:
    """Distances from each of `points` (the rows of the result) to each point in `columns`."""
    out = np.empty((len(points), columns.shape[1]))
    _fill_distances(as_floats(points), columns, squared, out)
    return out


def distances_by_products(first: Floats, second: Floats) -> Floats:
    """The quicker way for many columns. Near pairs would lose their digits, so those are still subtracted."""
    sizes = np.einsum("ij,ij->i", first, first)[:, None] + np.einsum("ij,ij->i", second, second)
    squared = sizes - 2 * (first @ second.T)
    is_near = squared <= 1e-4 * sizes
    if 50 * np.count_nonzero(is_near) > is_near.size:
        return distances_to(first, as_columns(second))
    rows, targets = np.nonzero(is_near)
    squared[rows, targets] = ((first[rows] - second[targets]) ** 2).sum(axis=1)
    return np.sqrt(squared, out=squared)
