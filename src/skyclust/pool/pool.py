"""The distinct clusterings that a search found."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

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


class Judgement(NamedTuple):
    """What is expected of each candidate, against a grouping that people would give."""

    merit: Floats
    """How near it is to that grouping; about 1 for the nearest in the pool."""
    exactness: Floats
    """The same, but 0 unless it has the right number of clusters."""
    presence: Floats
    """Like merit, but 0 in a table that has no such grouping."""
    telling: Bools
    """False if it only restates categories, sets a few outliers against the rest, or calls a clear group noise."""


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
    judgement: Judgement | None = None
    relevance: Floats | None = None
    """A rival strategy's own score for each candidate; larger is better."""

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
            judgement=self.judgement and Judgement(*(values[kept] for values in self.judgement)),
            relevance=None if self.relevance is None else self.relevance[kept],
        )

    def judged(self) -> Judgement:
        assert self.judgement is not None, "only a judged pool may be ranked"
        return self.judgement

    def home(self, candidate: int) -> Recipe:
        """The recipe that describes a candidate best: one from a view, or from the continuous columns, if any."""
        makers = self.makers[candidate]
        narrow = [recipe for recipe in makers if recipe.space.startswith(("columns", "directions", "continuous"))]
        return min(narrow or makers[:1], key=lambda recipe: not recipe.space.startswith("columns"))
