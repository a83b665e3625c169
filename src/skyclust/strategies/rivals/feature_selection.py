"""autoClues's three ways to choose columns. Each returns their positions."""

import numpy as np

from skyclust.algorithms.kmeans import seeded_kmeans
from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.threads import once
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.strategies.catalogue import run_algorithm

_SETS_COMPARED = 4


def _largest(scores: Floats, count: int) -> Ints:
    return np.sort(np.argsort(-scores, kind="stable")[:count])


@once
def _spec_scores(space: Space) -> Floats:
    weights = np.exp(-np.minimum(space.distances(slice(None), slice(None)) ** 2 / space.n_columns, 200.0))
    inverse_roots = weights.sum(axis=1, keepdims=True) ** -0.5
    z = inverse_roots * space.points
    z = ratio(z, np.linalg.norm(z, axis=0))
    roughness = 1 - (z * inverse_roots * (weights @ (inverse_roots * z))).sum(axis=0)
    return ratio(roughness, 1 - (z * inverse_roots).sum(axis=0))


def by_spec(space: Space, count: int) -> Ints:
    return _largest(_spec_scores(space), count)


@once
def by_weighted_kmeans(space: Space, count: int, beta: int, seed: int) -> Ints:
    rng, k = generator(seed, f"weights {count} {beta}"), min(count, space.n_distinct())
    weights = rng.dirichlet(np.ones(space.n_columns))
    for _ in range(10):
        weighted = Space(space.points * (weights / weights.min()) ** beta)
        labels = seeded_kmeans(weighted, k, rng, 10)[0]
        deviations = np.abs(space.points - cluster_means(space.points, labels, k)[labels]).sum(axis=0)
        weights = (ratio(deviations, deviations.max()) + 1e-9) ** (-1 / (beta - 1))
        weights /= weights.sum()
    return _largest(weights, count)


@once
def _best_silhouette(space: Space, columns: tuple[int, ...], seed: int) -> float:
    part = Space(space.points[:, columns])
    counts = range(2, min(12, part.n_distinct()) + 1)
    labels = np.array([run_algorithm(part, "kmeans", {"n_clusters": k}, seed) for k in counts])
    return float(np.fmax.reduce(score_labelings(part, labels, [INDICES["silhouette"]])["silhouette"], initial=-1.0))


@once
def by_pearson(space: Space, threshold: float, seed: int) -> Ints:
    """Of the largest sets that greedy passes find with no correlation above the threshold, the best clustered."""
    standard = ratio(space.centred(), np.linalg.norm(space.centred(), axis=0))
    rng, sets = generator(seed, "pearson"), set()
    for _ in range(2 * _SETS_COMPARED):
        kept: list[int] = []
        for column in rng.permutation(space.n_columns).tolist():
            if np.abs(standard[:, column] @ standard[:, kept]).max(initial=0.0) <= threshold:
                kept.append(column)
        sets.add(tuple(sorted(kept)))
    largest = sorted(own for own in sets if len(own) == max(map(len, sets)))[:_SETS_COMPARED]
    return np.array(max(largest, key=lambda own: _best_silhouette(space, own, seed) if len(largest) > 1 else 0.0))
