"""Judging in an embedded space, where clusters are many, touch, and show only in who is whose neighbour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means
from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import MIN_ROWS, Prepared
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space
from skyclust.indices.agreement import noise_as_singletons
from skyclust.search.embedded import Neighbourhood, around_centres, neighbourhood
from skyclust.search.pool import Judgement, Pool


class Weights(NamedTuple):
    """Against the share of links that stay within a cluster."""

    chance: float
    """Of the share that would do so by chance. At 1, with no other term, the merit is Newman's modularity."""
    clearance: float
    """Of how much nearer rows are to their own centre than to the next."""
    islands: float
    """Of having next to no link between clusters. Modularity alone would cut a large island for being large."""


WEIGHTS = Weights(0.8, 0.4, 0.15)
"""From `python -m training.embedded`."""
# Puts merits on the scale of the learned ones, by which the shortlist forms its belief.
_SCALE = 6.0
# Of all links. With more between them, clusters are no islands.
_STRAY_LINKS = 0.005
_VERDICT_ROWS, _VERDICT_COUNTS = 1000, (2, 3, 5, 9, 16, 30)
# Links between clusters, as a share of those in the twin.
_FEWER_LINKS, _DOUBT = 0.8, 0.03


def _kept_links(near: Neighbourhood, labels: Ints) -> float:
    graph = near.graph
    return float(
        graph.weights @ (np.repeat(labels, np.diff(graph.starts)) == labels[graph.targets]) / graph.weights.sum()
    )


def traits(space: Space, labelings: Ints) -> Floats:
    """For each labeling: the share of links within clusters, and the three terms that `Weights` sets against it."""
    near, found = neighbourhood(space), []
    for own in labelings[:, near.rows]:
        labels, points = noise_as_singletons(own[None])[0], near.smooth.points[own >= 0]
        shares = np.bincount(labels, near.graph.degrees) / near.graph.weights.sum()
        codes = np.unique(own[own >= 0], return_inverse=True)[1]
        distances = nearest(cluster_means(points, codes, codes.max() + 1), points, 2).distances
        clearance = (1 - ratio(distances[:, 0], distances[:, -1], 1.0)).sum() / len(own)
        kept = _kept_links(near, labels)
        found.append((kept, shares @ shares, clearance, np.exp((kept - 1) / _STRAY_LINKS)))
    return np.array(found)


def merit(found: Floats, weights: Weights = WEIGHTS) -> Floats:
    scores = found @ np.array([1.0, -weights.chance, weights.clearance, weights.islands])
    return 1 + _SCALE * (scores - scores.max())


def judged(pool: Pool) -> Pool:
    """For a pool with one space."""
    merits = merit(traits(pool.main.geometry, pool.labels))
    return replace(pool, judgement=Judgement(merits, np.ones(len(pool), dtype=bool)))


def links_against_twin(side: Prepared, seed: int) -> float:
    """The links between clusters as a share of those in the side's twin, at the count of clusters where it is least."""
    column, points = side.encoder.embedded, side.sample.features
    assert column is not None
    kept = np.unique(Space(points).first_copies()[~side.sample.is_blank[:, 0]])
    rows = np.searchsorted(side.probe.input_rows, side.rows[kept])
    twin = column.twin(side.encoder.schema.reader(side.probe), rows, points[kept], generator(seed, "twin"))
    if (n_rows := min(len(twin), _VERDICT_ROWS)) < MIN_ROWS:
        return 1.0
    counts = [count for count in _VERDICT_COUNTS if count <= max(2, n_rows // 12)]

    def links(own: Floats) -> Floats:
        near = neighbourhood(Space(own[:n_rows]))
        return np.array([1.02 - _kept_links(near, around_centres(near, count, seed)) for count in counts])

    return float(np.divide(*parallel_map(links, [points[kept], twin])).min())


def chance_of_clusters(side: Prepared, seed: int) -> float:
    return float(expit((_FEWER_LINKS - links_against_twin(side, seed)) / _DOUBT))
