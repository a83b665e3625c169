"""ML2DAC (Treder-Tschechlov et al., 2023): meta-learning picks the index, warm starts and algorithms."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import check_whole_number
from skyclust.geometry.space import Space
from skyclust.search.options import SearchOptions
from skyclust.search.pool import PoolBuilder
from skyclust.search.rivals.meta_features import ml2dac_features, stored_tables
from skyclust.search.rivals.trials import Optimiser, Settings, Trials, quality

INDICES = ("calinski_harabasz", "davies_bouldin", "silhouette", "dbcv", "dunn", "coggins_jain", "cop")
REUSED_FAMILIES = ("kmeans", "minibatch_kmeans", "mixture", "agglomerative", "birch", "dbscan")
FAMILIES = (*REUSED_FAMILIES, "spectral", "mean_shift", "affinity_propagation")
MOST_WARM_STARTS = 25


def _settings(trial: Any, family: str, space: Space) -> Settings:
    if family == "dbscan":
        return {"eps": trial.suggest_float("eps", 0.1, 1.0), "min_samples": trial.suggest_int("min_samples", 2, 200)}
    if family == "mean_shift":
        neighbours = int(round(trial.suggest_float("quantile", 0.0, 1.0), 1) * space.n_rows) or 5
        return {"bandwidth": float(space.core_distances(neighbours).mean()) or 1.0}
    if family == "affinity_propagation":
        return {"damping": round(trial.suggest_float("damping", 0.5, 0.94), 1)}
    return {"n_clusters": trial.suggest_int("n_clusters", 2, 200)}


def optimise(
    trials: Trials,
    families: Sequence[str],
    warm_starts: Sequence[Settings],
    objective: Callable[[Settings, Ints], float],
) -> None:
    """`objective` takes a configuration, with its family, and its labels."""
    optimiser = Optimiser(trials.seed)
    for number in range(trials.budget):
        trial = optimiser.ask(warm_starts[number] if number < len(warm_starts) else None)
        family = trial.suggest_categorical("family", families)
        settings = _settings(trial, family, trials.space)
        labels = trials.labels(family, settings)
        score = objective(trial.params, labels)
        trials.record(family, settings, labels, score)
        trials.step()
        optimiser.tell(trial, score)


def advice(features: Floats, seed: int) -> tuple[str, list[Settings]]:
    """The predicted index, and the best configurations of the nearest stored table."""
    from sklearn.ensemble import RandomForestClassifier

    stored = stored_tables("ml2dac")
    known = np.array([table["features"] for table in stored])
    forest = RandomForestClassifier(random_state=seed).fit(known, [table["index"] for table in stored])
    nearest = stored[int(np.linalg.norm(known - features, axis=1).argmin())]
    return str(forest.predict(features[None])[0]), nearest["configurations"]


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    trials = Trials(builder, options, standardise=True)
    index, configurations = advice(ml2dac_features(builder.sample.features), options.seed)
    warm_starts = configurations[
        : check_whole_number("warm_starts", options.strategy_options.get("warm_starts", 25), 1)
    ]
    families = sorted({configuration["family"] for configuration in warm_starts})
    optimise(trials, families, warm_starts, lambda _, labels: index_value(trials.space, labels, index))


def index_value(space: Space, labels: Ints, index: str) -> float:
    """DBCV has its own treatment of noise."""
    return quality(space, labels, [index], "penalise" if index == "dbcv" else "cluster")[0]
