"""autoCluster (Liu, Li and Tian, 2021): the nearest stored table suggests algorithms, and three indices vote."""

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.geometry.space import Space
from skyclust.indices.agreement import contingency
from skyclust.search.options import SearchOptions
from skyclust.search.pool import PoolBuilder
from skyclust.search.rivals.meta_features import autocluster_features, stored_tables
from skyclust.search.rivals.trials import Settings, Trials, quality

INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin")
FAMILIES = ("affinity_propagation", "mean_shift", "kmeans", "birch", "dbscan", "agglomerative")
"""From the smallest grid up, so that what one leaves of the budget goes to the next."""


def _grid(family: str, space: Space, count: int) -> list[Settings]:
    """About `count` points of the family's space. Small k come first, as every one of them matters."""
    if family == "affinity_propagation":
        return [{"damping": 0.9}]
    if family == "mean_shift":
        base = float(space.core_distances(max(1, int(0.3 * space.n_rows))).mean()) or 1.0
        return [{"bandwidth": base * factor} for factor in (1.0, 0.5, 0.75, 1.25, 1.5)]
    if family == "dbscan":
        sizes = np.unique(np.linspace(2, max(space.n_rows // 30, 2), 4).astype(int)[1:]).tolist()
        radii = np.geomspace(0.1, 30, max(2, count // len(sizes))).tolist()
        return [{"eps": eps, "min_samples": size} for eps, size in product(radii, sizes)]
    variants: list[Settings] = [{}]
    if family == "birch":
        variants = [{"threshold": 0.1, "branching_factor": 100}, {"threshold": 1.0, "branching_factor": 50}]
    if family == "agglomerative":
        variants = [{"method": method} for method in ("ward", "average", "complete", "single")]
        others = product(("average", "complete", "single"), ("cityblock", "cosine"))
        variants += [{"method": method, "metric": metric} for method, metric in others if count >= 100]
    counts = np.unique(np.geomspace(2, 29, max(2, count // len(variants))).round().astype(int)).tolist()
    counts = sorted({*counts, *[k for k in range(2, 30) if k not in counts][: count // len(variants) - len(counts)]})
    return [{"n_clusters": k} | variant for k, variant in product(counts, variants)]


def grid_search(trials: Trials, families: Sequence[str]) -> Iterator[tuple[str, Settings, Ints, list[float]]]:
    left = trials.budget
    for place, family in enumerate(ordered := [family for family in FAMILIES if family in families]):
        share = -(-left // (len(ordered) - place))
        for settings in _grid(family, trials.space, share)[:share]:
            labels, left = trials.labels(family, settings), left - 1
            trials.step()
            yield family, settings, labels, quality(trials.space, labels, INDICES)


def nearest_stored(features: Floats) -> dict[str, list[str]]:
    """The promising algorithms, under ARI and under each index, of the most similar stored table."""
    stored = stored_tables("autocluster")
    known = np.array([table["features"] for table in stored])
    gaps = np.abs(ratio(known - features, known.std(axis=0))).clip(max=1e100)
    return stored[int(np.argmin((gaps**2).sum(axis=1)))]["promising"]


def majority_vote(winners: Sequence[Ints]) -> Ints:
    """Match the other two labelings' clusters to the first's, which wins unless they both disagree alike."""
    from scipy.optimize import linear_sum_assignment

    first, renamed = winners[0], []
    for labels in winners[1:]:
        own, theirs = linear_sum_assignment(contingency(labels, first)[:-1, :-1], maximize=True)
        names = np.append(np.arange(labels.max() + 1) + first.max() + 1, -1)
        names[own] = theirs
        renamed.append(names[labels])
    return np.where(renamed[0] == renamed[1], renamed[0], first)


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    trials = Trials(builder, options)
    promising = nearest_stored(autocluster_features(trials.space, generator(options.seed, "meta-features")))
    allowed = [[f for f in promising["ari"] if f in promising[index]] or promising["ari"] for index in INDICES]
    runs = list(grid_search(trials, [family for families in allowed for family in families]))
    for family, settings, labels, scores in runs:
        trials.record(family, settings, labels, scores[0])
    winners = []
    for place, families in enumerate(allowed):
        scored = [run for run in runs if not np.isnan(run[3][place])]
        if scored := [run for run in scored if run[0] in families] or scored:
            winners.append(max(scored, key=lambda run: run[3][place])[2])
    if len(winners) == len(INDICES):
        # No silhouette exceeds 1, so the vote is the answer.
        trials.record("majority vote", {}, majority_vote(winners), 2.0)
