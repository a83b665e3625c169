"""autoClues (Francia, Giovanelli and Golfarelli, 2024): a search over pipelines, judged on a t-SNE map."""

import warnings
from typing import Any

import numpy as np

from skyclust.algorithms.kmeans import seeded_kmeans
from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.kernels import summing_kernel
from skyclust.base.labels import cluster_means
from skyclust.base.threads import once
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.search.catalogue import run_algorithm
from skyclust.search.options import SearchOptions
from skyclust.search.pool import PoolBuilder
from skyclust.search.rivals.trials import Optimiser, Trials, quality
from skyclust.search.spaces import SpaceKind

_PERPLEXITY = 30
_STAGES = ((125, 12.0, 0.5), (375, 1.0, 0.8))
"""Steps, exaggeration and momentum."""


def _affinities(space: Space) -> Floats:
    """Symmetric neighbour probabilities, each row's width found by bisection to give the perplexity."""
    rows, distances = space.neighbours(3 * _PERPLEXITY)
    squared = distances**2 - distances[:, :1] ** 2
    squared /= squared.mean(axis=1, keepdims=True) + 1e-300
    log_precision, wanted = np.zeros((space.n_rows, 1)), np.log(min(_PERPLEXITY, max(rows.shape[1] / 3, 1)))
    for step in 8 * 0.5 ** np.arange(16):
        exponents = np.minimum(squared * np.exp(log_precision), 200.0)
        weights = np.exp(-exponents)
        totals = weights.sum(axis=1, keepdims=True)
        entropy = np.log(totals) + (weights * exponents).sum(axis=1, keepdims=True) / totals
        log_precision += np.where(entropy > wanted, step, -step)
    joint = np.zeros((space.n_rows, space.n_rows), np.float32)
    np.put_along_axis(joint, rows, weights / totals / (2 * space.n_rows), axis=1)
    return np.ascontiguousarray(joint + joint.T)


@summing_kernel
def _forces(joint: Floats, plane: Floats, out: Floats) -> None:
    """Rows of `out`: the pull in x and y, the push in x and y, and the sum of the kernel."""
    one = np.float32(1.0)
    for i in range(joint.shape[0]):
        pull_x = pull_y = push_x = push_y = total = np.float32(0.0)
        x, y = plane[0, i], plane[1, i]
        for j in range(joint.shape[0]):
            dx, dy = x - plane[0, j], y - plane[1, j]
            closeness = one / (one + dx * dx + dy * dy)
            pull, push = joint[i, j] * closeness, closeness * closeness
            pull_x, pull_y, total = pull_x + pull * dx, pull_y + pull * dy, total + closeness
            push_x, push_y = push_x + push * dx, push_y + push * dy
        out[0, i], out[1, i], out[2, i], out[3, i], out[4, i] = pull_x, pull_y, push_x, push_y, total - one


