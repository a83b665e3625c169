"""The distinct clusterings that a search found."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space


@dataclass(frozen=True)
class Recipe:
    """How a candidate was made."""

    family: str
    space: str
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    family: str
    space: str
    error: str


@dataclass(frozen=True)
class Pool:
    """Labels are on the searched rows, in content order and standard form. The first space is the main one."""

    projections: dict[str, Projection]
    spaces: dict[str, Space]
    makers: Sequence[Sequence[Recipe]]
    """For each candidate, every recipe that led to it."""
    labels: Ints
    discrete_share: float
    """The share of the table's features that take only a few values."""
    failures: Sequence[Failure] = ()
    n_evaluated: int = 0
    """Runs of an algorithm, before duplicates were dropped."""
    merit: Floats | None = None
    """How near each candidate is expected to be to a grouping that people would give; about 1 at best."""
    telling: Bools | None = None
    """False for a candidate that only restates categories, or sets a few outliers against the rest."""

    def __len__(self) -> int:
        return len(self.makers)

    @cached_property
    def recipes(self) -> list[Recipe]:
        return [makers[0] for makers in self.makers]

    @property
    def main_space(self) -> str:
        return next(iter(self.spaces))

    def subset(self, kept: Ints) -> "Pool":
        return replace(
            self,
            makers=[self.makers[candidate] for candidate in kept],
            labels=self.labels[kept],
            merit=None if self.merit is None else self.merit[kept],
            telling=None if self.telling is None else self.telling[kept],
        )

    def made_in(self, space: str) -> Ints:
        return np.flatnonzero([recipe.space == space for recipe in self.recipes])
