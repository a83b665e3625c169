"""Judging in an embedded space, where clusters are many, touch, and show only in who is whose neighbour."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means
from skyclust.base.threads import parallel_map
from skyclust.columns.kinds.text import Text
from skyclust.columns.preparation import Prepared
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


WEIGHTS = Weights(0.8, 0.6, 0.3)
"""From `python -m training.embedded`."""
# Puts merits on the scale of the learned ones, by which the shortlist forms its belief.
_SCALE = 6.0
# Of all links. With more between them, clusters are no islands.
_STRAY_LINKS = 0.005
_VERDICT_ROWS, _VERDICT_COUNTS, _ROWS_PER_CLUSTER = 1000, (2, 3, 5, 9, 16, 30), 12
# Links between clusters, as a share of those in the twin.
_FEWER_LINKS, _DOUBT = 0.8, 0.03
_MORE_MODULARITY, _MODULARITY_NOISE, _DOUBT_OF_MODULARITY = 0.03, 0.4, 0.012


def _links_within(near: Neighbourhood, labels: Ints) -> tuple[float, float]:
    """The share of links that stay within a cluster, and the share that would by chance."""
    graph, total = near.graph, near.graph.weights.sum()
    is_kept = np.repeat(labels, np.diff(graph.starts)) == labels[graph.targets]
    shares = np.bincount(labels, graph.degrees) / total
    return float(graph.weights @ is_kept / total), float(shares @ shares)


def traits(space: Space, labelings: Ints) -> Floats:
    """For each labeling: the share of links within clusters, and the three terms that `Weights` sets against it."""
    near, found = neighbourhood(space), []
    for own in labelings[:, near.rows]:
        labels, points = noise_as_singletons(own[None])[0], near.smooth.points[own >= 0]
        codes = np.unique(own[own >= 0], return_inverse=True)[1]
        distances = nearest(cluster_means(points, codes, int(codes.max()) + 1), points, 2).distances
        clearance = (1 - ratio(distances[:, 0], distances[:, -1], 1.0)).sum() / len(own)
        kept, by_chance = _links_within(near, labels)
        found.append((kept, by_chance, clearance, np.exp((kept - 1) / _STRAY_LINKS)))
    return np.array(found)


def merit(found: Floats, weights: Weights = WEIGHTS) -> Floats:
    scores = found @ np.array([1.0, -weights.chance, weights.clearance, weights.islands])
    return 1 + _SCALE * (scores - scores.max())


def judged(pool: Pool) -> Pool:
    """For a pool with one space."""
    merits = merit(traits(pool.main.geometry, pool.labels))
    return replace(pool, judgement=Judgement(merits, np.ones(len(pool), dtype=bool)))


def _against_twin(side: Prepared, seed: int) -> tuple[Floats, int]:
    """By the side and its twin, then by count of clusters: the share of links within them, and that by chance."""
    column, points = side.encoder.embedded, side.sample.features
    assert column is not None
    kept = np.unique(Space(points).first_copies()[~side.sample.is_blank[:, 0]])
    rows = np.searchsorted(side.probe.input_rows, side.rows[kept])
    twin = column.twin(side.encoder.schema.reader(side.probe), rows, points[kept], generator(seed, "twin"))
    if (n_rows := min(len(twin), _VERDICT_ROWS)) < _ROWS_PER_CLUSTER:
        return np.ones((2, 1, 2)), _ROWS_PER_CLUSTER
    counts = [count for count in _VERDICT_COUNTS if count <= max(2, n_rows // _ROWS_PER_CLUSTER)]

    def links(own: Floats) -> list[tuple[float, float]]:
        near = neighbourhood(Space(own[:n_rows]))
        return [_links_within(near, around_centres(near, count, seed)) for count in counts]

    return np.array(parallel_map(links, [points[kept], twin])), n_rows


def chance_of_clusters(side: Prepared, seed: int) -> float:
    (own, twin), n_rows = _against_twin(side, seed)
    if isinstance(column := side.encoder.embedded, Text) and column.model.is_words:
        # A rare word makes a small island by chance, in either. So modularity counts, at most counts of clusters.
        gain = np.median((own - twin) @ np.array([1.0, -1.0]))
        return float(expit((gain - _MORE_MODULARITY - _MODULARITY_NOISE / np.sqrt(n_rows)) / _DOUBT_OF_MODULARITY))
    return float(expit((_FEWER_LINKS - np.min((1.02 - own[:, 0]) / (1.02 - twin[:, 0]))) / _DOUBT))
