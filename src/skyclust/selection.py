"""From a pool to a shortlist: pure functions of a matrix of scores and a matrix of similarities.

`quality` has a row per candidate and a column per index, with larger values better. NaN ranks last.
"""

from collections.abc import Callable, Sequence

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, nan_last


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


_WEIGHT_OF_DIVERSITY = 0.5


def maximal_marginal_relevance(relevance: Floats, similarity_to: Callable[[int], Floats], count: int) -> Ints:
    """Start with the most relevant, then add whichever best mixes relevance and mean distance to those chosen."""
    relevance = nan_last(relevance)
    chosen, diversity = [int(relevance.argmax())], np.zeros(len(relevance))
    while len(chosen) < min(count, int(np.count_nonzero(relevance > -np.inf))):
        diversity += 1 - similarity_to(chosen[-1])
        worth = (1 - _WEIGHT_OF_DIVERSITY) * relevance + _WEIGHT_OF_DIVERSITY * diversity / len(chosen)
        remaining = np.setdiff1d(np.arange(len(relevance)), chosen)
        chosen.append(int(remaining[worth[remaining].argmax()]))
    return np.array(chosen)


def cover(
    belief: Floats,
    similarity: Floats,
    allowed: Bools,
    near_copies: Callable[[int], Bools],
    given: Sequence[int],
    most: int,
    price: float,
) -> Ints:
    """Greedily raise the expected similarity between the truth and the nearest chosen candidate.

    `belief` is the chance that each candidate is the truth, and those `given` are chosen already. The
    objective is submodular, so gains only fall, and the choice stops once a result gains less than `price`.
    """
    chosen: list[int] = []
    reached, is_open = np.zeros(len(belief)), allowed.copy()
    while len(chosen) < most:
        gains = np.where(is_open, np.maximum(similarity - reached, 0.0) @ belief, -np.inf)
        if len(chosen) >= max(len(given), 1) and gains.max() < price:
            break
        chosen.append(given[len(chosen)] if len(chosen) < len(given) else int(gains.argmax()))
        reached = np.maximum(reached, similarity[chosen[-1]])
        is_open &= ~near_copies(chosen[-1])
        is_open[chosen] = False
    return np.array(chosen)
