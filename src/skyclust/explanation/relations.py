"""How a clustering relates to the first one."""

import numpy as np

from skyclust.base.arrays import Ints, ratio
from skyclust.base.phrases import listed
from skyclust.explanation.records import Relation
from skyclust.indices.agreement import adjusted_mutual_information, contingency

FIRST = Relation("first", "The recommended clustering.")
_NESTED, _UNRELATED, _SIMILAR = 0.9, 0.15, 0.75
_LONGEST = 40


def _families(table: Ints) -> dict[int, list[int]]:
    """For each row of the table that has several, the columns that lie mostly in it."""
    homes = table.argmax(axis=0)
    return {int(row): np.flatnonzero(homes == row).tolist() for row in np.flatnonzero(np.bincount(homes) > 1)}


def _sentence(verb: str, parts: list[str], table: Ints) -> str:
    """Name the groups only if that is short."""
    if len(detail := "; ".join(parts)) > _LONGEST:
        detail = f"{table.shape[0]} groups into {table.shape[1]}"
    return f"{verb} clustering 1's {detail}."


def relate(first: Ints, labels: Ints) -> Relation:
    full = contingency(first, labels)
    table = full[:-1, :-1]
    if adjusted_mutual_information(first[None], labels[None])[0, 0] < _UNRELATED:
        return Relation("unrelated", "Unrelated to clustering 1: another way to group the same rows.")
    within_first, within_own = (float(ratio(table.max(axis=axis).sum(), table.sum())) for axis in (0, 1))
    split, merged = _families(table), _families(table.T)
    if within_first >= _NESTED and split and not merged:
        parts = [f"group {whole} into {len(pieces)}" for whole, pieces in split.items()]
        return Relation("splits", _sentence("Splits", parts, table))
    if within_own >= _NESTED and merged and not split:
        parts = [f"groups {listed(list(map(str, pieces)))}" for pieces in merged.values()]
        return Relation("merges", _sentence("Merges", parts, table))
    kept = min(table.max(axis=0).sum(), table.max(axis=1).sum()) + full[-1, -1]
    if not split and not merged and min(within_first, within_own) >= _SIMILAR:
        return Relation(
            "similar", f"The groups of clustering 1, with {1 - kept / full.sum():.0%} of the rows placed otherwise."
        )
    return Relation("overlaps", "Overlaps with clustering 1, but draws its borders elsewhere.")
