"""The published pipeline: four algorithms on the unscaled numbers, each tuned by a swarm on DBCV."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.hashing import generator
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.search.catalogue import run_algorithm
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Job, PoolBuilder
from skyclust.search.spaces import SpaceKind, as_given

# The paper's 30 evaluations for each algorithm.
PARTICLES, GENERATIONS = 10, 3


def sobol_points(first: int, count: int, n_dimensions: int) -> Floats:
    from scipy.stats.qmc import Sobol

    return Sobol(n_dimensions, scramble=False).fast_forward(first).random(count)


class Swarm:
    """A particle swarm with the habits of Optunity 1.1.1. Ask for `inside()` positions, then `tell` their scores."""

    def __init__(self, lower: Floats, upper: Floats, rng: np.random.Generator) -> None:
        self._lower, self._upper, self._rng = lower, upper, rng
        self._top_speed = 0.7 / GENERATIONS * (upper - lower)
        self._positions = lower + (upper - lower) * sobol_points(int(rng.integers(100, 2001)), PARTICLES, len(lower))
        self._velocities = rng.uniform(-self._top_speed, self._top_speed, self._positions.shape)
        self._best, self._best_score = self._positions[0], -np.inf

    def inside(self) -> Floats:
        """The positions to evaluate. A particle outside the open box loses its turn."""
        return self._positions[((self._positions > self._lower) & (self._positions < self._upper)).all(axis=1)]

    def tell(self, scores: Floats) -> None:
        for position, score in zip(self.inside(), scores, strict=True):
            if score > self._best_score:
                self._best, self._best_score = position, score
        # Optunity's personal best is an alias of the position, so only the swarm's best attracts.
        pull = self._rng.uniform(0, 2, self._positions.shape) * (self._best - self._positions)
        self._velocities = np.clip(self._velocities + pull, -self._top_speed, self._top_speed)
        self._positions = self._positions + self._velocities


def sample_size(n_columns: int) -> int:
    """Its algorithms and indices visit all pairs of rows, and each pair costs in proportion to the columns."""
    return min(50_000, max(6000, 150_000 // n_columns))


# A range of whole numbers is truncated, so its upper bound is never reached.
RANGES: dict[str, dict[str, tuple[float, float]]] = {
    "kmeans": {"n_clusters": (2, 30)},
    "hdbscan": {"min_cluster_size": (2, 30)},
    "mean_shift": {"bandwidth": (0.1, 50.0)},
    "optics": {"xi": (0.025, 0.5), "min_samples": (3, 20)},
}


class Trial(NamedTuple):
    family: str
    parameters: dict[str, Any]


def _trial(family: str, position: Floats) -> Trial:
    ranges = zip(RANGES[family].items(), position, strict=True)
    return Trial(family, {name: type(lower)(value) for (name, (lower, _)), value in ranges})


def run_swarms(seed: int, evaluate: Callable[[list[Trial]], Floats]) -> None:
    """Move the four swarms in step, so that each generation is scored as one batch."""
    swarms = {}
    for family, ranges in RANGES.items():
        lower, upper = np.array(list(ranges.values()), dtype=float).T
        swarms[family] = Swarm(lower, upper, generator(seed, family))
    for _ in range(GENERATIONS):
        trials = [_trial(family, position) for family, swarm in swarms.items() for position in swarm.inside()]
        scores = evaluate(trials)
        for family, swarm in swarms.items():
            swarm.tell(scores[[trial.family == family for trial in trials]])


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    space = builder.add_space(SpaceKind.UNSCALED, as_given(builder.sample, unit_length=options.is_cosine))

    def job(trial: Trial) -> Job:
        def run(points: Space) -> Iterator[tuple[dict[str, Any], Ints]]:
            yield trial.parameters, run_algorithm(points, trial.family, trial.parameters, options.seed)

        return Job(trial.family, space.name, run)

    known: list[float] = []

    def evaluate(trials: list[Trial]) -> Floats:
        builder.run([job(trial) for trial in trials], share=1 / GENERATIONS)
        known.extend(score_labelings(space.geometry, builder.pool().labels[len(known) :], [INDICES["dbcv"]])["dbcv"])
        # Fewer than two clusters make no candidate. Such a trial has no DBCV, and ranks last.
        by_trial = {id(r.parameters): known[n] for n, makers in enumerate(builder.makers) for r in makers}
        return np.array([by_trial.get(id(trial.parameters), -np.inf) for trial in trials])

    run_swarms(options.seed, evaluate)
