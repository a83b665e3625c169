"""A rule of at most three conditions for each cluster, by a beam search on F1."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.columns.kind import Condition, Variable
from skyclust.columns.kinds.number import THRESHOLDS
from skyclust.explanation.records import Rule
from skyclust.model.sql import meets

# Enough to keep a rule from each of a few columns in play.
_BEAM = 6
# More are no longer taken in at a glance.
_MOST_CONDITIONS = 3
# In F1.
_WORTH_A_CONDITION = 0.015

Conditions = tuple[Condition, ...]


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
        blocks = leaders % len(holds) // THRESHOLDS * 2 + leaders % 2
        leaders = leaders[np.sort(np.unique(blocks, return_index=True)[1])][:_BEAM]
        beam = [[*beam[leader // len(holds)], int(leader % len(holds))] for leader in leaders]
        best, best_score = beam[0], float(scores.max())
    return best


def find_conditions(variables: Sequence[Variable], values: Floats, labels: Ints) -> list[Conditions]:
    pairs = [
        (c, column) for one, column in zip(variables, values.T, strict=True) for c in one.conditions(column, labels)
    ]
    if not pairs:
        return [()] * (labels.max() + 1)
    holds = np.array([condition.holds(column) for condition, column in pairs], np.float32)
    members = ((labels == cluster).astype(np.float32) for cluster in range(labels.max() + 1))
    return [_in_reading_order([pairs[place][0] for place in _best_conjunction(holds, member)]) for member in members]


def _in_reading_order(conditions: list[Condition]) -> Conditions:
    """The two ends of a range stand together, the lower one first."""
    columns = [one.column for one in conditions]
    return tuple(sorted(conditions, key=lambda one: (columns.index(one.column), one.operator != ">")))


def count_rows(rules: Sequence[Conditions], columns: dict[str, Floats], labels: Ints) -> Ints:
    """Per cluster: its rows that meet its rule, all rows that do, and all its rows. Counts of batches add up."""
    counts = []
    for cluster, conditions in enumerate(rules):
        met, is_member = meets(conditions, columns, len(labels)), labels == cluster
        counts.append([np.count_nonzero(rows) for rows in (met & is_member, met, is_member)])
    return np.array(counts)


def measured_rule(conditions: Conditions, counts: Ints) -> Rule:
    return Rule(conditions, float(ratio(counts[0], counts[2])), float(ratio(counts[0], counts[1])))
