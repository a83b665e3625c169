"""The fitted table encoder: from values to complete features, with extremes tamed and blanks filled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, as_floats, ratio
from skyclust.base.kernels import kernel
from skyclust.columns.kind import Column
from skyclust.columns.schema import Schema

# Every row with a blank is compared with every donor, so these bound the cost of labelling.
_MOST_DONORS, _MOST_DONOR_CELLS = 256, 200_000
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

    schema: Schema
    wild: Floats
    """Two rows of limits. A value outside them is read as a blank."""
    fences: Floats
    """Two rows of limits. A value outside them is moved onto them."""
    donors: Floats
    weights: Floats

    @cached_property
    def sources(self) -> Ints:
        """The column that each feature comes from."""
        pairs = zip(self.schema.columns, self.schema.places, strict=True)
        widths = [column.features(np.zeros((0, place.stop - place.start))).shape[1] for column, place in pairs]
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def _transformed(self) -> list[int]:
        """The columns whose features are not simply their values."""
        columns = enumerate(self.schema.columns)
        return [position for position, column in columns if type(column).features is not Column.features]

    def is_wild(self, values: Floats) -> Bools:
        return (values < self.wild[0]) | (values > self.wild[1])

    def complete(self, values: Floats) -> Floats:
        """The values with no blank and no extreme, still one column per variable."""
        tamed = _tame(values, self.wild, self.fences)
        if len(incomplete := np.flatnonzero(np.isnan(tamed).any(axis=1))):
            rows = as_floats(tamed[incomplete])
            _fill_from_donors(rows, as_floats(self.donors.T), as_floats(self.weights), self.schema.n_levels > 0)
            tamed[incomplete] = rows
        return tamed

    def features(self, values: Floats) -> Floats:
        """Each column's block, side by side."""
        complete, schema = self.complete(values), self.schema
        if not self._transformed:
            return complete
        features = np.empty((len(values), len(self.sources)))
        features[:, ~np.isin(self.sources, self._transformed)] = complete[:, ~np.isin(schema.owners, self._transformed)]
        for position, start in zip(self._transformed, np.searchsorted(self.sources, self._transformed), strict=True):
            block = schema.columns[position].features(complete[:, schema.places[position]])
            features[:, start : start + block.shape[1]] = block
        return features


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


def fit_encoder(schema: Schema, sample: Floats, tame_extremes: bool) -> Encoder:
    """Fit on rows in their content order, so that sums round the same way for any input order."""
    n_levels = schema.n_levels
    limits = np.tile([[-np.inf], [np.inf]], (2, len(n_levels)))
    for place in np.flatnonzero(n_levels == 0) if tame_extremes else ():
        limits[:, place] = _limits(sample[:, place])
    tamed = _tame(sample, limits[:2], limits[2:])
    known = ~np.isnan(tamed)
    counts = known.sum(axis=0)
    means = ratio(np.nansum(tamed, axis=0), counts)
    spreads = np.sqrt(ratio(np.nansum((tamed - means) ** 2, axis=0), counts))
    n_donors = int(np.clip(_MOST_DONOR_CELLS // len(n_levels), 16, _MOST_DONORS))
    fullest = np.argsort(-known.sum(axis=1), kind="stable")[:n_donors]
    # A column that is blank in all of those still needs one donor.
    donors = np.union1d(fullest, known.argmax(axis=0)[~known[fullest].any(axis=0)])
    return Encoder(schema, limits[:2], limits[2:], tamed[donors], ratio(1.0, spreads, 1.0))
