"""Candidates that the user adds: more families, scikit-learn clusterers, or finished labels."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_choice
from skyclust.columns.given_labels import read_labels
from skyclust.geometry.space import Space
from skyclust.search.catalogue import run_algorithm
from skyclust.search.families import FAMILIES, MOST_CLUSTERS, Plan
from skyclust.search.pool import Job, Labelings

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


def added_jobs(
    algorithms: Algorithms, labelings: GivenLabels, rows: Ints, n_input_rows: int, seed: int
) -> Callable[[str], list[Job]]:
    """Check the additions now, and return their jobs for any space. `rows` are the searched rows."""
    runs: list[tuple[str, Callable[[Space], Labelings]]] = []
    is_one = isinstance(algorithms, str) or hasattr(algorithms, "fit_predict")
    for algorithm in [algorithms] if is_one else algorithms or ():
        if hasattr(algorithm, "fit_predict") and hasattr(algorithm, "get_params") and not isinstance(algorithm, type):
            runs.append((type(algorithm).__name__, partial(_fit_clusterer, algorithm, seed)))
        elif isinstance(algorithm, str) and algorithm in _BORROWED:
            runs.append((algorithm, partial(_borrowed, algorithm, seed)))
        else:
            check_choice("algorithm (give a scikit-learn clusterer, or a name)", algorithm, [*FAMILIES, *_BORROWED])
            runs.append((str(algorithm), partial(FAMILIES[str(algorithm)], plan=Plan(_COUNTS, MOST_CLUSTERS, seed))))
    if labelings is not None and not isinstance(labelings, Mapping):
        listed = list(labelings)
        listed = [listed] if listed and np.ndim(listed[0]) == 0 else listed  # type: ignore[list-item]
        labelings = {f"given labels {number}": labels for number, labels in enumerate(listed, 1)}
    for name, given in (labelings or {}).items():
        labels = read_labels(given)
        if len(labels) != n_input_rows:
            raise InputError(f"The labeling {name!r} has {len(labels):,} labels for {n_input_rows:,} rows.")
        runs.append(
            (str(name), partial(_as_found, np.unique(labels[rows], return_inverse=True)[1] - (labels[rows].min() < 0)))
        )
    return lambda space: [Job(family, space, run) for family, run in runs]
