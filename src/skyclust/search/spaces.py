"""The spaces of a search: ways to choose a table's columns and to put them on a scale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.preparation import Sample
from skyclust.geometry.neighbours import local_whitener
from skyclust.geometry.projection import Projection, principal_axes
from skyclust.geometry.space import Space

# Neighbours cost in proportion to the dimensions, and later components hold mostly noise.
MOST_DIMENSIONS = 32
# Ranks between these many quantiles are right to about 1%.
_KNOTS = 33
# Up to here a picture shows the table, and other scalings only bend its shapes.
FEW_DIMENSIONS = 3
# Spreads within this ratio give the clusters of the standardised space again.
_DIFFERENT_SCALES = 1.2
# A root or a logarithm must lower a column's skewness by this much, and by more where a picture shows the table.
_LESS_SKEW, _LESS_SKEW_IF_FLAT = 0.15, 0.7


class SpaceKind(StrEnum):
    """The values are saved, and name features of the ranker."""

    STANDARDISED = "standardised"
    CONTINUOUS = "continuous"
    NUMERIC = "numeric"
    UNSCALED = "unscaled"
    RANKED = "ranked"
    COSINE = "cosine"
    PRINCIPAL = "principal"
    UNSKEWED = "unskewed"
    LOCAL = "locally whitened"
    SHARES = "shares"
    SIZE_FREE = "size-free"
    COLUMNS = "columns"
    DIRECTIONS = "directions"
    PIPELINE = "pipeline"
    EMBEDDED = "embedded"
    # Only saved results have these.
    RANGE_SCALED = "range-scaled"
    WHITENED = "whitened"

    @property
    def is_view(self) -> bool:
        return self in (SpaceKind.COLUMNS, SpaceKind.DIRECTIONS)

    @property
    def is_minor(self) -> bool:
        """Whether, unless it is the main space, it pays only for families that need no neighbours."""
        return self in (
            SpaceKind.NUMERIC,
            SpaceKind.RANKED,
            SpaceKind.SIZE_FREE,
            SpaceKind.SHARES,
            SpaceKind.COSINE,
            SpaceKind.PRINCIPAL,
        )


@dataclass(frozen=True)
class SearchSpace:
    kind: SpaceKind
    name: str
    """For people, and distinct within a pool."""
    projection: Projection
    geometry: Space

    @property
    def side(self) -> str:
        """The name of its embedded column, or "" for a space of the plain columns."""
        return self.projection.columns[0] if self.kind == SpaceKind.EMBEDDED else ""

    @property
    def is_flat(self) -> bool:
        return self.geometry.n_columns <= FEW_DIMENSIONS and self.projection.basis is None

    @property
    def shows_shapes(self) -> bool:
        """Whether it is a picture of some columns as they were recorded, in which thin shapes are worth following."""
        is_bent = self.kind.is_minor or self.kind == SpaceKind.UNSKEWED
        return self.is_flat and not is_bent and self.geometry.n_columns > 1


def _select(sample: Sample, scaling: str, chosen: Bools | Ints | None) -> Projection:
    features = np.arange(len(sample.names))
    features = features if chosen is None else features[chosen]
    return Projection(scaling, tuple(dict.fromkeys(sample.names[feature] for feature in features)), features)


def _centred(sample: Sample, projection: Projection, spread: Floats | float) -> Projection:
    """Centre, and divide by `spread`. A change of level then weighs as two random numbers differ."""
    centre = projection.apply(sample.features).mean(axis=0)
    if np.ndim(spread):
        # The features of one column keep their proportions, and together weigh as one number.
        blocks = sample.blocks[projection.features]
        spread = np.sqrt(np.bincount(blocks, np.square(spread)))[blocks]
    weights = np.where(sample.is_level[projection.features], 1.0, ratio(1.0, spread))
    return replace(projection, centre=centre, weights=weights * sample.emphasis[projection.features])


def as_given(sample: Sample, unit_length: bool = False) -> Projection:
    return replace(_select(sample, "unit-length" if unit_length else "unscaled", None), unit_length=unit_length)


def standardised(sample: Sample, chosen: Bools | Ints | None = None) -> Projection:
    projection = _select(sample, "standardised", chosen)
    return _centred(sample, projection, projection.apply(sample.features).std(axis=0))


def common_scale(sample: Sample, chosen: Bools | Ints | None = None, unit_length: bool = False) -> Projection:
    """One divisor for all columns, which is right when they share a unit."""
    projection = _select(sample, "unit-length" if unit_length else "unscaled", chosen)
    projection = replace(projection, unit_length=unit_length)
    return _centred(sample, projection, float(np.sqrt(projection.apply(sample.features).var(axis=0).mean())))


def by_rank(sample: Sample) -> Projection:
    """Replace each value by its rank, which undoes skew. Tied values share their mean rank."""
    ordered = np.sort(sample.features, axis=0).T
    quantiles = ordered[:, np.linspace(0, ordered.shape[1] - 1, _KNOTS).round().astype(int)]
    ranks = np.array(
        [
            np.searchsorted(column, knots, "left") + np.searchsorted(column, knots, "right")
            for column, knots in zip(ordered, quantiles, strict=True)
        ]
    ) / (2 * ordered.shape[1])
    projection = replace(_select(sample, "ranked", None), quantiles=quantiles, ranks=ranks)
    return _centred(sample, projection, 12**-0.5)


def _origins(values: Floats) -> Floats:
    """Zero for a positive column. Otherwise a little below its least value, so that a pile there stays in reach."""
    ordered, n = np.sort(values, axis=0), len(values)
    n_least = np.count_nonzero(ordered == ordered[0], axis=0)
    above = np.take_along_axis(ordered, np.minimum(n_least + (n - n_least) // 10, n - 1)[None], axis=0)[0]
    return np.where(ordered[0] > 0, 0.0, 2 * ordered[0] - np.where(n_least < n, above, 1))


def _skewness(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    squares = centred * centred
    return np.abs(ratio((squares * centred).mean(axis=0), squares.mean(axis=0) ** 1.5))


def unskewing_powers(sample: Sample) -> Floats:
    """For each feature 1, 1/2 or 0: itself, its root or its logarithm, whichever is least skewed."""
    lifted = np.maximum(sample.features - _origins(sample.features), np.finfo(float).tiny)
    margin = _LESS_SKEW if len(sample.names) > FEW_DIMENSIONS else _LESS_SKEW_IF_FLAT
    skews = [_skewness(lifted) - margin, _skewness(np.sqrt(lifted)), _skewness(np.log(lifted))]
    # Bending one coordinate of a circle or a sphere would spoil the others.
    is_alone = np.bincount(sample.blocks)[sample.blocks] == 1
    return np.where(is_alone & ~sample.is_level, np.array([1.0, 0.5, 0.0])[np.argmin(skews, axis=0)], 1.0)


def _bent(sample: Sample, projection: Projection, powers: Floats) -> Projection:
    """Raise each feature to its power, 0 for the logarithm, by a table of knots over the searched range."""
    values = projection.apply(sample.features)
    origins = _origins(values) * (powers != 1)
    ends, is_log = np.array([values.min(axis=0), values.max(axis=0)]) - origins, powers == 0
    low, high = np.where(is_log, np.log(np.maximum(ends, np.finfo(float).tiny)), ends**powers)
    heights = low + np.linspace(0, 1, _KNOTS)[:, None] * (high - low)
    knots = np.where(is_log, np.exp(heights * is_log), heights ** ratio(1.0, powers)) + origins
    return replace(projection, quantiles=np.ascontiguousarray(knots.T), ranks=np.ascontiguousarray(heights.T))


def unskewed(sample: Sample, powers: Floats, chosen: Bools | Ints | None = None) -> Projection:
    projection = _select(sample, "unskewed", chosen)
    if (powers[projection.features] == 1).all():
        return standardised(sample, chosen)
    projection = _bent(sample, projection, powers[projection.features])
    return _centred(sample, projection, projection.apply(sample.features).std(axis=0))


def root_shares(sample: Sample, chosen: Bools) -> Projection:
    """Roots of each row's shares, which is close to Hellinger's distance. For amounts, which are never negative."""
    projection = replace(_select(sample, "row shares of", chosen), unit_length=True)
    projection = _bent(sample, projection, np.full(len(projection.features), 0.5))
    return _centred(sample, projection, float(np.sqrt(projection.apply(sample.features).var(axis=0).mean())))


def size_free(sample: Sample, base: Projection) -> Projection:
    """Each row less its own mean, which leaves its shape."""
    points = base.apply(sample.features)
    axes = principal_axes(points - points.mean(axis=1, keepdims=True), MOST_DIMENSIONS)
    return base.then(axes.directions, "size-free")


def locally_whitened(sample: Sample, base: Projection) -> Projection:
    return base.then(local_whitener(base.apply(sample.features)), "locally whitened")


def reduced(sample: Sample, projection: Projection, most: int = MOST_DIMENSIONS) -> Projection:
    """Keep at most `most` dimensions, by principal components."""
    if len(projection.features) <= most:
        return projection
    return projection.then(principal_axes(projection.apply(sample.features), most).directions)


def main_space(sample: Sample, metric: str) -> tuple[SpaceKind, Projection]:
    if metric == "cosine":
        return SpaceKind.COSINE, reduced(sample, common_scale(sample, unit_length=True))
    return SpaceKind.STANDARDISED, reduced(sample, standardised(sample))


def other_scalings(sample: Sample, main: Projection) -> Iterator[tuple[SpaceKind, Projection]]:
    n_features, is_number = len(sample.names), ~sample.is_level
    if main.unit_length:
        yield SpaceKind.LOCAL, locally_whitened(sample, main)
    else:
        is_measure = ~sample.is_discrete if np.count_nonzero(~sample.is_discrete) > 1 else is_number
        if sample.is_discrete.any() and not sample.is_discrete.all():
            yield SpaceKind.CONTINUOUS, reduced(sample, standardised(sample, ~sample.is_discrete))
        if sample.is_level.any() and (is_number & sample.is_discrete).any():
            yield SpaceKind.NUMERIC, reduced(sample, standardised(sample, is_number))
        spreads = sample.features[:, is_number].std(axis=0)
        if len(spreads) > 1 and spreads.max() > _DIFFERENT_SCALES * spreads.min():
            yield SpaceKind.UNSCALED, reduced(sample, common_scale(sample, is_number))
        powers = unskewing_powers(sample)
        if (powers != 1).any():
            yield SpaceKind.UNSKEWED, reduced(sample, unskewed(sample, powers))
        if is_measure.sum() > 1 and n_features > FEW_DIMENSIONS:
            yield SpaceKind.LOCAL, locally_whitened(sample, reduced(sample, unskewed(sample, powers, is_measure)))
        if is_number.sum() > FEW_DIMENSIONS:
            yield SpaceKind.RANKED, reduced(sample, by_rank(sample))
            yield SpaceKind.SIZE_FREE, size_free(sample, unskewed(sample, powers, is_number))
            if sample.features[:, is_number].min() >= 0:
                yield SpaceKind.SHARES, reduced(sample, root_shares(sample, is_number))
            else:
                yield SpaceKind.COSINE, reduced(sample, common_scale(sample, is_number, unit_length=True))
    if n_features > FEW_DIMENSIONS:
        leading = principal_axes(main.apply(sample.features), 2 if n_features < 8 else 3).directions
        yield SpaceKind.PRINCIPAL, main.then(leading, "principal components of")
