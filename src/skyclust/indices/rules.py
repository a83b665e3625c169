"""From an index's curve over k to one k."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.indices.batch import Batch


class Curve(NamedTuple):
    """One value per partition of a batch that rises in k, and reaches one step past the wanted ones."""

    batch: Batch
    values: Floats
    wanted: Bools

    def visible(self) -> Floats:
        """NbClust takes no difference that reaches outside the range."""
        return np.where(self.wanted, self.values, np.nan) if self.batch.as_nbclust else self.values


@dataclass(frozen=True)
class Vote:
    n_clusters: int | None
    value: float = np.nan
    """The value that decided."""
    at_edge: bool = False
    """Whether this is the first or last answer that the rule could give."""
    reason: str | None = None
    """Why there is no answer."""


Rule = Callable[[Curve], Vote]


def _extreme(curve: Curve, values: Floats, sign: int) -> Vote:
    possible = np.flatnonzero(curve.wanted & ~np.isnan(values))
    if not len(possible):
        return Vote(None)
    best = possible[np.argmax(sign * values[possible])]
    return Vote(int(curve.batch.n_clusters[best]), float(values[best]), best in possible[[0, -1]])


def largest(curve: Curve) -> Vote:
    return _extreme(curve, curve.values, 1)


def smallest(curve: Curve) -> Vote:
    return _extreme(curve, curve.values, -1)


def jump(curve: Curve) -> Vote:
    return _extreme(curve, np.abs(curve.visible() - curve.batch.shifted(curve.visible(), -1)), 1)


def _bends(curve: Curve) -> Floats:
    values = curve.visible()
    return (curve.batch.shifted(values, 1) - values) - (values - curve.batch.shifted(values, -1))


def largest_bend(curve: Curve) -> Vote:
    return _extreme(curve, _bends(curve), 1)


def smallest_bend(curve: Curve) -> Vote:
    return _extreme(curve, _bends(curve), -1)


def unless_nbclust(rule: Rule) -> Rule:
    """NbClust only plots such an index, and reports 0."""
    return lambda curve: Vote(0, 0.0) if curve.batch.as_nbclust else rule(curve)


def first_passing(margin: Callable[[Batch], Floats]) -> Rule:
    """The first k with a margin of 0 or more. Published tests start at one cluster and skip undefined steps."""

    def rule(curve: Curve) -> Vote:
        margins, counts = margin(curve.batch), curve.batch.n_clusters
        tested = np.flatnonzero(curve.wanted | ((counts == 1) & (not curve.batch.as_nbclust)))
        for step in tested:
            if margins[step] >= 0:
                return Vote(int(counts[step]), float(curve.values[step]), step in tested[[0, -1]])
            if curve.batch.as_nbclust and np.isnan(margins[step]):
                return Vote(None)
        return Vote(None, reason=None if np.isnan(margins[tested]).all() else "no k in the range passes its test")

    return rule


def frey(curve: Curve) -> Vote:
    """The k before the last run of values below 1, and 1 if no value reaches 1. NbClust takes the first run."""
    tested = np.flatnonzero(curve.wanted & ~np.isnan(curve.values))
    is_below = curve.values[tested] < 1
    starts = np.flatnonzero(is_below & ~np.append(False, is_below)[:-1])
    if not len(starts):
        return Vote(None, reason="no value falls below 1" if len(tested) else None)
    start = starts[0 if curve.batch.as_nbclust else -1]
    if is_below.all() and not curve.batch.as_nbclust:
        return Vote(1, at_edge=True)
    value = float(curve.values[tested[start - 1]]) if start else np.nan
    return Vote(int(curve.batch.n_clusters[tested[start]]) - 1, value, start in (0, len(tested) - 1))
