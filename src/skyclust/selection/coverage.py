"""Choose the few candidates that come nearest to whichever one is right."""

from collections.abc import Callable

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints


def cover(
    belief: Floats,
    similarity: Floats,
    allowed: Bools,
    near_copies: Callable[[int], Bools],
    n_given: int,
    most: int,
    price: float,
) -> Ints:
    """Greedily raise the expected similarity between the truth and the nearest chosen candidate.

    `belief` is the chance that each candidate is the truth, and the first `n_given` are chosen already. The
    objective is submodular, so gains only fall, and the choice stops once a result gains less than `price`.
    """
    chosen: list[int] = []
    reached, is_open = np.zeros(len(belief)), allowed.copy()
    while len(chosen) < most:
        gains = np.where(is_open, np.maximum(similarity - reached, 0.0) @ belief, -np.inf)
        if len(chosen) >= max(n_given, 1) and gains.max() < price:
            break
        chosen.append(len(chosen) if len(chosen) < n_given else int(gains.argmax()))
        reached = np.maximum(reached, similarity[chosen[-1]])
        is_open &= ~near_copies(chosen[-1])
        is_open[chosen] = False
    return np.array(chosen)