def tsne(space: Space, rng: np.random.Generator) -> Floats:
    """Exact, in two dimensions (van der Maaten and Hinton, 2008), for about a thousand rows."""
    joint, rate = _affinities(space), max(space.n_rows / 48, 50)
    plane, forces = rng.normal(0, 1e-4, (2, space.n_rows)).astype(np.float32), np.empty((5, space.n_rows), np.float32)
    for steps, exaggeration, momentum in _STAGES:
        velocity, gains = np.zeros_like(plane), np.ones_like(plane)
        for _ in range(steps):
            _forces(joint, plane, forces)
            gradient = 4 * (exaggeration * forces[:2] - forces[2:4] / forces[4].sum())
            gains = np.maximum(np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
            velocity = momentum * velocity - rate * gains * gradient
            plane += velocity
    return plane.T.astype(np.float64)


# Each costs a sweep of k-means.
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


# The published threshold on the silhouette.
_LEAST_RELEVANCE = 0.5
_MOST_REMOVED = 0.05
_SCALINGS = ("unscaled", "standardised", "min-max scaled", "robustly scaled")


def _columns(trial: Any, space: Space, seed: int) -> Ints:
    way = trial.suggest_categorical("selection", ("all", "spec", "weighted k-means", "pearson"))
    if way == "pearson":
        return by_pearson(space, trial.suggest_int("threshold", 10, 19) / 20, seed)
    if way == "all" or space.n_columns <= 2:
        return np.arange(space.n_columns)
    count = trial.suggest_int("n_features", 2, space.n_columns - 1)
    if way == "spec":
        return by_spec(space, count)
    return by_weighted_kmeans(space, count, trial.suggest_categorical("beta", (-7, 0, 7)), seed)


def _scaled(trial: Any, points: Floats) -> tuple[str, Floats]:
    """A name, and each column's divisor. Centring changes no distance, so it is left out."""
    scaling = trial.suggest_categorical("scaling", _SCALINGS)
    if scaling == "robustly scaled":
        tail = trial.suggest_categorical("quantile", (25, 10, 5))
        return f"{scaling} ({tail}%)", np.ptp(np.percentile(points, [tail, 100 - tail], axis=0), axis=0)
    spreads = {"unscaled": np.ones(points.shape[1]), "standardised": points.std(axis=0)}
    return scaling, spreads.get(scaling, np.ptp(points, axis=0))


@once
def inliers(space: Space, way: str, size: int, seed: int) -> Bools:
    from sklearn.ensemble import IsolationForest
    from sklearn.neighbors import LocalOutlierFactor

    if way == "none":
        return np.ones(space.n_rows, dtype=bool)
    detector = (
        LocalOutlierFactor(size)
        if way == "local outlier factor"
        else IsolationForest(n_estimators=size, random_state=seed)
    )
    with warnings.catch_warnings(action="ignore"):
        kept = detector.fit_predict(space.points) > 0
        if way == "isolation forest" and kept.mean() < 1 - _MOST_REMOVED:
            # Left to itself, the forest removes a third of clean blobs.
            scores = detector.score_samples(space.points)
            kept = scores >= np.quantile(scores, _MOST_REMOVED)
    return kept if kept.sum() >= 4 else np.ones_like(kept)


@once
def _cleaned(space: Space, way: str, size: int, seed: int) -> tuple[Space, Space]:
    """The rows that are left, and the map on which their clusterings are judged."""
    kept = Space(space.points[inliers(space, way, size, seed)])
    return kept, Space(tsne(kept, generator(seed, "t-SNE"))) if kept.n_columns > 2 else kept


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    trials, optimiser, seed = Trials(builder, options), Optimiser(options.seed), options.seed
    names: dict[tuple[object, ...], str] = {("unscaled", *range(trials.space.n_columns)): trials.name}
    runs = []
    for _ in range(trials.budget):
        trial = optimiser.ask()
        columns = _columns(trial, trials.space, seed)
        scaling, spreads = _scaled(trial, trials.space.points[:, columns])
        if (pipeline := (scaling, *columns.tolist())) not in names:
            carriers, weights = tuple(builder.sample.names[column] for column in columns), ratio(1.0, spreads, 1.0)
            projection = Projection(scaling, carriers, columns, options.is_cosine, weights=weights)
            names[pipeline] = builder.add_space(SpaceKind.PIPELINE, projection).name
        name = names[pipeline]
        space = builder.spaces[name].geometry
        way = trial.suggest_categorical("outliers", ("none", "local outlier factor", "isolation forest"))
        size = 0 if way == "none" else trial.suggest_categorical("size", (50, 100, 200))
        kept, plane = _cleaned(space, way, size, seed)
        family = trial.suggest_categorical("family", ("kmeans", "agglomerative"))
        settings = {"n_clusters": trial.suggest_int("k", 2, max(2, int(space.n_rows**0.5)))}
        settings |= {"method": "complete"} if family == "agglomerative" else {}
        labels = np.full(space.n_rows, -1, np.int32)
        labels[inliers(space, way, size, seed)] = found = trials.labels(family, settings, kept)
        (relevance,) = quality(plane, found, ["silhouette"])
        optimiser.tell(trial, relevance)
        runs.append((family, settings | ({"outliers": way} if size else {}), labels, relevance, name))
        trials.step()
    # The original can be left with nothing. Then the threshold is waived.
    least = _LEAST_RELEVANCE if any(run[3] > _LEAST_RELEVANCE for run in runs) else -1.0
    for family, settings, labels, relevance, name in runs:
        trials.record(family, settings, labels, relevance if relevance > least else np.nan, name)
