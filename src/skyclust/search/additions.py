"""Candidates that the user adds: more families, scikit-learn clusterers, or finished labels."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_choice
from skyclust.columns.labels import read_labels
from skyclust.columns.preparation import Searched
from skyclust.geometry.space import Space
from skyclust.search.catalogue import run_algorithm
from skyclust.search.families import FAMILIES, MOST_CLUSTERS, Plan
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Labelings

Algorithms = Iterable[Any] | None
GivenLabels = Mapping[str, ArrayLike] | Iterable[ArrayLike] | None
_COUNTS = (*range(2, 11), 12, 15, 20)
_BORROWED: dict[str, list[dict[str, Any]]] = {
    "minibatch_kmeans": [{"n_clusters": count} for count in _COUNTS],
    "birch": [{"n_clusters": count} for count in _COUNTS],
    "affinity_propagation": [{"damping": 0.9}],
}


def _borrowed(family: str, seed: int, space: Space) -> Labelings:
    return ((parameters, run_algorithm(space, family, parameters, seed)) for parameters in _BORROWED[family])


def _fit_clusterer(clusterer: Any, seed: int, space: Space) -> Labelings:
    from sklearn.base import clone

    fresh = clone(clusterer)
    if fresh.get_params().get("random_state", 0) is None:
        fresh.set_params(random_state=seed)
    given = clusterer.get_params(deep=False)
    settings = {name: value for name, value in given.items() if name in ("n_clusters", "n_components", "eps")}
    yield {name: str(value) for name, value in settings.items()}, read_labels(fresh.fit_predict(space.points.copy()))


def _as_found(labels: Ints, _: Space) -> Labelings:
    yield {}, labels


def _family(algorithm: Any, seed: int) -> tuple[str, Callable[[Space], Labelings]]:
    if hasattr(algorithm, "fit_predict") and hasattr(algorithm, "get_params") and not isinstance(algorithm, type):
        return type(algorithm).__name__, partial(_fit_clusterer, algorithm, seed)
    check_choice("algorithm (give a scikit-learn clusterer, or a name)", algorithm, [*FAMILIES, *_BORROWED])
    if algorithm in _BORROWED:
        return algorithm, partial(_borrowed, algorithm, seed)
    return algorithm, partial(FAMILIES[algorithm], plan=Plan(_COUNTS, MOST_CLUSTERS, seed))


def check_algorithms(algorithms: Any) -> tuple[Any, ...]:
    is_one = isinstance(algorithms, str) or hasattr(algorithms, "fit_predict")
    listed = (algorithms,) if is_one else tuple(algorithms or ())
    for algorithm in listed:
        _family(algorithm, 0)
    return listed


def check_labelings(labelings: GivenLabels) -> dict[str, Ints]:
    if not isinstance(labelings, Mapping):
        listed: list[Any] = [] if labelings is None else list(labelings)
        listed = [listed] if listed and np.ndim(listed[0]) == 0 else listed
        labelings = {f"given labels {number}": labels for number, labels in enumerate(listed, 1)}
    return {str(name): read_labels(given) for name, given in labelings.items()}


def added_families(options: SearchOptions, searched: Searched) -> list[tuple[str, Callable[[Space], Labelings]]]:
    runs = [_family(algorithm, options.seed) for algorithm in options.algorithms]
    for name, labels in options.labelings.items():
        if len(labels) != len(searched.positions):
            raise InputError(f"The labeling {name!r} has {len(labels):,} labels for {len(searched.positions):,} rows.")
        own = labels[searched.rows]
        runs.append((name, partial(_as_found, np.unique(own, return_inverse=True)[1] - (own.min() < 0))))
    return runs
