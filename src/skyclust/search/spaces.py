"""The spaces of a search: ways to choose a table's columns and to put them on a scale."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.preparation import Sample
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


class SpaceKind(StrEnum):
    """The values are saved, and name features of the ranker."""

    STANDARDISED = "standardised"
    CONTINUOUS = "continuous"
    NUMERIC = "numeric"
    UNSCALED = "unscaled"
    RANKED = "ranked"
    RANGE_SCALED = "range-scaled"
    COSINE = "cosine"
    WHITENED = "whitened"
    PRINCIPAL = "principal"
    COLUMNS = "columns"
    DIRECTIONS = "directions"
    PIPELINE = "pipeline"

    @property
    def is_view(self) -> bool:
        return self in (SpaceKind.COLUMNS, SpaceKind.DIRECTIONS)


@dataclass(frozen=True)
class SearchSpace:
    kind: SpaceKind
    name: str
    """For people, and distinct within a pool."""
    projection: Projection
    geometry: Space

    @property
    def is_flat(self) -> bool:
        return self.geometry.n_columns <= FEW_DIMENSIONS and self.projection.basis is None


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


def by_range(sample: Sample) -> Projection:
    """Divide by the range, which gives two-valued columns more weight and long-tailed ones less."""
    projection = _select(sample, "range-scaled", None)
    return _centred(sample, projection, np.ptp(sample.features, axis=0) / 3)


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
    if not main.unit_length:
        if sample.is_discrete.any() and not sample.is_discrete.all():
            yield SpaceKind.CONTINUOUS, reduced(sample, standardised(sample, ~sample.is_discrete))
        if sample.is_level.any() and (is_number & sample.is_discrete).any():
            yield SpaceKind.NUMERIC, reduced(sample, standardised(sample, is_number))
        spreads = sample.features[:, is_number].std(axis=0)
        if len(spreads) > 1 and spreads.max() > _DIFFERENT_SCALES * spreads.min():
            yield SpaceKind.UNSCALED, reduced(sample, common_scale(sample, is_number))
        if is_number.sum() > FEW_DIMENSIONS:
            yield SpaceKind.RANKED, reduced(sample, by_rank(sample))
            yield SpaceKind.RANGE_SCALED, reduced(sample, by_range(sample))
            yield SpaceKind.COSINE, reduced(sample, common_scale(sample, is_number, unit_length=True))
    if n_features > FEW_DIMENSIONS:
        directions, variances = principal_axes(main.apply(sample.features), 8)
        yield SpaceKind.WHITENED, main.then(directions / np.sqrt(variances), "decorrelated")
        leading = directions[:, : 2 if n_features < 8 else 3]
        yield SpaceKind.PRINCIPAL, main.then(leading, "principal components of")
