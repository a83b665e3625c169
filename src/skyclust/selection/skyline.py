"""The published selections: the best candidate, the skyline, and the skyline pruned by similarity.

`quality` has a row per candidate and a column per index, with larger values better. NaN ranks last.
"""

from collections.abc import Callable

import numpy as np

from skyclust.base.arrays import Floats, Ints, nan_last


def best(quality: Floats, reduce: Callable[[Floats], float]) -> Ints:
    with np.errstate(invalid="ignore"):
        reduced = np.array([float(reduce(vector)) for vector in nan_last(quality)])
    return np.array([np.argmax(nan_last(reduced))])


def skyline(quality: Floats) -> Ints:
    """The candidates that no other equals on every index and beats on one."""
    quality = nan_last(quality)
    beaten = [((quality >= own).all(axis=1) & (quality > own).any(axis=1)).any() for own in quality]
    return np.flatnonzero(np.logical_not(beaten))


def prune(similarity: Floats, epsilon: float) -> Ints:
    """Start from the most isolated member, then add the least similar while it stays under `epsilon`."""
    others = np.where(np.eye(len(similarity), dtype=bool), -np.inf, similarity)
    chosen = [int(others.max(axis=1).argmin())]
    closest = np.full(len(similarity), -np.inf)
    while True:
        closest = np.maximum(closest, similarity[chosen[-1]])
        closest[chosen] = np.inf
        if max(closest.min(), 0.0) >= epsilon:
            return np.array(chosen)
        chosen.append(int(closest.argmin()))


def by_mean_rank(quality: Floats, members: Ints) -> Ints:
    """Order `members` by how many candidates they beat, added up over the indices."""
    quality = nan_last(quality)
    wins = [np.count_nonzero(quality < quality[member]) for member in members]
    return members[np.argsort(np.negative(wins), kind="stable")]
