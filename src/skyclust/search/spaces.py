"""The spaces that the default strategy searches."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from skyclust.columns.preparation import Sample
from skyclust.geometry.projection import Projection, principal_axes
from skyclust.search import scalings
from skyclust.search.scalings import reduced
from skyclust.search.views import column_views, direction_views

_FEW_DIMENSIONS = 3
_DIFFERENT_SCALES = 1.2


def main_space(sample: Sample, metric: str) -> tuple[str, Projection]:
    if metric == "cosine":
        return "cosine", reduced(sample, scalings.common_scale(sample, unit_length=True))
    return "standardised", reduced(sample, scalings.standardised(sample))


def other_scalings(sample: Sample, main: Projection) -> Iterator[tuple[str, Projection]]:
    n_features, is_number = len(sample.names), ~sample.is_level
    if not main.unit_length:
        if sample.is_discrete.any() and not sample.is_discrete.all():
            yield "continuous", reduced(sample, scalings.standardised(sample, ~sample.is_discrete))
        if sample.is_level.any() and (is_number & sample.is_discrete).any():
            yield "numeric", reduced(sample, scalings.standardised(sample, is_number))
        spreads = sample.features[:, is_number].std(axis=0)
        if len(spreads) > 1 and spreads.max() > _DIFFERENT_SCALES * spreads.min():
            yield "unscaled", reduced(sample, scalings.common_scale(sample, is_number))
        if is_number.sum() > _FEW_DIMENSIONS:
            yield "ranked", reduced(sample, scalings.by_rank(sample))
            yield "range-scaled", reduced(sample, scalings.by_range(sample))
            yield "cosine", reduced(sample, scalings.common_scale(sample, is_number, unit_length=True))
    if n_features > _FEW_DIMENSIONS:
        directions, variances = principal_axes(main.apply(sample.features), 8)
        yield "whitened", main.then(directions / np.sqrt(variances), "decorrelated")
        leading = directions[:, : 2 if n_features < 8 else 3]
        yield "principal", main.then(leading, "principal components of")


def views(sample: Sample, main: Projection, seed: int) -> Iterator[tuple[str, Projection]]:
    continuous = np.flatnonzero(~sample.is_discrete)
    if len(continuous) < 2 or len(sample.features) < 40:
        return
    for number, view in enumerate([] if main.unit_length else column_views(sample, continuous), 1):
        yield f"columns {number}", view
    base = replace(main, basis=None) if main.unit_length else scalings.standardised(sample, continuous)
    for number, view in enumerate(direction_views(sample, base, seed), 1):
        yield f"directions {number}", view
