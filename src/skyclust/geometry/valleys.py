"""Dips in the density of values along a line."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, as_floats
from skyclust.base.kernels import kernel

_BINS = 48


class Valley(NamedTuple):
    significance: float
    """How far the count in the dip falls below the lower peak beside it, in standard errors."""
    depth: float
    """That fall as a share of the peak, from 0 to 1."""


@kernel
def _deepest(values: Floats, low: float, high: float) -> tuple[float, float]:
    below, right = np.zeros(_BINS + 1), np.zeros(_BINS + 1)
    for value in values:
        if low <= value <= high:
            below[1 + min(int((value - low) / (high - low) * _BINS), _BINS - 1)] += 1.0
    for place in range(_BINS):
        below[place + 1] += below[place]
    significance, depth = 0.0, 0.0
    for width in (2, 4, 7, 11):
        last = _BINS - width
        right[last + 1], left = 0.0, 0.0
        for start in range(last, -1, -1):
            right[start] = max(right[start + 1], below[start + width] - below[start])
        for start in range(width, last - width + 1):
            left = max(left, below[start] - below[start - width])
            peak, floor = min(left, right[start + width]), below[start + width] - below[start]
            fall = (peak - floor) / np.sqrt(peak + floor + 1.0)
            if fall > significance:
                significance, depth = fall, (peak - floor) / peak
    return significance, depth


def deepest_valley(values: Floats) -> Valley:
    """The clearest dip between two peaks, over windows of several widths."""
    # A few far values must not squeeze the rest into one bin.
    spare = len(values) // 100
    low, high = np.partition(values, [spare, -1 - spare])[[spare, -1 - spare]] if len(values) else (0.0, 0.0)
    return Valley(*_deepest(as_floats(values), low, high)) if high > low else Valley(0.0, 0.0)


def dividing_line(first: Floats, second: Floats) -> Floats:
    """The direction that best tells two groups of points apart (Fisher, 1936)."""
    residuals = np.vstack([first - first.mean(axis=0), second - second.mean(axis=0)])
    scatter, (n, d) = residuals.T @ residuals, residuals.shape
    # With few rows for their dimensions, any two groups could be told apart without this shrinkage.
    ridge = (0.01 + d / n) * np.trace(scatter) / d + 1e-12
    return np.linalg.solve(scatter + ridge * np.eye(d), second.mean(axis=0) - first.mean(axis=0))
