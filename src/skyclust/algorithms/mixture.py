"""Gaussian mixtures by EM, many at once.

A Gaussian's log density is linear in the terms (1, x, x x^T). With those laid out once, each step for all
components of all mixtures is one matrix product.
"""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import kernel

_SHAPES = ("full", "tied", "diagonal", "spherical")
_FULL, _TIED, _DIAGONAL, _SPHERICAL = range(len(_SHAPES))
# From this floor up, single precision rounds a variance by less than the floor adds.
_COARSE_FLOOR = 1e-3


@kernel
def _invert(matrix: Floats, least: float) -> float:
    """Gauss-Jordan in place, for a covariance with no eigenvalue under `least`. Returns its log determinant."""
    d, log_determinant = matrix.shape[0], 0.0
    for place in range(d):
        pivot = max(matrix[place, place], least)
        log_determinant += np.log(pivot)
        matrix[place, place] = 1.0
        for c in range(d):
            matrix[place, c] /= pivot
        for row in range(d):
            if row != place:
                factor, matrix[row, place] = matrix[row, place], 0.0
                for c in range(d):
                    matrix[row, c] -= factor * matrix[place, c]
    return log_determinant


@kernel
def _to_coefficients(sums: Floats, pairs: Ints, starts: Ints, shape: int, floor: float, background: int) -> None:
    """Turn each Gaussian's sums of the terms into their weights in log(count * density), in place.

    `pairs` has the two columns of each product. A mixture's last `background` rows are no Gaussians.
    """
    n_pairs = pairs.shape[0]
    d = sums.shape[1] - 1 - n_pairs
    pooled, mean, matrix = np.empty(n_pairs, np.float64), np.empty(d, np.float64), np.empty((d, d), np.float64)
    for mixture in range(starts.size - 1):
        first, stop, total, log_volume = starts[mixture], starts[mixture + 1] - background, 0.0, 0.0
        for component in range(first, stop + background):
            sums[component, 0] += 1e-10
            total += sums[component, 0]
        for pair in range(n_pairs):
            a, b, pooled[pair] = 1 + pairs[pair, 0], 1 + pairs[pair, 1], 0.0
            for component in range(first, stop):
                sums[component, 1 + d + pair] -= sums[component, a] * sums[component, b] / sums[component, 0]
                pooled[pair] += sums[component, 1 + d + pair] / total
        for component in range(first, stop):
            row, count, trace = sums[component], sums[component, 0], 0.0
            if shape != _TIED or component == first:
                for pair in range(n_pairs):
                    a, b = pairs[pair, 0], pairs[pair, 1]
                    # One row's worth of the pooled covariance keeps a small component from collapsing.
                    value = pooled[pair] if shape == _TIED else (row[1 + d + pair] + pooled[pair]) / (count + 1.0)
                    matrix[a, b] = matrix[b, a] = value + floor * (a == b)
                    trace += matrix[a, b]
                log_volume = _invert(matrix, floor) if shape <= _TIED else 0.0
                for a in range(0 if shape <= _TIED else d):
                    matrix[a, a] = 1.0 / max(trace / d if shape == _SPHERICAL else matrix[a, a], floor)
                    log_volume -= np.log(matrix[a, a])
            for a in range(d):
                mean[a], row[1 + a] = row[1 + a] / count, 0.0
            for pair in range(n_pairs):
                a, b = pairs[pair, 0], pairs[pair, 1]
                row[1 + d + pair] = half = matrix[a, b] * (-0.5 if a == b else -1.0)
                row[1 + a] -= half * mean[b]
                row[1 + b] -= half * mean[a]
            row[0] = np.log(count) - 0.5 * log_volume
            for a in range(d):
                row[0] -= 0.5 * row[1 + a] * mean[a]


@kernel
def _to_responsibilities(scores: Floats, starts: Ints, tops: Floats, totals: Floats) -> None:
    """A softmax over each mixture's rows of `scores`, in place. The last two arrays are scratch."""
    n = scores.shape[1]
    for mixture in range(starts.size - 1):
        for i in range(n):
            tops[i], totals[i] = -np.inf, 0.0
        for component in range(starts[mixture], starts[mixture + 1]):
            for i in range(n):
                tops[i] = max(tops[i], scores[component, i])
        for component in range(starts[mixture], starts[mixture + 1]):
            for i in range(n):
                # exp as the 32nd power of a cubic. It vectorises, and is within 1e-5 of exp.
                x = max(scores[component, i] - tops[i], -32.0) / 32.0
                value = 1.0 + x * (1.0 + x * (0.5 + x * (1 / 6)))
                for _ in range(5):
                    value *= value
                scores[component, i] = value
                totals[i] += value
        for i in range(n):
            totals[i] = 1.0 / totals[i]
        for component in range(starts[mixture], starts[mixture + 1]):
            for i in range(n):
                scores[component, i] *= totals[i]


def gaussian_mixtures(
    points: Floats, initial: Ints, covariance: str, *, floor: float = 1e-4, rounds: int = 25, background: bool = False
) -> Ints:
    """Fit one mixture from each labeling in `initial`, which covers the leading rows, and label all rows.

    `covariance` is full, tied, diagonal or spherical.
    `floor` is added to each variance, as a share of the points' mean variance. With `background`, a
    uniform component takes the rows that belong to no cluster, as noise.
    """
    shape, (n, d), n_fitted = _SHAPES.index(covariance), points.shape, initial.shape[1]
    centred = (points - points.mean(axis=0)).T
    centred /= np.sqrt(centred.var(axis=1).mean())
    pairs = as_ints(np.transpose(np.triu_indices(d) if shape <= _TIED else np.diag_indices(d)))
    terms = np.vstack([np.ones(n), centred, centred[pairs[:, 0]] * centred[pairs[:, 1]]])
    fitted = np.array(terms[:, :n_fitted], np.float32 if floor >= _COARSE_FLOOR else np.float64, order="C")
    starts = as_ints(np.concatenate([[0], np.cumsum(initial.max(axis=1) + 1 + background)]))
    shares, scratch = np.zeros((starts[-1], n_fitted), fitted.dtype), np.empty((2, n_fitted), fitted.dtype)
    shares[starts[:-1, None] + initial, np.arange(n_fitted)] = 1.0
    uniform = starts[1:] - 1 if background else starts[:0]
    shares[uniform] = 0.1
    log_box = np.log(np.ptp(centred, axis=1) / np.sqrt(2 * np.pi) + floor).sum()
    # Under one shared covariance the products cancel between components, and only their totals count.
    width = 1 + d if shape == _TIED and not background else len(terms)
    totals = terms[width:, :n_fitted].sum(axis=1)
    for completed in range(rounds):
        coefficients = np.zeros((len(shares), len(terms)))
        coefficients[:, :width], coefficients[starts[:-1], width:] = shares @ fitted[:width].T, totals
        _to_coefficients(coefficients, pairs, starts, shape, floor, int(background))
        if background:
            coefficients[uniform, 1:] = 0.0
            coefficients[uniform, 0] = np.log(coefficients[uniform, 0]) - log_box
        if completed + 1 < rounds:
            np.matmul(coefficients[:, :width].astype(fitted.dtype), fitted[:width], out=shares)
            _to_responsibilities(shares, starts, *scratch)
    labels = np.array([(terms.T @ own.T).argmax(axis=1) for own in np.split(coefficients, starts[1:-1])])
    return as_ints(np.where(labels == np.diff(starts)[:, None] - 1, -1, labels) if background else labels)
