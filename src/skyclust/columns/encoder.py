"""From one number per cell to complete numeric features: extremes tamed, blanks filled, levels spread."""

from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, as_floats, as_ints, ratio
from skyclust.base.kernels import kernel

_MOST_DONORS = 256
_MOST_DONOR_CELLS = 200_000
# Limits lie this many times the width of a column's bulk beyond it.
_FENCE, _WILD = 3.0, 6.0
_MOST_WILD_VALUES = 3


@kernel
def _fill_from_donors(values: Floats, donors: Floats, weights: Floats, is_category: Bools) -> None:
    """Fill each blank from the nearest donor that has a value there. `donors` has one column a row."""
    gaps = np.empty(donors.shape[1], np.float64)
    for i in range(values.shape[0]):
        for j in range(gaps.size):
            gaps[j] = 0.0
        for c in range(values.shape[1]):
            value, weight, category = values[i, c], weights[c], is_category[c]
            if not np.isnan(value):
                for j in range(gaps.size):
                    step = (donors[c, j] - value) * weight
                    gap = (2.0 if step != 0.0 else 0.0) if category else step * step
                    # Two random rows differ by 2 on average, so that is the guess for a donor's blank.
                    gaps[j] += 2.0 if np.isnan(step) else gap
        for c in range(values.shape[1]):
            if np.isnan(values[i, c]):
                best, values[i, c] = np.inf, 0.0
                for j in range(gaps.size):
                    if not np.isnan(donors[c, j]) and (gaps[j] < best or best == np.inf):
                        best, values[i, c] = gaps[j], donors[c, j]


@dataclass(frozen=True)
class Encoder:
    """Encodes each row from that row alone, so batching changes nothing."""

    n_levels: Ints
    """Per field; 0 for a number."""
    wild: Floats
    """Two rows of limits. A value outside them is read as a blank."""
    fences: Floats
    """Two rows of limits. A value outside them is moved onto them."""
    donors: Floats
    weights: Floats

    @property
    def sources(self) -> Ints:
        """The field that each feature comes from."""
        return np.repeat(np.arange(len(self.n_levels)), np.maximum(self.n_levels, 1))

    def is_wild(self, values: Floats) -> Bools:
        return (values < self.wild[0]) | (values > self.wild[1])

    def complete(self, values: Floats) -> Floats:
        """The values with no blank and no extreme, still one column per field."""
        tamed = _tame(values, self.wild, self.fences)
        if len(incomplete := np.flatnonzero(np.isnan(tamed).any(axis=1))):
            rows = as_floats(tamed[incomplete])
            _fill_from_donors(rows, as_floats(self.donors.T), as_floats(self.weights), self.n_levels > 0)
            tamed[incomplete] = rows
        return tamed

    def features(self, values: Floats) -> Floats:
        """Numbers in their own units, and a 0/1 column for each level of a category."""
        complete, sources = self.complete(values), self.sources
        if not self.n_levels.any():
            return complete
        levels = np.arange(len(sources)) - np.searchsorted(sources, sources)
        return np.where(self.n_levels[sources] > 0, complete[:, sources] == levels, complete[:, sources])


def _tame(values: Floats, wild: Floats, fences: Floats) -> Floats:
    tamed = np.clip(values, *fences)
    tamed[(values < wild[0]) | (values > wild[1])] = np.nan
    return tamed


def _limits(column: Floats) -> tuple[float, float, float, float]:
    """The low and high limits for wild values, then the two fences."""
    distinct = np.unique(column[~np.isnan(column)])
    if len(distinct) < 10:
        return -np.inf, np.inf, -np.inf, np.inf
    # The bulk is judged on distinct values, so that a code such as 999999 counts once however common.
    margin = max(len(distinct) // 100, min(_MOST_WILD_VALUES, len(distinct) // 10))
    low, high = distinct[margin], distinct[-1 - margin]
    width = high - low
    fences, wild = [low - _FENCE * width, high + _FENCE * width], [low - _WILD * width, high + _WILD * width]
    # Many different far values are a long tail or a distant group, not mistakes.
    for side, (beyond, unlimited) in enumerate([(column < wild[0], -np.inf), (column > wild[1], np.inf)]):
        if len(np.unique(column[beyond])) > _MOST_WILD_VALUES or beyond.mean() > 0.1:
            wild[side] = unlimited
    return wild[0], wild[1], fences[0], fences[1]


def fit_encoder(sample: Floats, n_levels: Ints, tame_extremes: bool) -> Encoder:
    """Fit on rows in their content order, so that sums round the same way for any input order."""
    limits = np.tile([[-np.inf], [np.inf]], (2, len(n_levels)))
    for field in np.flatnonzero(n_levels == 0) if tame_extremes else ():
        limits[:, field] = _limits(sample[:, field])
    tamed = _tame(sample, limits[:2], limits[2:])
    known = ~np.isnan(tamed)
    counts = known.sum(axis=0)
    means = ratio(np.nansum(tamed, axis=0), counts)
    spreads = np.sqrt(ratio(np.nansum((tamed - means) ** 2, axis=0), counts))
    n_donors = int(np.clip(_MOST_DONOR_CELLS // len(n_levels), 16, _MOST_DONORS))
    fullest = np.argsort(-known.sum(axis=1), kind="stable")[:n_donors]
    # A column that is blank in all of those still needs one donor.
    donors = np.union1d(fullest, known.argmax(axis=0)[~known[fullest].any(axis=0)])
    return Encoder(as_ints(n_levels), limits[:2], limits[2:], tamed[donors], ratio(1.0, spreads, 1.0))
