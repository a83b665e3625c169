"""The distinct clusterings that a search found, and how jobs add to them."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.labels import renumber
from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import Sample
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


Labelings = Iterable[tuple[dict[str, Any], Ints]]
"""What a family yields: the parameters and the labels of each run."""


@dataclass(frozen=True)
class Job:
    family: str
    space: str
    run: Callable[[Space], Labelings]


@dataclass(frozen=True)
class _Outcome:
    recipes: list[Recipe]
    labels: Ints
    failure: Failure | None


class PoolBuilder:
    def __init__(self, sample: Sample, on_progress: Callable[[float], None], most_clusters: float = np.inf) -> None:
        self._sample = sample
        self.projections: dict[str, Projection] = {}
        self.spaces: dict[str, Space] = {}
        self.makers: list[list[Recipe]] = []
        """For each candidate, every recipe that led to it."""
        self._on_progress = on_progress
        self._most_clusters = most_clusters
        self._numbers: dict[bytes, int] = {}
        self._failures: list[Failure] = []
        self._n_evaluated = 0

    def adopt(self, pool: Pool) -> None:
        """Start from the spaces and candidates of an earlier search of the same rows."""
        self.projections, self.spaces = dict(pool.projections), dict(pool.spaces)
        self.makers = [list(makers) for makers in pool.makers]
        self._numbers = {labels.tobytes(): number for number, labels in enumerate(pool.labels)}
        self._failures, self._n_evaluated = list(pool.failures), pool.n_evaluated

    def add_space(self, name: str, projection: Projection) -> Space:
        self.projections[name] = projection
        self.spaces[name] = Space(projection.apply(self._sample.features))
        return self.spaces[name]

    def run(self, jobs: Sequence[Job], share: float = 0.0, deadline: float | None = None) -> None:
        """Run jobs side by side, as `share` of the progress. Results join the pool in the jobs' order.

        After the deadline no job starts, but for the first.
        """

        def run_one(job: Job) -> _Outcome | None:
            is_late = deadline is not None and time.perf_counter() > deadline and job is not jobs[0]
            outcome = None if is_late else self._run(job)
            self._on_progress(share / len(jobs))
            return outcome

        for outcome in filter(None, parallel_map(run_one, jobs)):
            self._n_evaluated += len(outcome.recipes)
            self._failures += [outcome.failure] if outcome.failure else []
            for recipe, labels, top in zip(outcome.recipes, outcome.labels, outcome.labels.max(1), strict=True):
                if 1 <= top < self._most_clusters:
                    number = self._numbers.setdefault(labels.tobytes(), len(self.makers))
                    if number == len(self.makers):
                        self.makers.append([])
                    self.makers[number].append(recipe)

    def _run(self, job: Job) -> _Outcome:
        space = self.spaces[job.space]
        recipes, stack, failure = [], [], None
        try:
            for parameters, labels in job.run(space):
                stack.append(labels[space.first_copies()])
                recipes.append(Recipe(job.family, job.space, parameters))
        except Exception as error:  # One algorithm's failure must not end the search.
            failure = Failure(job.family, job.space, f"{type(error).__name__}: {error}")
        stacked = np.array(stack, dtype=np.int32).reshape(len(stack), space.n_rows)
        return _Outcome(recipes, renumber(stacked, min_size=2), failure)

    def pool(self) -> Pool:
        labels = np.frombuffer(bytearray().join(self._numbers), np.int32).reshape(-1, len(self._sample.features))
        return Pool(
            dict(self.projections),
            dict(self.spaces),
            [tuple(makers) for makers in self.makers],
            labels,
            float(self._sample.is_discrete.mean()),
            tuple(self._failures),
            self._n_evaluated,
        )
