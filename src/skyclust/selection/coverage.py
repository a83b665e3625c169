"""Choose the few candidates that come nearest to whichever one is right."""

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints


def cover(belief: Floats, similarity: Floats, near_copies: Bools, most: int, price: float) -> Ints:
    """Greedily raise the expected similarity between the truth and the nearest chosen candidate.

    `belief` is the chance that each candidate is the truth. The objective is submodular, so gains only
    fall, and the choice stops once one more result would gain less than `price`.
    """
    chosen: list[int] = []
    reached, is_open = np.zeros(len(belief)), np.ones(len(belief), dtype=bool)
    while len(chosen) < most and is_open.any():
        gains = np.where(is_open, np.maximum(similarity - reached, 0.0) @ belief, -np.inf)
        pick = int(gains.argmax())
        if chosen and gains[pick] < price:
            break
        chosen.append(pick)
        reached = np.maximum(reached, similarity[pick])
        is_open &= ~near_copies[pick]
        is_open[pick] = False
    return np.array(chosen)
