"""What the rivals share: a record of evaluations that becomes a pool, and Optuna as their optimiser."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import check_whole_number, import_extra
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.search.catalogue import run_algorithm
from skyclust.search.constraints import repair
from skyclust.search.pool import Job, PoolBuilder
from skyclust.search.request import Findings, Request

Settings = dict[str, Any]
_WORST = -1e30


def quality(space: Space, labels: Ints, names: Sequence[str], noise: str = "cluster") -> list[float]:
    """Index values turned so that larger is better. The rivals count noise as one more cluster."""
    scores = score_labelings(space, labels[None], [INDICES[name] for name in names], noise)
    return [float(scores[name][0]) * INDICES[name].direction for name in names]


class Trials:
    def __init__(self, request: Request, name: str, projection: Projection) -> None:
        self.request, self.builder = request, PoolBuilder(request.sample, request.on_progress)
        self.budget = check_whole_number("evaluations", request.options.get("evaluations", 100), 1)
        self.name, self.space = name, self.builder.add_space(name, projection)
        self._relevance: dict[int, float] = {}

    def labels(self, family: str, settings: Settings, space: Space | None = None) -> Ints:
        """A run that fails, as with more clusters than rows, gives one cluster."""
        space = space or self.space
        if settings.get("n_clusters", 1) <= space.n_distinct():
            try:
                return run_algorithm(space, family, settings, self.request.seed)
            except (ValueError, np.linalg.LinAlgError):
                pass
        return np.zeros(space.n_rows, np.int32)

    def record(self, family: str, settings: Settings, labels: Ints, relevance: float, space: str | None = None) -> None:
        own = dict(settings)
        self.builder.run([Job(family, space or self.name, lambda _: [(own, labels)])])
        for number, makers in enumerate(self.builder.makers):
            if makers[-1].parameters is own:
                self._relevance[number] = np.fmax(self._relevance.get(number, np.nan), relevance)

    def step(self) -> None:
        self.request.on_progress(1 / self.budget)

    def findings(self) -> Findings:
        self.builder.run(self.request.extra_jobs(self.name))
        repair(self.builder, self.request.constraints)
        pool = self.builder.pool()
        return Findings(replace(pool, relevance=np.array([self._relevance.get(n, np.nan) for n in range(len(pool))])))


class Optimiser:
    """Ask for a trial, then tell its score. Larger is better, and NaN is the worst."""

    def __init__(self, seed: int, is_random: bool = False) -> None:
        optuna = import_extra("optuna", "rivals")
        sampler = optuna.samplers.RandomSampler(seed) if is_random else optuna.samplers.TPESampler(seed=seed)
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(sampler=sampler, direction="maximize")
        optuna.logging.set_verbosity(verbosity)

    def ask(self, fixed: Settings | None = None) -> Any:
        if fixed is not None:
            self._study.enqueue_trial(fixed)
        return self._study.ask()

    def tell(self, trial: Any, score: float) -> None:
        self._study.tell(trial, float(np.nan_to_num(score, nan=_WORST, posinf=-_WORST, neginf=_WORST)))
