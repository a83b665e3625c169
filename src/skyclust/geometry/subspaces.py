"""Groups of columns, or of directions, that are independent of one another and may each hold a grouping."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from skyclust.base.arrays import Floats, Ints

_FREQUENCY_STEP = 0.8
_SIGNIFICANT = 5.0


def _waves(values: Floats, count: int) -> list[np.ndarray]:
    """exp(i t x) for the first `count` frequencies t."""
    angles = (_FREQUENCY_STEP * values).astype(np.float32)
    waves = [np.cos(angles) + np.complex64(1j) * np.sin(angles)]
    for _ in range(count - 1):
        waves.append(waves[-1] * waves[0])
    return waves


def lumpiness(values: Floats) -> Floats:
    """For standardised columns, how far the characteristic function is from a Gaussian's.

    Separate modes keep it large at high frequencies, where skew and long tails have faded.
    """
    frequencies = _FREQUENCY_STEP * np.arange(1, 9)
    means = np.array([wave.mean(axis=0) for wave in _waves(values, len(frequencies))])
    return (np.abs(means - np.exp(-(frequencies**2) / 2)[:, None]) ** 2).sum(axis=0)


def independent_directions(white: Floats, rng: np.random.Generator, rounds: int = 60) -> Floats:
    """A rotation of whitened points onto their least Gaussian directions, one a column.

    This is symmetric FastICA (Hyvarinen, 1999) with `lumpiness` as the contrast. Low frequencies go first,
    since they have few local optima.
    """
    points = white.astype(np.float32)
    rotation = np.linalg.qr(rng.standard_normal((white.shape[1],) * 2))[0]
    for completed in range(rounds):
        sources = points @ rotation.astype(np.float32)
        slopes, curvature = np.zeros(sources.shape, np.complex64), np.zeros(sources.shape[1])
        for step, wave in enumerate(_waves(sources, 3 if 3 * completed < 2 * rounds else 6), 1):
            frequency, mean = step * _FREQUENCY_STEP, wave.mean(axis=0)
            excess = np.conj(mean - np.exp(-(frequency**2) / 2))
            slopes += wave * (frequency * excess).astype(np.complex64)
            curvature -= frequency**2 * (excess * mean).real
        pulled = points.T @ -slopes.imag / len(points) - curvature * rotation
        left, _, right = np.linalg.svd(pulled)
        rotation = left @ right
    return rotation


def _binned_dependence(values: Floats) -> Floats:
    """A chi-square test on equally filled bins for each pair of columns, as a z-score."""
    n, d = values.shape
    n_bins = int(np.clip(np.sqrt(n / 20), 2, 6))
    edges = np.quantile(values, np.arange(1, n_bins) / n_bins, axis=0)
    bins = (values[:, :, None] > edges.T).sum(axis=2)
    indicators = (bins[:, :, None] == np.arange(n_bins)).reshape(n, -1).astype(np.float32)
    totals = indicators.sum(axis=0)
    expected = np.outer(totals, totals) / n
    cells = (indicators.T @ indicators - expected) ** 2 / np.maximum(expected, 1.0)
    return _z_score(cells.reshape(d, n_bins, d, n_bins).sum(axis=(1, 3)), (n_bins - 1) ** 2)


def _z_score(chi_square: Floats, freedom: int) -> Floats:
    """The approximation of Wilson and Hilferty."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(chi_square / freedom) - 1 + variance) / np.sqrt(variance)


def _joint_dependence(values: Floats) -> Floats:
    """For each pair, the strongest third moment with another column, as a z-score.

    Four clusters at the corners of a tetrahedron have coordinates that are independent in pairs.
    """
    n, d = values.shape
    bounded = np.clip(values, -2, 2).astype(np.float32)
    bounded = (bounded - bounded.mean(axis=0)) / np.maximum(bounded.std(axis=0), 1e-6)
    strongest = np.zeros((d, d))
    for third in range(d):
        weighted = bounded * bounded[:, [third]]
        moments = np.abs(weighted.T @ bounded) / np.sqrt((weighted**2).T @ bounded**2 + np.sqrt(n))
        moments[third] = moments[:, third] = 0.0
        np.maximum(strongest, moments, out=strongest)
    return strongest


def dependence(values: Floats) -> Floats:
    """Evidence, as a z-score, that two standardised columns are not independent."""
    linear = np.abs(values.T @ values) / np.sqrt(len(values))
    evidence = np.maximum(linear, _binned_dependence(values))
    if values.shape[1] <= 64:
        evidence = np.maximum(evidence, _joint_dependence(values) - 0.5)
    np.fill_diagonal(evidence, 0.0)
    return evidence


def dependent_groups(evidence: Floats, threshold: float = _SIGNIFICANT) -> list[Ints]:
    count, groups = connected_components(evidence > threshold, directed=False)
    return [np.flatnonzero(groups == group) for group in range(count)]
