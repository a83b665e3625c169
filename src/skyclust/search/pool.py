"""The distinct clusterings that a search found, and how jobs add to them."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from skyclust.algorithms.hierarchies import attach_noise
from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.labels import renumber
from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import Sample
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.search.options import Constraints
from skyclust.search.spaces import SearchSpace, SpaceKind

_NARROW_KINDS = (SpaceKind.COLUMNS, SpaceKind.DIRECTIONS, SpaceKind.CONTINUOUS)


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
    telling: Bools
    """False if it only restates categories, sets a few outliers against the rest, or calls a clear group noise."""


@dataclass(frozen=True)
class Pool:
    """Labels are on the searched rows, in content order and standard form. The first space is the main one."""

    spaces: Mapping[str, SearchSpace]
    makers: Sequence[Sequence[Recipe]]
    """For each candidate, every recipe that led to it."""
    labels: Ints
    discrete_share: float
    """The share of the table's features that take only a few values."""
    failures: Sequence[Failure] = ()
    n_evaluated: int = 0
    """Runs of an algorithm, before duplicates were dropped."""
    judgement: Judgement | None = None
    ranker_version: str | None = None
    relevance: Floats | None = None
    """A rival strategy's own score for each candidate; larger is better."""

    def __len__(self) -> int:
        return len(self.makers)

    @cached_property
    def recipes(self) -> list[Recipe]:
        return [makers[0] for makers in self.makers]

    @property
    def main(self) -> SearchSpace:
        return next(iter(self.spaces.values()))

    def kind_of(self, recipe: Recipe) -> SpaceKind:
        return self.spaces[recipe.space].kind

    def of_kind(self, *kinds: SpaceKind) -> list[SearchSpace]:
        return [space for space in self.spaces.values() if space.kind in kinds]

    @property
    def measures(self) -> SearchSpace:
        """The main space, or its like without categories and other discrete columns."""
        return [*self.of_kind(SpaceKind.CONTINUOUS), self.main][0]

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
        narrow = [recipe for recipe in makers if self.kind_of(recipe) in _NARROW_KINDS]
        return min(narrow or makers[:1], key=lambda recipe: self.kind_of(recipe) != SpaceKind.COLUMNS)


Labelings = Iterable[tuple[dict[str, Any], Ints]]
"""What a family yields: the parameters and the labels of each run."""


@dataclass(frozen=True)
class Job:
    family: str
    space: str
    run: Callable[[Space], Labelings]
    most_clusters: float = np.inf
    """Runs with more are dropped."""


@dataclass(frozen=True)
class _Outcome:
    recipes: list[Recipe]
    labels: Ints
    failure: Failure | None


class PoolBuilder:
    """What a strategy fills."""

    def __init__(self, sample: Sample, on_progress: Callable[[float], None] = lambda share: None) -> None:
        self.sample, self.on_progress = sample, on_progress
        self.spaces: dict[str, SearchSpace] = {}
        self.makers: list[list[Recipe]] = []
        self.relevance: dict[int, float] | None = None
        self.deadline: float | None = None
        """On the clock of `time.perf_counter`. After it, no job of a run starts but the first."""
        self._numbers: dict[bytes, int] = {}
        self._failures: list[Failure] = []
        self._n_evaluated = 0

    def adopt(self, pool: Pool) -> None:
        """Start from the spaces and candidates of an earlier search of the same rows."""
        self.spaces, self.makers = dict(pool.spaces), [list(makers) for makers in pool.makers]
        self._numbers = {labels.tobytes(): number for number, labels in enumerate(pool.labels)}
        self._failures, self._n_evaluated = list(pool.failures), pool.n_evaluated

    def add_space(self, kind: SpaceKind, projection: Projection) -> SearchSpace:
        number = 1 + sum(space.kind == kind for space in self.spaces.values())
        name = f"{kind} {number}" if kind.is_view or kind == SpaceKind.PIPELINE else str(kind)
        self.spaces[name] = SearchSpace(kind, name, projection, Space(projection.apply(self.sample.features)))
        return self.spaces[name]

    def run(self, jobs: Sequence[Job], share: float = 0.0) -> None:
        """Run jobs side by side, as `share` of the progress. Results join the pool in the jobs' order."""

        def run_one(job: Job) -> _Outcome | None:
            is_late = self.deadline is not None and time.perf_counter() > self.deadline and job is not jobs[0]
            outcome = None if is_late else self._run(job)
            self.on_progress(share / len(jobs))
            return outcome

        for job, outcome in zip(jobs, parallel_map(run_one, jobs), strict=True):
            if outcome is None:
                continue
            self._n_evaluated += len(outcome.recipes)
            self._failures += [outcome.failure] if outcome.failure else []
            for recipe, labels, top in zip(outcome.recipes, outcome.labels, outcome.labels.max(1), strict=True):
                if 1 <= top < job.most_clusters:
                    number = self._numbers.setdefault(labels.tobytes(), len(self.makers))
                    if number == len(self.makers):
                        self.makers.append([])
                    self.makers[number].append(recipe)

    def _run(self, job: Job) -> _Outcome:
        space = self.spaces[job.space].geometry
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
        labels = np.frombuffer(bytearray().join(self._numbers), np.int32).reshape(-1, len(self.sample.features))
        scores = self.relevance
        return Pool(
            dict(self.spaces),
            [tuple(makers) for makers in self.makers],
            labels,
            float(self.sample.is_discrete.mean()),
            tuple(self._failures),
            self._n_evaluated,
            relevance=None if scores is None else np.array([scores.get(n, np.nan) for n in range(len(labels))]),
        )


def repaired_pool(builder: PoolBuilder, constraints: Constraints) -> Pool:
    """For each candidate with clusters too small or forbidden noise, add one with those rows rehomed."""
    pool, builder.deadline = builder.pool(), None

    def repaired(recipe: Recipe, labels: Ints, space: Space) -> Labelings:
        kept = renumber(labels[None], constraints.min_cluster_size)[0]
        leave_as_noise = constraints.allow_noise and labels.min() < 0
        yield recipe.parameters | {"repaired": True}, kept if leave_as_noise else attach_noise(space, kept)

    broken = np.flatnonzero(~replace(constraints, n_clusters=None).allows(pool.labels))
    pairs = [(pool.recipes[candidate], pool.labels[candidate]) for candidate in broken]
    builder.run([Job(recipe.family, recipe.space, partial(repaired, recipe, labels)) for recipe, labels in pairs])
    return builder.pool() if len(broken) else pool
