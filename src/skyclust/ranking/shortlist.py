"""From judgements to a belief about which clustering is wanted, and the few that cover that belief."""

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.indices.agreement import adjusted_rand, normalised_mutual_information
from skyclust.pool.pool import Judgement
from skyclust.selection.coverage import cover

_CONTENDERS = 160
_ROWS = 1000
_TEMPERATURE = 0.1
_PRICE = 0.002
NEAR_COPY = 0.9


def standing(judgement: Judgement) -> Floats:
    """Merit, with every telling candidate ahead of every other."""
    return judgement.merit - 2.0 * ~judgement.telling


def shortlist(labels: Ints, merit: Floats, most: int, first: Ints | None = None) -> Ints:
    """At most `most` candidates, the best one first, or after those in `first`."""
    contenders = np.argsort(-merit, kind="stable")[:_CONTENDERS]
    contenders = contenders[merit[contenders] > merit.max() - 1.2]
    given = contenders[:1] if first is None else first
    contenders = np.concatenate([given, contenders[~np.isin(contenders, given)]])
    rows = np.ascontiguousarray(labels[contenders, :_ROWS])
    similarity = normalised_mutual_information(rows, rows)
    belief = np.exp((merit[contenders] - merit.max()) / _TEMPERATURE)

    def near_copies(member: int) -> np.ndarray:
        own, others = labels[contenders[member]][None], labels[contenders]
        agreement = np.maximum(adjusted_rand(own, others), adjusted_rand(own, others, noise_apart=False))
        return np.maximum(agreement, normalised_mutual_information(own, others))[0] >= NEAR_COPY

    return contenders[cover(belief / belief.sum(), similarity, near_copies, len(given), most, _PRICE)]
