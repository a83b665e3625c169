"""From a few named rows to all: a vote of the pool, a metric learned from that vote, and a search in that metric.

The weights were chosen on real labelled tables, and the mean AMI there is flat around each of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax, xlogy

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.threads import parallel_map
from skyclust.geometry.space import Space
from skyclust.search.families import FAMILIES, Plan
from skyclust.search.spaces import MOST_DIMENSIONS

_VOTERS = 300
# The weights of predicting each example from the others, of doing so with small clusters, of keeping names apart,
# and of having about as many clusters as names. They are low: many fair candidates beat the few that look best.
_PREDICTS, _IS_SHARP, _IS_PURE, _COUNT_FITS = 0.1, 0.05, 6.0, 1.5
# The weight of agreeing with the names so far, and how many examples those count for in each cluster.
_AGREES, _GUESSED_EXAMPLES = 10.0, 2.0
# No single source of evidence can rule a name out.
_DOUBT = 0.02
# With fewer rows for each dimension, a metric fits any names.
_ROWS_PER_DIMENSION, _FEWEST_DIMENSIONS = 10, 8
_EXAMPLE_WEIGHT, _METRIC_ROUNDS, _SHRINKAGE = 5.0, 8, 0.02
_NEIGHBOURS, _STEPS, _DAMPING = 10, 40, 0.98
_SEARCHED_AGAIN = ("kmeans", "spectral")


@dataclass(frozen=True)
class Seeds:
    """Searched rows, and the group of each, from 0."""

    rows: Ints
    groups: Ints

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def marks(self) -> Floats:
        return np.eye(self.n_groups)[self.groups]


class Tally:
    """The seeds in each cluster of a stack of labelings. All clusters are numbered in one run, noise included."""

    def __init__(self, labels: Ints, seeds: Seeds) -> None:
        self.seeds, self.n_clusters = seeds, labels.max(axis=1) + 1
        starts = np.cumsum(self.n_clusters + 1) - self.n_clusters - 1
        self.clusters = labels + (starts[:, None] + 1).astype(np.int32)
        self.owners = np.repeat(np.arange(len(labels)), self.n_clusters + 1)
        self.shares = np.bincount(self.clusters.ravel(), minlength=len(self.owners)) / labels.shape[1]
        cells, k = self.clusters[:, seeds.rows].astype(np.int64), seeds.n_groups
        self.counts = np.bincount((cells * k + seeds.groups).ravel(), minlength=len(self.owners) * k).reshape(-1, k)
        self.counts[starts] = 0

    def fit(self) -> Floats:
        """How well each labeling predicts every seed's group from the other seeds."""
        own, k = self.clusters[:, self.seeds.rows], self.seeds.n_groups
        alike, others = (np.maximum(n - 1, 0) for n in (self.counts[own, self.seeds.groups], self.counts.sum(1)[own]))
        each = _PREDICTS * np.log((alike + 0.5 / k) / (others + 0.5)) + _IS_SHARP * np.log1p(alike / self.shares[own])
        return each.sum(axis=1) * 3 / np.sqrt(own.shape[1])

    def purity(self) -> Floats:
        """The share of a seed's fellows in its cluster that are of its group, on average."""
        own = self.clusters[:, self.seeds.rows]
        return ratio(self.counts[own, self.seeds.groups], self.counts.sum(axis=1)[own], 0.5).mean(axis=1)

    def say(self) -> Floats:
        """The log of each labeling's weight in a vote."""
        return (
            self.fit()
            + _IS_PURE * self.purity()
            - _COUNT_FITS * np.abs(np.log(self.n_clusters.clip(1) / self.seeds.n_groups))
        )


class _Vote:
    """Each labeling passes the seeds' groups on to their clusters."""

    def __init__(self, labels: Ints, seeds: Seeds) -> None:
        self._tally = tally = Tally(labels, seeds)
        ones, starts = np.ones(labels.size, np.float32), np.arange(labels.shape[1] + 1) * len(labels)
        self._members = csr_array((ones, tally.clusters.T.ravel(), starts), (labels.shape[1], len(tally.owners)))

    def _counted(self, counts: Floats, say: Floats) -> Floats:
        weights = softmax(say)[self._tally.owners] / counts.sum(axis=1)
        return self._members @ (counts * weights[:, None]).astype(np.float32)

    def first(self) -> Floats:
        return self._counted(self._tally.counts + 0.5 / self._tally.seeds.n_groups, self._tally.say())

    def given(self, chances: Floats) -> Floats:
        """Labelings that agree with these chances count more, and a cluster without a seed follows them."""
        tally, joint = self._tally, self._members.T @ chances.astype(np.float32) / len(chances) + 1e-12
        shares, totals = joint.sum(axis=1), chances.mean(axis=0)
        entropies = np.bincount(tally.owners, -xlogy(shares, shares)) - xlogy(totals, totals).sum()
        agreement = 2 - 2 * np.bincount(tally.owners, -xlogy(joint, joint).sum(axis=1)) / entropies
        guessed = _GUESSED_EXAMPLES * joint / shares[:, None]
        return self._counted(tally.counts + guessed, tally.say() + _AGREES * agreement)


