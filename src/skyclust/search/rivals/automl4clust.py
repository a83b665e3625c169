"""AutoML4Clust (Tschechlov, Fritz and Schwarz, 2021): four algorithms and k, tuned for one index."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np

from skyclust.base.errors import check_choice
from skyclust.search.options import SearchOptions
from skyclust.search.pool import PoolBuilder
from skyclust.search.rivals.trials import Optimiser, Trials, quality

FAMILIES = ("kmeans", "minibatch_kmeans", "kmedoids", "mixture")
_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin")
_OPTIMISERS = ("bayes", "random", "hyperband", "bohb")
_FULL_ROUNDS = 10
_RUNGS = (1, 3, 9)
_BRACKETS = ((9, 0), (5, 1), (3, 2))
"""How many configurations start, and on which rung."""

Evaluate = Callable[[Any, int], float]


def _one_by_one(optimiser: Optimiser, evaluate: Evaluate) -> Iterator[None]:
    while True:
        trial = optimiser.ask()
        optimiser.tell(trial, evaluate(trial, _FULL_ROUNDS))
        yield


def successive_halving(optimiser: Optimiser, evaluate: Evaluate) -> Iterator[None]:
    """Hyperband's brackets: the best third of each rung goes on with three times the iterations."""
    for count, first_rung in cycle(_BRACKETS):
        survivors = [optimiser.ask() for _ in range(count)]
        for rounds in _RUNGS[first_rung:]:
            scores = []
            for trial in survivors:
                scores.append(evaluate(trial, rounds))
                yield
            order = np.argsort(np.negative(scores), kind="stable")
            kept = 0 if rounds == _RUNGS[-1] else max(1, len(order) // 3)
            for place in order[kept:]:
                optimiser.tell(survivors[place], scores[place])
            survivors = [survivors[place] for place in order[:kept]]


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    index, kind = (
        str(options.strategy_options.get("index", "silhouette")),
        options.strategy_options.get("optimiser", "bayes"),
    )
    check_choice("index for automl4clust", index, _INDICES)
    check_choice("optimiser", kind, _OPTIMISERS)
    trials = Trials(builder, options)

    def evaluate(trial: Any, rounds: int) -> float:
        family = trial.suggest_categorical("family", FAMILIES)
        settings = {"n_clusters": trial.suggest_int("k", 2, max(3, trials.space.n_rows // 10)), "rounds": rounds}
        labels = trials.labels(family, settings)
        (score,) = quality(trials.space, labels, [index])
        trials.record(family, settings, labels, score)
        trials.step()
        return score

    optimiser = Optimiser(options.seed, kind in ("random", "hyperband"))
    steps = (successive_halving if kind in ("hyperband", "bohb") else _one_by_one)(optimiser, evaluate)
    list(islice(steps, trials.budget))
