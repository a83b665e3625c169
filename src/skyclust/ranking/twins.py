"""Twins of a table: the same values, ties, blanks and correlations, drawn from one population."""

import numpy as np
from scipy.special import ndtri

from skyclust.base.arrays import Bools, Floats, Ints, ratio

_CALIBRATIONS = 3


def _standardised(values: Floats) -> Floats:
    return ratio(values - values.mean(axis=0), values.std(axis=0))


def normal_scores(values: Floats) -> Floats:
    """Standardised scores that keep each column's order and ties, and nothing of its shape."""
    pairs = zip(np.sort(values, axis=0).T, values.T, strict=True)
    ranks = [ordered.searchsorted(own, "left") + ordered.searchsorted(own, "right") for ordered, own in pairs]
    return _standardised(ndtri(np.transpose(ranks) / (2 * len(values))))


def _recorded(latent: Floats, values: Floats, is_blank: Bools, categories: list[Ints]) -> Floats:
    """Deal each column's values out again in the order of its latent trait. Blanks stay where they are."""
    dealt = np.empty(values.shape)
    ordered = np.take_along_axis(values, np.where(is_blank, np.inf, values).argsort(axis=0), axis=0)
    np.put_along_axis(dealt, np.where(is_blank, np.inf, latent).argsort(axis=0), ordered, axis=0)
    for levels in categories:
        counts, is_taken = (
            np.count_nonzero(values[:, levels] > values[:, levels].min(axis=0), axis=0),
            is_blank[:, levels[0]].copy(),
        )
        for level, count in zip(levels[counts.argsort()], np.sort(counts), strict=True):
            rows = np.where(is_taken, np.inf, -latent[:, level]).argsort()[:count]
            dealt[:, level] = values[:, level].min()
            dealt[rows, level], is_taken[rows] = values[:, level].max(), True
    return dealt


def twins(
    values: Floats, is_blank: Bools, categories: list[Ints], count: int, rng: np.random.Generator
) -> list[Floats]:
    """Draws from a Gaussian copula. `categories` lists the indicator columns of each category."""
    n, d = values.shape
    scores, rank = normal_scores(values), min(d, n - 1)
    wanted = scores.T @ scores / n
    latent, drawn = wanted.copy(), []
    for turn in range(_CALIBRATIONS + count - 1):
        if turn < _CALIBRATIONS:
            variances, axes = np.linalg.eigh(latent)
            mixing = (axes * np.sqrt(np.maximum(variances, 0)))[:, -rank:].T
        noise = rng.standard_normal((n, rank))
        drawn.append(_recorded(np.linalg.qr(noise - noise.mean(axis=0))[0] @ mixing, values, is_blank, categories))
        if turn + 1 < _CALIBRATIONS:
            # Recording weakens correlations, so the traits behind the columns must have stronger ones.
            scores = normal_scores(drawn[-1])
            latent += wanted - scores.T @ scores / n
    return drawn[-count:]
