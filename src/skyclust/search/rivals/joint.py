"""Optimising a whole set of clusterings at once (Schlake, Pernklau and Beecks, 2025), at a fixed size."""

from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import check_whole_number
from skyclust.indices.agreement import adjusted_rand
from skyclust.search.options import SearchOptions
from skyclust.search.pool import PoolBuilder
from skyclust.search.rivals.trials import Optimiser, Settings, Trials, quality


def interestingness(qualities: Floats, labels: Ints) -> float:
    """Mean quality, less the mean of the matrix of ARIs with a zero diagonal."""
    similarity = adjusted_rand(labels, labels, noise_apart=False)
    return float(qualities.mean() - (similarity.sum() - np.trace(similarity)) / len(labels) ** 2)


def _slot(trial: Any, slot: int) -> tuple[str, Settings]:
    family = trial.suggest_categorical(f"family {slot}", ("kmeans", "hdbscan", "mean_shift"))
    if family == "mean_shift":
        return family, {"bandwidth": float(f"{trial.suggest_float(f'bandwidth {slot}', 0.1, 10, log=True):.2g}")}
    name = "n_clusters" if family == "kmeans" else "min_cluster_size"
    return family, {name: trial.suggest_int(f"{name} {slot}", 2, 29)}


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    size = check_whole_number("size", options.strategy_options.get("size", 5), 1)
    trials, optimiser = Trials(builder, options, standardise=True), Optimiser(options.seed)
    known: dict[bytes, float] = {}
    sets = []
    for _ in range(trials.budget):
        trial = optimiser.ask()
        members = [_slot(trial, slot) for slot in range(size)]
        labels = np.array([trials.labels(*member) for member in members])
        for member, own in zip(members, labels, strict=True):
            if own.tobytes() not in known:
                scores = quality(trials.space, own, ["silhouette", "dbcv"], "penalise")
                known[own.tobytes()] = float(np.nan_to_num(np.mean(scores), nan=-1.0))
                trials.record(*member, own, np.nan)
        sets.append((interestingness(np.array([known[own.tobytes()] for own in labels]), labels), members))
        optimiser.tell(trial, sets[-1][0])
        trials.step()
    for member in max(sets, key=lambda scored: scored[0])[1]:
        own = trials.labels(*member)
        trials.record(*member, own, known[own.tobytes()])
