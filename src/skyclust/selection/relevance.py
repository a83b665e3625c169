"""Selection by maximal marginal relevance (Carbonell and Goldstein, 1998), as autoClues uses it."""

from collections.abc import Callable

import numpy as np

from skyclust.base.arrays import Floats, Ints, nan_last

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
