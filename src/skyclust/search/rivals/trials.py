"""What the rivals share: a record of evaluations that becomes a pool, and Optuna as their optimiser."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import check_whole_number, import_extra
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.search.catalogue import run_algorithm
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Job, PoolBuilder
from skyclust.search.spaces import SpaceKind, as_given, common_scale, standardised

Settings = dict[str, Any]
_WORST = -1e30


def quality(space: Space, labels: Ints, names: Sequence[str], noise: str = "cluster") -> list[float]:
    """Index values turned so that larger is better. The rivals count noise as one more cluster."""
    scores = score_labelings(space, labels[None], [INDICES[name] for name in names], noise)
    return [float(scores[name][0]) * INDICES[name].direction for name in names]


class Trials:
    """A rival's runs, on the columns as given or standardised. Under the cosine metric, rows have unit length."""

    def __init__(self, builder: PoolBuilder, options: SearchOptions, standardise: bool = False) -> None:
        self.builder, self.seed, sample = builder, options.seed, builder.sample
        self.budget = check_whole_number("evaluations", options.strategy_options.get("evaluations", 100), 1)
        if not standardise:
            main = builder.add_space(SpaceKind.UNSCALED, as_given(sample, options.is_cosine))
        elif options.is_cosine:
            main = builder.add_space(SpaceKind.COSINE, common_scale(sample, unit_length=True))
        else:
            main = builder.add_space(SpaceKind.STANDARDISED, standardised(sample))
        self.name, self.space = main.name, main.geometry
        builder.relevance = self._relevance = dict[int, float]()

    def labels(self, family: str, settings: Settings, space: Space | None = None) -> Ints:
        """A run that fails, as with more clusters than rows, gives one cluster."""
        space = space or self.space
        if settings.get("n_clusters", 1) <= space.n_distinct():
            try:
                return run_algorithm(space, family, settings, self.seed)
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
        self.builder.on_progress(1 / self.budget)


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
