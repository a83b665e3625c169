"""Algorithms by name: one run at given settings for the strategies that tune, and those that the user adds."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skyclust.algorithms.communities import spectral
from skyclust.algorithms.density import dbscan, hdbscan, optics_ordering, xi_clusters
from skyclust.algorithms.hierarchies import cut
from skyclust.algorithms.kmeans import kmeans, kmedoids, seed_rows
from skyclust.algorithms.linkage import linkage
from skyclust.algorithms.mixture import gaussian_mixtures
from skyclust.algorithms.modes import mean_shift
from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.errors import InputError, check_choice
from skyclust.base.hashing import generator
from skyclust.base.labels import renumber
from skyclust.base.threads import once
from skyclust.columns.labels import read_labels
from skyclust.columns.preparation import Searched
from skyclust.geometry.space import Space
from skyclust.search.families import FAMILIES, MOST_CLUSTERS, Plan
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Labelings

# A full covariance in more dimensions needs more rows than most clusters have.
_MIXTURE_DIMENSIONS = 16
_ordering = once(optics_ordering)


def _seeds(space: Space, seed: int, n_clusters: int) -> Ints:
    return seed_rows(space, n_clusters, generator(seed, f"kmeans {n_clusters}"))


@once
def _distances(space: Space) -> Floats:
    return space.distances(slice(None), slice(None))


def _kmeans(space: Space, seed: int, n_clusters: int, rounds: int = 300) -> Ints:
    return kmeans(space, space.points[_seeds(space, seed, n_clusters)], rounds)[0]


def _kmedoids(space: Space, seed: int, n_clusters: int, rounds: int = 100) -> Ints:
    return _distances(space)[kmedoids(_distances(space), _seeds(space, seed, n_clusters), rounds)].argmin(axis=0)


def _mixture(space: Space, seed: int, n_clusters: int, rounds: int = 25) -> Ints:
    initial = renumber(_kmeans(space, seed, n_clusters)[None])
    return gaussian_mixtures(space.components(_MIXTURE_DIMENSIONS), initial, "full", floor=1e-6, rounds=rounds)[0]


def _agglomerative(space: Space, seed: int, n_clusters: int, method: str = "ward", metric: str = "euclidean") -> Ints:
    return cut(linkage(space, method, metric), [n_clusters])[0]


def _spectral(space: Space, seed: int, n_clusters: int) -> Ints:
    return spectral(space.spectrum(10, 42 if n_clusters <= 42 else 202).vectors, n_clusters)


def _from_sklearn(name: str, space: Space, **settings: Any) -> Ints:
    from sklearn import cluster

    with warnings.catch_warnings(action="ignore"):
        return getattr(cluster, name)(**settings).fit_predict(space.points)


def _minibatch_kmeans(space: Space, seed: int, n_clusters: int, rounds: int = 100) -> Ints:
    return _from_sklearn("MiniBatchKMeans", space, n_clusters=n_clusters, max_iter=rounds, n_init=1, random_state=seed)


_ALGORITHMS: dict[str, Callable[..., Ints]] = {
    "kmeans": _kmeans,
    "kmedoids": _kmedoids,
    "mixture": _mixture,
    "agglomerative": _agglomerative,
    "spectral": _spectral,
    "minibatch_kmeans": _minibatch_kmeans,
    "birch": lambda space, seed, **settings: _from_sklearn("Birch", space, **settings),
    "affinity_propagation": lambda space, seed, damping: _from_sklearn(
        "AffinityPropagation", space, damping=damping, random_state=seed
    ),
    "dbscan": lambda space, seed, eps, min_samples: dbscan(space, eps, min_samples - 1),
    "hdbscan": lambda space, seed, min_cluster_size: hdbscan(space, min_cluster_size, min_cluster_size),
    "mean_shift": lambda space, seed, bandwidth: mean_shift(space, bandwidth),
    "optics": lambda space, seed, xi, min_samples: xi_clusters(_ordering(space, min_samples), xi),
}


@once
def _run(space: Space, family: str, settings: tuple[tuple[str, Any], ...], seed: int) -> Ints:
    return as_ints(_ALGORITHMS[family](space, seed, **dict(settings)))


def run_algorithm(space: Space, family: str, parameters: dict[str, Any], seed: int) -> Ints:
    """Repeats of a run are free."""
    return _run(space, family, tuple(sorted(parameters.items())), seed)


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
