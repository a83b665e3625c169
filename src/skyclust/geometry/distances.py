"""Exact Euclidean distances.

They come from coordinate differences, added up column by column, so duplicates are at exactly zero and
distances that are equal on paper are equal here. The targets are stored one column a row, which lets
the inner loop run over many points with vector instructions.
"""

import numpy as np

from skyclust.base.arrays import Floats, as_floats
from skyclust.base.kernels import kernel, summing_kernel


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


@summing_kernel
def _squared_between(first: Floats, second: Floats) -> float:
    total = 0.0
    for c in range(first.size):
        total += (first[c] - second[c]) * (first[c] - second[c])
    return total


@kernel
def _from_products(first: Floats, second: Floats, first_sizes: Floats, second_sizes: Floats, out: Floats) -> None:
    for i in range(out.shape[0]):
        row, any_near = out[i], False
        for j in range(row.size):
            sizes = first_sizes[i] + second_sizes[j]
            squared = sizes - 2.0 * row[j]
            row[j] = -1.0 if squared <= 1e-4 * sizes else np.sqrt(squared)
            any_near |= row[j] < 0.0
        for j in range(row.size if any_near else 0):
            if row[j] < 0.0:
                row[j] = np.sqrt(_squared_between(first[i], second[j]))


def distances_by_products(first: Floats, second: Floats, first_sizes: Floats, second_sizes: Floats) -> Floats:
    """The quicker way for many columns, given the rows' squared lengths.

    Near pairs would lose their digits, so those are still subtracted.
    """
    out = first @ second.T
    _from_products(first, second, first_sizes, second_sizes, out)
    return out
