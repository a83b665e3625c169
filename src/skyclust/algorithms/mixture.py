"""Gaussian mixtures by EM, many at once.

A Gaussian's log density is linear in (1, x, x x^T). With those terms laid out once, each step for all
components of all mixtures is one matrix product.
"""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import kernel


class Moments(NamedTuple):
    counts: Floats
    means: Floats
    covariances: Floats
    """Matrices, or only their diagonals."""


class Terms:
    """The terms 1, x and the products of x for a set of points, one term a row."""

    def __init__(self, points: Floats, diagonal: bool = False) -> None:
        self.d, self.diagonal = points.shape[1], diagonal
        self._first, self._second = (np.arange(self.d),) * 2 if diagonal else np.triu_indices(self.d)
        self.values = np.vstack([np.ones(len(points)), points.T, points.T[self._first] * points.T[self._second]])
        self._places = np.zeros((self.d, self.d), int)
        self._places[self._first, self._second] = self._places[self._second, self._first] = np.arange(len(self._first))

    def moments(self, sums: Floats) -> Moments:
        """From each component's sums of the terms."""
        counts = sums[:, 0] + 1e-10
        means, products = np.split(sums[:, 1:] / counts[:, None], [self.d], axis=1)
        products = products - means[:, self._first] * means[:, self._second]
        return Moments(counts, means, products if self.diagonal else products[:, self._places])

    def coefficients(self, moments: Moments) -> Floats:
        """For each component, the weights of the terms in log(count * density), up to a constant."""
        counts, means, covariances = moments
        if self.diagonal:
            pulls, squares, log_volumes = (means / covariances, -0.5 / covariances, np.log(covariances).sum(axis=1))
        else:
            precisions, log_volumes = np.linalg.inv(covariances), np.linalg.slogdet(covariances)[1]
            pulls = (precisions @ means[:, :, None])[:, :, 0]
            squares = precisions[:, self._first, self._second] * np.where(self._first == self._second, -0.5, -1)
        constants = np.log(counts) - 0.5 * (log_volumes + (pulls * means).sum(axis=1))
        return np.column_stack([constants, pulls, squares])


@kernel
def _to_responsibilities(scores: Floats, starts: Ints) -> None:
    """A softmax over each mixture's rows of `scores`, in place."""
    n = scores.shape[1]
    tops, totals = np.empty(n, np.float64), np.empty(n, np.float64)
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
                value = 1.0 + x * (1.0 + x * (0.5 + x / 6.0))
                for _ in range(5):
                    value *= value
                scores[component, i] = value
                totals[i] += value
        for i in range(n):
            totals[i] = 1.0 / totals[i]
        for component in range(starts[mixture], starts[mixture + 1]):
            for i in range(n):
                scores[component, i] *= totals[i]


def _constrain(moments: Moments, covariance: str, starts: Ints, floor: float) -> Moments:
    counts, means, own = moments
    weights = counts.reshape(-1, *[1] * (own.ndim - 1))
    pooled = np.add.reduceat(weights * own, starts[:-1]) / np.add.reduceat(weights, starts[:-1])
    pooled = np.repeat(pooled, np.diff(starts), axis=0)
    # One row's worth of the pooled covariance keeps a small component from collapsing.
    chosen = pooled if covariance == "tied" else (weights * own + pooled) / (weights + 1)
    if covariance == "spherical":
        chosen = np.repeat(chosen.mean(axis=1, keepdims=True), chosen.shape[1], axis=1)
    return Moments(counts, means, chosen + (floor if own.ndim == 2 else floor * np.eye(means.shape[1])))


def gaussian_mixtures(
    points: Floats, initial: Ints, covariance: str, *, floor: float = 1e-4, rounds: int = 25, background: bool = False
) -> Ints:
    """Fit one mixture from each labeling in `initial`, which covers the leading rows, and label all rows.

    `covariance` is full, tied, diagonal or spherical.
    `floor` is added to each variance, as a share of the points' mean variance. With `background`, a
    uniform component takes the rows that belong to no cluster, as noise.
    """
    centred = points - points.mean(axis=0)
    centred /= np.sqrt(centred.var(axis=0).mean())
    terms = Terms(centred, diagonal=covariance in ("diagonal", "spherical"))
    n_fitted = initial.shape[1]
    fitted = np.ascontiguousarray(terms.values[:, :n_fitted])
    starts = as_ints(np.concatenate([[0], np.cumsum(initial.max(axis=1) + 1 + background)]))
    shares = np.zeros((starts[-1], n_fitted))
    shares[starts[:-1, None] + initial, np.arange(n_fitted)] = 1.0
    uniform = starts[1:] - 1 if background else starts[:0]
    shares[uniform] = 0.1
    log_box = np.log(np.ptp(centred, axis=0) / np.sqrt(2 * np.pi) + floor).sum()
    for _ in range(rounds):
        moments = terms.moments(shares @ fitted.T)
        moments.covariances[uniform] = 0.0
        coefficients = terms.coefficients(_constrain(moments, covariance, starts, floor))
        coefficients[uniform] = 0.0
        coefficients[uniform, 0] = np.log(moments.counts[uniform]) - log_box
        _to_responsibilities(np.matmul(coefficients, fitted, out=shares), starts)
    labels = np.array([(terms.values.T @ own.T).argmax(axis=1) for own in np.split(coefficients, starts[1:-1])])
    return as_ints(np.where(labels == np.diff(starts)[:, None] - 1, -1, labels) if background else labels)
