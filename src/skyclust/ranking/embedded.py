"""Judging in an embedded space, where clusters are many, touch, and show only in who is whose neighbour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means
from skyclust.columns.preparation import Sample
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.projection import unit_rows
from skyclust.geometry.space import Space
from skyclust.indices.agreement import noise_as_singletons
from skyclust.search.embedded import Neighbourhood, around_centres, neighbourhood
from skyclust.search.pool import Judgement, Pool


class Weights(NamedTuple):
    """Against the share of links that stay within a cluster."""

    chance: float
    """Of the share that would do so by chance. At 1, with no other term, the merit is Newman's modularity."""
    clearance: float


WEIGHTS = Weights(0.8, 0.1)
"""From `python -m training.embedded`."""
# Puts merits on the scale of the learned ones, by which the shortlist forms its belief.
_SCALE = 3.0
_VERDICT_ROWS, _VERDICT_COUNTS = 1000, (2, 3, 5, 9, 16, 30)
# Links between clusters, as a share of those in a single cloud of the same shape.
_FEWER_LINKS, _DOUBT = 0.8, 0.03


def _kept_links(near: Neighbourhood, labels: Ints) -> float:
    graph = near.graph
    return float(
        graph.weights @ (np.repeat(labels, np.diff(graph.starts)) == labels[graph.targets]) / graph.weights.sum()
    )


def traits(space: Space, labelings: Ints) -> Floats:
    """For each labeling: the share of links within clusters, that share by chance, and how far apart they lie."""
    near, found = neighbourhood(space), []
    for own in labelings[:, near.rows]:
        labels, points = noise_as_singletons(own[None])[0], near.smooth.points[own >= 0]
        shares = np.bincount(labels, near.graph.degrees) / near.graph.weights.sum()
        codes = np.unique(own[own >= 0], return_inverse=True)[1]
        distances = nearest(cluster_means(points, codes, codes.max() + 1), points, 2).distances
        clearance = (1 - ratio(distances[:, 0], distances[:, -1], 1.0)).sum() / len(own)
        found.append((_kept_links(near, labels), shares @ shares, clearance))
    return np.array(found)


def merit(found: Floats, weights: Weights = WEIGHTS) -> Floats:
    scores = found @ np.array([1.0, -weights.chance, weights.clearance])
    return 1 + _SCALE * (scores - scores.max())


def judged(pool: Pool) -> Pool:
    """For a pool with one space."""
    merits = merit(traits(pool.main.geometry, pool.labels))
    return replace(pool, judgement=Judgement(merits, np.ones(len(pool), dtype=bool)))


def links_against_twin(points: Floats, seed: int) -> float:
    """At the count of clusters where it is least. The twin is one Gaussian cloud with the same covariance."""
    space = Space(points)
    points = points[np.unique(space.first_copies())[:_VERDICT_ROWS]]
    centred, rng = points - points.mean(axis=0), generator(seed, "twin")
    twin = points.mean(axis=0) + rng.standard_normal((len(points),) * 2) @ centred / np.sqrt(len(points))
    counts = [count for count in _VERDICT_COUNTS if count <= max(2, len(points) // 12)]
    own, other = (
        np.array([1.01 - _kept_links(near, around_centres(near, count, seed)) for count in counts])
        for near in (neighbourhood(Space(points)), neighbourhood(Space(unit_rows(twin))))
    )
    return float((own / other).min())


def chance_of_clusters(sample: Sample, seed: int) -> float:
    return float(1 / (1 + np.exp((min(links_against_twin(sample.features, seed), 2.0) - _FEWER_LINKS) / _DOUBT)))
