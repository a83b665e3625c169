"""A pool whose candidates come from several sides of a table. Each side is judged, and shortlisted, by itself."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.columns.kinds.text import Text
from skyclust.columns.preparation import Searched
from skyclust.ranking.shortlist import LAST_RESORT, best_segments, shortlist, standing
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Judgement, Pool

# By this much, the best of each side stands behind that of the side before it.
_STEP = 0.4


def sides_of(pool: Pool) -> np.ndarray:
    """For each candidate, the name of its embedded column, or "" for the plain columns."""
    return np.array([pool.spaces[recipe.space].side for recipe in pool.recipes], object)


def part_of(pool: Pool, side: str, candidates: Ints) -> Pool:
    """Some candidates of one side, with only the spaces of that side."""
    spaces = {name: space for name, space in pool.spaces.items() if space.side == side}
    makers = [[recipe for recipe in pool.makers[own] if recipe.space in spaces] for own in candidates.tolist()]
    return replace(pool.subset(candidates), spaces=spaces, makers=makers)


def side_order(table: Searched, options: SearchOptions, unclustered: Collection[str]) -> Callable[[str], tuple]:
    """Sides with clusters lead. Text follows the plain columns, unless the user asked for it."""
    is_asked = not options.usage.text_model.is_words or "text" in options.usage.roles.values()

    def key(side: str) -> tuple[bool, int]:
        is_text = isinstance(table.behind(side).encoder.embedded, Text)
        return side in unclustered, 1 if not side else 2 if is_text and table.behind(
            side
        ) is not table and not is_asked else 0

    return key


def judged_by_side(pool: Pool, judge: Callable[[str, Pool], Pool], order: Callable[[str], tuple]) -> Pool:
    if len({space.side for space in pool.spaces.values()}) == 1:
        return judge(pool.main.side, pool)
    sides, merit, telling = sides_of(pool), np.zeros(len(pool)), np.zeros(len(pool), dtype=bool)
    lead, version = None, None
    for side in sorted(dict.fromkeys(sides), key=order):
        own = np.flatnonzero(sides == side)
        part = judge(side, part_of(pool, side, own))
        merit[own], telling[own], version = *part.judged(), part.ranker_version or version
        best = (standing(part.judged()) if telling[own].any() else merit[own]).max()
        lead = best if lead is None else lead - _STEP
        merit[own] += lead - best
    return replace(pool, judgement=Judgement(merit, telling), ranker_version=version)


def shortlist_by_side(
    labels: Ints, sides: np.ndarray, merit: Floats, most: int, first: Ints | None, has_clusters: Callable[[str], bool]
) -> Ints:
    """The sides take turns. One with no clusters gets a single turn beside one that has some."""
    names = sorted(dict.fromkeys(sides), key=lambda side: -merit[sides == side].max())
    given, lists = [] if first is None else first.tolist(), list[Sequence[int]]()
    for side in names:
        own = np.flatnonzero(sides == side)
        liked = np.searchsorted(own, [one for one in given if sides[one] == side]).astype(int)
        if len(liked) or merit[own].max() > merit.max() - LAST_RESORT / 2 - _STEP * len(names):
            count = max(1, len(liked)) if any(map(has_clusters, names)) and not has_clusters(side) else most
            choose = shortlist if has_clusters(side) else best_segments
            lists.append(own[choose(labels[own], merit[own], count, liked if len(liked) else None)].tolist())
    in_turns = (candidate for candidate in chain(*zip_longest(*lists)) if candidate is not None)
    return np.array(list(dict.fromkeys([*given, *in_turns]))[:most])
