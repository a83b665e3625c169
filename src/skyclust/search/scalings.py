"""The ways of putting a table's columns on a scale."""

from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.preparation import Sample
from skyclust.geometry.projection import Projection, principal_axes

MOST_DIMENSIONS = 32
_KNOTS = 33


def _select(sample: Sample, scaling: str, chosen: Bools | Ints | None) -> Projection:
    features = np.arange(len(sample.names))
    features = features if chosen is None else features[chosen]
    return Projection(scaling, tuple(dict.fromkeys(sample.names[feature] for feature in features)), features)


def _centred(sample: Sample, projection: Projection, spread: Floats | float) -> Projection:
    """Centre, and divide by `spread`. A change of level then weighs as two random numbers differ."""
    centre = projection.apply(sample.features).mean(axis=0)
    weights = np.where(sample.is_level[projection.features], 1.0, ratio(1.0, spread))
    return replace(projection, centre=centre, weights=weights)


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
