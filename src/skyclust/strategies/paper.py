"""The published pipeline: four algorithms on the unscaled numbers, each tuned by a swarm on DBCV."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.hashing import generator
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.pool.builder import Job, PoolBuilder
from skyclust.pool.constraints import repair
from skyclust.strategies.catalogue import run_algorithm
from skyclust.strategies.request import Findings, Request
from skyclust.strategies.scalings import as_given
from skyclust.strategies.swarm import GENERATIONS, Swarm

SPACE = "unscaled"
MAX_ROWS = 50_000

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


def search(request: Request) -> Findings:
    builder = PoolBuilder(request.sample, request.on_progress)
    space = builder.add_space(SPACE, as_given(request.sample, unit_length=request.metric == "cosine"))

    def job(trial: Trial) -> Job:
        def run(_: Space) -> Iterator[tuple[dict[str, Any], Ints]]:
            yield trial.parameters, run_algorithm(space, trial.family, trial.parameters, request.seed)

        return Job(trial.family, SPACE, run)

    known: list[float] = []

    def evaluate(trials: list[Trial]) -> Floats:
        builder.run([job(trial) for trial in trials], share=1 / GENERATIONS)
        known.extend(score_labelings(space, builder.pool().labels[len(known) :], [INDICES["dbcv"]])["dbcv"])
        # Fewer than two clusters make no candidate. Such a trial has no DBCV, and ranks last.
        by_trial = {id(r.parameters): known[n] for n, makers in enumerate(builder.makers) for r in makers}
        return np.array([by_trial.get(id(trial.parameters), -np.inf) for trial in trials])

    run_swarms(request.seed, evaluate)
    builder.run(request.extra_jobs(SPACE))
    repair(builder, request.constraints)
    return Findings(builder.pool())
