"""One run of an algorithm at given settings, for the strategies that tune settings."""

import warnings
from collections.abc import Callable
from typing import Any

from skyclust.algorithms.communities import spectral
from skyclust.algorithms.density import dbscan, hdbscan
from skyclust.algorithms.hierarchies import cut
from skyclust.algorithms.kmeans import kmeans, kmedoids, seed_rows
from skyclust.algorithms.linkage import linkage
from skyclust.algorithms.mixture import gaussian_mixtures
from skyclust.algorithms.modes import mean_shift
from skyclust.algorithms.optics import optics_ordering, xi_clusters
from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.hashing import generator
from skyclust.base.labels import renumber
from skyclust.base.threads import once
from skyclust.geometry.space import Space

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
