"""A rule of at most three conditions for each cluster, by a beam search on F1."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.fields import Field
from skyclust.explanation.records import Condition, Rule

_THRESHOLDS = 32
_OUTLINED = 41
_BEAM = 6
_MOST_CONDITIONS = 3
_WORTH_A_CONDITION = 0.015

Conditions = tuple[Condition, ...]


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not at, `high`; as central as those allow."""
    coarsest = -int(np.ceil(np.log10(max(abs(low), abs(high)))))
    rounded = (round(value, digits) for digits in range(coarsest, coarsest + 17) for value in ((low + high) / 2, low))
    return next((value for value in rounded if low <= value < high), low)


def _conditions(field: Field, values: Floats, labels: Ints) -> list[Condition]:
    if field.kind in ("category", "boolean"):
        codes = [float(code) for code in range(len(field.levels) or 2)]
        sets: list[tuple[float, ...]] = [(code,) for code in codes]
        sets += [tuple(other for other in codes if other != code) for code in codes if 3 <= len(codes) <= 4]
        return [Condition(field, "in", levels) for levels in sets]
    known = np.flatnonzero(~np.isnan(values))
    order = known[np.argsort(values[known], kind="stable")]
    ordered, owners = values[order], labels[order]
    # Besides even steps, cut where each of the larger clusters starts and ends.
    firsts, lasts = (np.unique(side, return_index=True)[1][:_OUTLINED] for side in (owners, owners[::-1]))
    steps = np.arange(1, _THRESHOLDS) * len(order) // _THRESHOLDS
    places = np.concatenate([steps, firsts, len(order) - lasts])
    above = np.unique(np.searchsorted(ordered, ordered[places[places < len(order)]]))
    cuts = [_roundest(float(ordered[place - 1]), float(ordered[place])) for place in above[above > 0]]
    return [Condition(field, operator, (cut,)) for cut in cuts for operator in ("<=", ">")]


def _best_conjunction(holds: Floats, is_member: Floats) -> list[int]:
    """`holds` has a row of 0 and 1 per condition."""
    beam: list[list[int]] = [[]]
    best, best_score = beam[0], 0.0
    for _ in range(_MOST_CONDITIONS if is_member.any() else 0):
        masks = np.array([holds[chosen].prod(axis=0) for chosen in beam])
        hits, selected = np.split(np.vstack([masks * is_member, masks]) @ holds.T, 2)
        scores = 2 * hits / (selected + is_member.sum())
        if scores.max() < best_score + _WORTH_A_CONDITION * bool(best):
            break
        # The best few of each block of conditions keep the beam from filling with one column's thresholds.
        leaders = np.argsort(-scores, axis=None, kind="stable")
        blocks = leaders % len(holds) // _THRESHOLDS * 2 + leaders % 2
        leaders = leaders[np.sort(np.unique(blocks, return_index=True)[1])][:_BEAM]
        beam = [[*beam[leader // len(holds)], int(leader % len(holds))] for leader in leaders]
        best, best_score = beam[0], float(scores.max())
    return best


def find_conditions(fields: Sequence[Field], values: Floats, labels: Ints) -> list[Conditions]:
    pairs = [
        (c, column) for field, column in zip(fields, values.T, strict=True) for c in _conditions(field, column, labels)
    ]
    if not pairs:
        return [()] * (labels.max() + 1)
    holds = np.array([condition.holds(column) for condition, column in pairs], np.float32)
    members = ((labels == cluster).astype(np.float32) for cluster in range(labels.max() + 1))
    return [tuple(pairs[place][0] for place in _best_conjunction(holds, member)) for member in members]


def meets(conditions: Conditions, columns: dict[str, Floats], n_rows: int) -> Bools:
    met = np.ones(n_rows, dtype=bool)
    for condition in conditions:
        met &= condition.holds(columns[condition.column])
    return met


def count_rows(rules: Sequence[Conditions], columns: dict[str, Floats], labels: Ints) -> Ints:
    """Per cluster: its rows that meet its rule, all rows that do, and all its rows. Counts of batches add up."""
    counts = []
    for cluster, conditions in enumerate(rules):
        met, is_member = meets(conditions, columns, len(labels)), labels == cluster
        counts.append([np.count_nonzero(rows) for rows in (met & is_member, met, is_member)])
    return np.array(counts)


def measured_rule(conditions: Conditions, counts: Ints) -> Rule:
    return Rule(conditions, float(ratio(counts[0], counts[2])), float(ratio(counts[0], counts[1])))
