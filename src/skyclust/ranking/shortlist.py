"""From judgements to a belief about which clustering is wanted, and the few that cover that belief."""

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.indices.agreement import adjusted_rand, normalised_mutual_information
from skyclust.search.pool import Judgement
from skyclust.selection import cover

_CONTENDERS = 250
_ROWS = 500
_TEMPERATURE = 0.13
# When in doubt the models hedge with many small clusters, which AMI forgives and people do not.
_COST_OF_CLUSTERS = 0.06
_PRICE = 0.004
_SAME_GROUPS, _NEAR_COPY, _SAME = 0.75, 0.9, 0.97
STRAY_SHARE = 0.02
LAST_RESORT = 3.0
"""What puts a candidate behind all others."""


def standing(judgement: Judgement) -> Floats:
    return judgement.merit + 0.3 * judgement.exactness - LAST_RESORT * ~judgement.telling


def shortlist(labels: Ints, merit: Floats, most: int, first: Ints | None = None) -> Ints:
    """At most `most` candidates, the safest single choice first, or after those in `first`."""
    merit = merit - _COST_OF_CLUSTERS * np.log(labels.max(axis=1) + 1)
    given = np.arange(0) if first is None else first
    contenders = np.argsort(-merit, kind="stable")[:_CONTENDERS]
    contenders = contenders[merit[contenders] > merit.max() - LAST_RESORT / 2]
    contenders = np.concatenate([given, contenders[~np.isin(contenders, given)]])
    rows = np.ascontiguousarray(labels[contenders, :_ROWS])
    similarity = normalised_mutual_information(rows, rows).clip(0, 1)
    # A clustering is no likelier for having been found in many slightly different forms.
    belief = np.exp((merit[contenders] - merit.max()) / _TEMPERATURE) / (similarity**8).sum(axis=1)

    # Of forms that are all but the same, only the best may be chosen, and a few stray rows count against it.
    strays = (labels[contenders] < 0).mean(axis=1)
    polish = merit[contenders] - 0.1 * ((strays > 0) & (strays < STRAY_SHARE))
    is_open = ~((similarity >= _SAME) & (polish > polish[:, None])).any(axis=1)

    def near_copies(member: int) -> Bools:
        own, others = labels[contenders[member]][None], labels[contenders]
        agreement = np.maximum(adjusted_rand(own, others), adjusted_rand(own, others, noise_apart=False))
        # With as many clusters, a lesser agreement is still the same groups with their borders moved.
        is_redrawn = (others.max(axis=1) == own.max()) & (agreement[0] >= _SAME_GROUPS)
        return is_redrawn | (np.maximum(agreement, normalised_mutual_information(own, others))[0] >= _NEAR_COPY)

    # Squaring gives little credit for a mere resemblance.
    return contenders[cover(belief / belief.sum(), similarity**2, is_open, near_copies, len(given), most, _PRICE)]