def _log(chances: Floats) -> Floats:
    return np.log(chances + _DOUBT)


def _spread(space: Space, seeds: Seeds) -> Floats:
    """Label spreading along the graph of neighbours (Zhou et al., 2004), with the same mass for each group."""
    graph = space.graph(_NEIGHBOURS)
    weights = _DAMPING * graph.weights / np.sqrt(graph.degrees[graph.sources] * graph.degrees[graph.targets])
    step, mass = csr_array((weights, graph.targets, graph.starts)), np.zeros((space.n_rows, seeds.n_groups))
    for _ in range(_STEPS):
        mass = step @ mass
        mass[seeds.rows, seeds.groups] += 1.0
    mass = (mass + 1e-6) / (mass + 1e-6).sum(axis=0)
    return mass / mass.sum(axis=1, keepdims=True)


def _whitened(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The points and the groups' centres, in the metric in which groups with these weights are round."""
    sizes = weights.sum(axis=0)
    centres = weights.T @ points / sizes[:, None]
    within = (points.T * weights.sum(axis=1)) @ points - (centres.T * sizes) @ centres
    variances, axes = np.linalg.eigh(within / sizes.sum())
    floor = _SHRINKAGE * max(variances.mean(), 1e-6 * points.var(axis=0).mean())
    whitener = axes / np.sqrt(variances.clip(0) + floor)
    return points @ whitener, centres @ whitener


def _by_metric(points: Floats, seeds: Seeds, evidence: Floats, rounds: int = _METRIC_ROUNDS) -> Floats:
    """Gaussians of one shape, fitted by EM from the log-odds in `evidence`, which keep a say in every round."""
    chances = softmax(evidence, axis=1)
    anchor, marks = 0.4 * np.log(chances + 1e-6), seeds.marks
    for _ in range(rounds):
        chances[seeds.rows] = _EXAMPLE_WEIGHT * marks
        moved, centres = _whitened(points, chances)
        offsets = 0.3 * np.log(chances.sum(axis=0)) - 0.5 * (centres**2).sum(axis=1)
        chances = softmax(moved @ centres.T + offsets + anchor, axis=1)
    chances[seeds.rows] = marks
    return chances


def _learned_space(points: Floats, chances: Floats) -> Space:
    """The directions in which the groups differ count double."""
    moved, centres = _whitened(points, chances)
    between = np.linalg.svd(centres, full_matrices=False)[2][: len(centres) - 1]
    return Space(moved + moved @ between.T @ between)


def _search(space: Space, k: int, seed: int) -> Ints:
    plan = Plan(tuple(sorted({min(count, space.n_rows) for count in (k, k + 1, k + 2, 2 * k)})), 0, seed)
    runs = parallel_map(lambda family: [labels for _, labels in FAMILIES[family](space, plan)], _SEARCHED_AGAIN)
    return np.array([labels for own in runs for labels in own], np.int32).reshape(-1, space.n_rows)


def chances_of_groups(labels: Ints, seeds: Seeds, whole: Space, local: Space, seed: int) -> Floats:
    """For each searched row, the chance of each of two or more groups.

    The metric is learned from `whole`, and names spread between neighbours in `local`.
    """
    most = max(seeds.n_groups, whole.n_rows // _ROWS_PER_DIMENSION, _FEWEST_DIMENSIONS)
    points = whole.components(MOST_DIMENSIONS)[:, :most]
    voters = np.argsort(-Tally(labels, seeds).say(), kind="stable")[:_VOTERS]
    vote, nearby = _Vote(labels[voters], seeds), 0.5 * _log(_spread(local, seeds))
    chances = _by_metric(points, seeds, 2 * np.log(vote.first()) + nearby)

    learned = _learned_space(points, chances)
    if len(found := _search(learned, seeds.n_groups, seed)):
        again = np.log(_Vote(found, seeds).first()) + 0.3 * _log(_spread(learned, seeds))
        chances = _by_metric(points, seeds, np.log(vote.given(chances)) + again + nearby / 2)

    votes = vote.given(chances)
    return softmax(_log(votes) + 0.3 * _log(_by_metric(points, seeds, 2 * np.log(votes) + nearby, 1)), axis=1)
