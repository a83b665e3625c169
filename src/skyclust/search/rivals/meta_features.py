"""Numbers that describe a whole table, by which a rival finds the stored table most like it."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.algorithms.density import optics_ordering
from skyclust.algorithms.kmeans import seeded_kmeans
from skyclust.base.arrays import Floats, count_distinct, ratio
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space

KNOWLEDGE = Path(__file__).with_name("knowledge")
_MOST_PAIRED_COLUMNS = 300


@cache
def stored_tables(system: str) -> list[dict[str, Any]]:
    return json.loads((KNOWLEDGE / f"{system}.json").read_text(encoding="utf-8"))


def _shape(points: Floats) -> tuple[Floats, Floats]:
    """Each column's excess kurtosis and skewness."""
    standard = ratio(points - points.mean(axis=0), points.std(axis=0))
    return (standard**4).mean(axis=0) - 3, (standard**3).mean(axis=0)


def autocluster_features(space: Space, rng: np.random.Generator) -> Floats:
    """8 of size, 8 of shape, 3 from principal components, Hopkins's statistic and 4 landmarks."""
    points, (n, d) = space.points, space.points.shape
    sizes = [n, d, d / n, n / d]
    shape = [summary(values) for values in _shape(points) for summary in (np.max, np.min, np.mean, np.std)]
    components = space.components(d)
    needed = np.searchsorted(np.cumsum(components.var(axis=0)), 0.95 * components.var(axis=0).sum()) + 1
    kurtosis, skewness = _shape(components[:, :1])
    uniform = rng.uniform(points.min(axis=0), points.max(axis=0), (max(n // 10, 2), d))
    empty, filled = nearest(points, uniform).distances.sum(), space.core_distances(1)[: len(uniform)].sum()
    inertia = seeded_kmeans(space, min(8, n), rng)[1]
    reach = optics_ordering(space, min(5, n)).reach
    landmarks = [inertia, n, reach[np.isfinite(reach)].max(), space.core_distances(4).max()]
    first = [needed, kurtosis[0], abs(skewness[0])]
    return np.array([*sizes, *np.log(sizes), *shape, *first, ratio(empty, empty + filled), *landmarks])


def ml2dac_features(points: Floats) -> Floats:
    """9 general and 39 statistical ones. A value that is undefined is 0."""
    (n, d), ordered = points.shape, np.sort(points, axis=0)
    n_values = count_distinct(points)
    general = [n, d, n / d, d / n, d, 0, np.count_nonzero(n_values == 2), 0, 0]
    low, median, high = np.quantile(ordered, [0.25, 0.5, 0.75], axis=0)
    is_positive, (kurtosis, skewness) = ordered[0] > 0, _shape(points)
    positive = np.where(is_positive, points, 1.0)
    covariance = np.atleast_2d(np.cov(points[:, :_MOST_PAIRED_COLUMNS].T))
    pairs, spreads = np.triu_indices(len(covariance), 1), np.sqrt(np.diag(covariance))
    correlations = np.abs(ratio(covariance, np.outer(spreads, spreads)))[pairs]
    measures = [
        *(
            ordered[0],
            ordered[-1],
            ordered[-1] - ordered[0],
            points.mean(axis=0),
            ordered[n // 5 : n - n // 5].mean(axis=0),
        ),
        *(is_positive * np.exp(np.log(positive).mean(axis=0)), is_positive / (1 / positive).mean(axis=0), median),
        *(1.4826 * np.median(np.abs(points - median), axis=0), high - low, points.std(axis=0), points.var(axis=0)),
        *(skewness, kurtosis, (n / n_values - 1) / (n - 1), correlations, np.abs(covariance[pairs])),
        np.linalg.eigvalsh(covariance),
    ]
    summaries = [
        summary(np.clip(values, -1e30, 1e30)) if len(values) else 0.0
        for values in measures
        for summary in (np.mean, np.std)
    ]
    # Jarque and Bera's test at the 5% level.
    n_normal = np.count_nonzero(n / 6 * (skewness**2 + kurtosis**2 / 4) < 5.99)
    has_outliers = (ordered[0] < low - 1.5 * (high - low)) | (ordered[-1] > high + 1.5 * (high - low))
    tallies = [ratio(np.count_nonzero(correlations >= 0.5), len(correlations)), n_normal, has_outliers.sum()]
    return np.clip(np.nan_to_num(np.array([*general, *summaries, *tallies], float)), -1e30, 1e30)
