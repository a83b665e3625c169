"""From judgements to a belief about which clustering is wanted, and the few that cover that belief."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.indices.agreement import adjusted_rand, contingency, normalised_mutual_information
from skyclust.search.pool import Judgement
from skyclust.selection import cover

# All pairs of contenders are compared, and candidates further down hold no belief to speak of.
_CONTENDERS, _ROWS = 150, 600
# Turns merits into a belief: a candidate this far behind is e times less likely to be the one.
_TEMPERATURE, _CLEAR_TEMPERATURE = 0.13, 0.06
# Most real tables' best merit is below the first, and that of most with clear groups above the second.
_CLEAR_MERITS, _RELATED = (0.4, 0.75), 0.25
# The expected gain in similarity that is worth reading one more result.
_PRICE = 0.01
# Agreements at which two clusterings look alike: to a user who dislikes one, with any counts, and to the last rows.
_SAME_GROUPS, _NEAR_COPY, _SAME = 0.75, 0.9, 0.97
# With as many clusters, this ARI or this share of rows is the same split with its borders moved.
_REDRAWN, _SAME_ROWS = 0.45, 0.78
# Segments that reproduce this much worse than the best are not worth showing.
_WORSE_SEGMENTS = 0.12
STRAY_SHARE = 0.02
"""Less noise than this is a few rows that an algorithm dropped, and no finding."""
LAST_RESORT = 3.0
"""What puts a candidate behind all others."""
# Dislike outweighs liking, and rules out what is as alike as a clustering with its borders moved.
_PULL, _PUSH = 0.5, 1.5


def standing(judgement: Judgement) -> Floats:
    return judgement.merit - LAST_RESORT * ~judgement.telling


def _agreeing_share(first: Ints, second: Ints) -> float:
    """The share of rows in matching clusters, leaving out those that either calls noise."""
    table = contingency(first, second)[:-1, :-1]
    return min(table.max(axis=0).sum(), table.max(axis=1).sum()) / max(table.sum(), 1)


def _retells(own: Ints, others: Ints) -> Bools:
    """Which of the others tell nothing that `own` does not."""
    agreement = np.maximum(adjusted_rand(own[None], others), adjusted_rand(own[None], others, noise_apart=False))[0]
    retells = np.maximum(agreement, normalised_mutual_information(own[None], others)[0]) >= _NEAR_COPY
    # With as many clusters, a lesser agreement is still the same groups with their borders moved.
    for other in np.flatnonzero(~retells & (others.max(axis=1) == own.max())):
        retells[other] = agreement[other] >= _REDRAWN or _agreeing_share(own, others[other]) >= _SAME_ROWS
    return retells


def shortlist(labels: Ints, merit: Floats, most: int, first: Ints | None = None) -> Ints:
    """At most `most` candidates, the safest single choice first, or after those in `first`."""
    given = np.arange(0) if first is None else first
    contenders = np.argsort(-merit, kind="stable")[:_CONTENDERS]
    contenders = contenders[merit[contenders] > merit.max() - LAST_RESORT / 2]
    contenders = np.concatenate([given, contenders[~np.isin(contenders, given)]])
    rows = np.ascontiguousarray(labels[contenders, :_ROWS])
    similarity = normalised_mutual_information(rows, rows).clip(0, 1)
    # A clustering is no likelier for having been found in many slightly different forms.

    @cache
    def near_copies(member: int) -> Bools:
        return _retells(labels[contenders[member]], labels[contenders])

    # Of forms that are all but the same, only the best may be chosen, and a few stray rows count against it.
    strays = (labels[contenders] < 0).mean(axis=1)
    polish = merit[contenders] - 0.1 * ((strays > 0) & (strays < STRAY_SHARE))
    is_open = ~((similarity >= _SAME) & (polish > polish[:, None])).any(axis=1)

    # Whoever has the given ones wants something more.
    is_new = ~np.any([np.zeros(len(contenders), bool), *map(near_copies, range(len(given)))], axis=0)
    if not is_new.any():
        return given[:most]
    top = merit[contenders][is_new].max()
    behind, copies = np.where(is_new, merit[contenders] - top, -np.inf), (similarity**8).sum(axis=1)
    # A clear winner leaves little doubt about its own variants, and says nothing against unrelated clusterings.
    for_variants = np.interp(top, _CLEAR_MERITS, [_TEMPERATURE, _CLEAR_TEMPERATURE])
    belief = np.exp(behind / np.where(similarity[behind.argmax()] > _RELATED, for_variants, _TEMPERATURE)) / copies

    # The power gives little credit for a mere resemblance.
    credit = similarity**3
    safety = credit @ (np.exp(behind / _TEMPERATURE) / copies)
    # The first result also answers "how many?", so its own merit counts beside its nearness to the others.
    leading = range(len(given)) or [int(np.argmax(np.where(is_open, safety / safety.max() + behind, -np.inf)))]
    return contenders[cover(belief / belief.sum(), credit, is_open, near_copies, leading, most, _PRICE)]


def preference(labels: Ints, liked: Sequence[int], disliked: Sequence[int], seen: Sequence[int] = ()) -> Floats:
    """What the user's likes and dislikes add to each candidate's merit."""

    def likeness(candidates: Sequence[int]) -> Floats:
        if not candidates:
            return np.zeros(len(labels))
        own = labels[list(candidates)]
        return np.maximum(normalised_mutual_information(own, labels), adjusted_rand(own, labels)).max(axis=0)

    disliking = likeness(disliked)
    # Those that were shown and passed over make way for something new.
    pull = _PULL * (likeness(liked) - (likeness(seen if liked else ()) > _SAME_GROUPS))
    return pull - _PUSH * disliking**2 - LAST_RESORT * (disliking > _SAME_GROUPS)


def best_segments(labels: Ints, merit: Floats, most: int, first: Ints | None = None) -> Ints:
    """At most `most` candidates by falling merit, after those in `first`, each unlike those before it."""
    chosen = [] if first is None else first.tolist()
    leaders = np.argsort(-merit, kind="stable")[:_CONTENDERS]
    for candidate in leaders[merit[leaders] > merit.max() - _WORSE_SEGMENTS]:
        if len(chosen) < most and not any(_retells(labels[one], labels[[candidate]])[0] for one in chosen):
            chosen.append(candidate)
    return np.array(chosen[:most])
