"""A rule of at most three conditions for each cluster, by a beam search on F1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.kind import Condition, Variable
from skyclust.columns.kinds.category import RARE
from skyclust.columns.kinds.number import THRESHOLDS, Number
from skyclust.explanation.records import Rule
from skyclust.model.sql import meets

# Enough to keep a rule from each of a few columns in play.
_BEAM = 6
# More are no longer taken in at a glance.
_MOST_CONDITIONS = 3
# In F1.
_WORTH_A_CONDITION, _PRICE_OF_ROUND_NUMBERS = 0.015, 0.004

Conditions = tuple[Condition, ...]


def _best_conjunction(holds: Floats, is_member: Floats) -> list[int]:
    """`holds` has a row of 0 and 1 per condition."""
    beam: list[list[int]] = [[]]
    best, best_score, reached = beam[0], 0.0, np.zeros(1)
    for _ in range(_MOST_CONDITIONS if is_member.any() else 0):
        masks = np.array([holds[chosen].prod(axis=0) for chosen in beam])
        hits, selected = np.split(np.vstack([masks * is_member, masks]) @ holds.T, 2)
        scores = 2 * hits / (selected + is_member.sum())
        # A condition that adds little would fill the beam with copies of the rule before it.
        scores[scores < reached[:, None] + _WORTH_A_CONDITION * bool(best)] = 0
        if not scores.any():
            break
        # The best few of each block of conditions keep the beam from filling with one column's thresholds.
        leaders = np.argsort(-scores, axis=None, kind="stable")
        blocks = leaders % len(holds) // THRESHOLDS * 2 + leaders % 2
        leaders = leaders[np.sort(np.unique(blocks, return_index=True)[1])][:_BEAM]
        leaders = leaders[scores.flat[leaders] > 0]
        beam = [[*beam[leader // len(holds)], int(leader % len(holds))] for leader in leaders]
        reached = scores.flat[leaders]
        if not best or reached[0] >= best_score + _WORTH_A_CONDITION * (len(beam[0]) - len(best)):
            best, best_score = beam[0], float(reached[0])
    return best


def _rounded(tests: list[tuple[Condition, Floats]], is_member: Bools) -> list[Condition]:
    """Each threshold with as few digits as leave the rule as good: 3000 for 2979.3."""

    def f1(conditions: list[Condition]) -> float:
        met = np.all([one.holds(values) for one, (_, values) in zip(conditions, tests, strict=True)], axis=0)
        return float(2 * np.sum(met & is_member) / (met.sum() + is_member.sum()))

    conditions = [condition for condition, _ in tests]
    least = f1(conditions) - _PRICE_OF_ROUND_NUMBERS if tests else 0
    for place, exact in enumerate(conditions):
        for digits in range(1, 6) if isinstance(exact.variable, Number) else ():
            conditions[place] = replace(exact, codes=(float(f"{exact.codes[0]:.{digits}g}"),))
            if f1(conditions) >= least:
                break
            conditions[place] = exact
    return conditions


def find_conditions(variables: Sequence[Variable], values: Floats, labels: Ints) -> list[Conditions]:
    pairs = [
        (condition, column)
        for one, column in zip(variables, values.T, strict=True)
        for condition in one.conditions(column, labels)
        if condition.operator != "in" or RARE not in condition.value
    ]
    if not pairs:
        return [()] * (labels.max() + 1)
    holds = np.array([condition.holds(column) for condition, column in pairs], np.float32)

    def rule_for(is_member: Bools) -> Conditions:
        tests = [pairs[place] for place in _best_conjunction(holds, is_member.astype(np.float32))]
        return _in_reading_order(_rounded(tests, is_member))

    return [rule_for(labels == cluster) for cluster in range(labels.max() + 1)]


def _in_reading_order(conditions: list[Condition]) -> Conditions:
    """The two ends of a range stand together, the lower one first."""
    columns = [one.column for one in conditions]
    return tuple(sorted(conditions, key=lambda one: (columns.index(one.column), one.operator != ">")))


def count_rows(rules: Sequence[Conditions], columns: dict[str, Floats], labels: Ints) -> Ints:
    """Per cluster: its rows that meet its rule, all rows that do, and all its rows. Counts of batches add up."""
    counts = []
    for cluster, conditions in enumerate(rules):
        # Phrases are alternatives.
        ways = [[one] for one in conditions] if any(one.operator == "has" for one in conditions) else [conditions]
        met, is_member = np.any([meets(way, columns, len(labels)) for way in ways], axis=0), labels == cluster
        counts.append([np.count_nonzero(rows) for rows in (met & is_member, met, is_member)])
    return np.array(counts)


def measured_rule(conditions: Conditions, counts: Ints) -> Rule:
    return Rule(conditions, float(ratio(counts[0], counts[2])), float(ratio(counts[0], counts[1])))
