"""Short names for clusters, which tell each from its siblings and agree with its rule."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import Condition, Summary, Trait, Variable
from skyclust.columns.kinds.category import RARE

_UNIT = re.compile(r"[\s_]*[(\[].*[)\]]$|[\s_](?:[mck]?m|[mk]?g|m?l|m?s|pct|usd|eur)$", re.IGNORECASE)
# Two traits make a name, and a third is read only if it is needed.
_USUAL_TRAITS, _MOST_TRAITS = 2, 3
# Of the best column's separation. A column with less says nothing about these clusters.
_RELEVANT = 0.2
# A weaker trait is worth a word only if the rule has it, or a sibling differs in it.
_MARKED = 0.4


def plain_names(names: Sequence[str]) -> dict[str, str]:
    """Column names as words without their unit, wherever that leaves them distinct."""
    plain = {name: _UNIT.sub("", name).replace("_", " ").strip() or name for name in names}
    uses = Counter(plain.values())
    return {name: words if uses[words] == 1 else name for name, words in plain.items()}


def _contradicts(trait: Trait, conditions: Sequence[Condition]) -> bool:
    """As "high income" would beside a rule that only caps it."""
    return {one.operator for one in conditions} == {"<=" if trait.side > 0 else ">"} and trait.side != 0


def _chosen(traits: Sequence[Sequence[Trait]], cluster: int, ranked: list[int], marked: set[int]) -> list[int]:
    """The columns of one name. As long as it is also true of a sibling, the next is one in which that differs."""
    chosen, alike = list[int](), [own for number, own in enumerate(traits) if number != cluster]
    while len(chosen) < (_MOST_TRAITS if alike else _USUAL_TRAITS):
        left = [column for column in ranked if column not in chosen]
        telling = [column for column in left if any(own[column].text != traits[cluster][column].text for own in alike)]
        filling = [column for column in left if column in marked] if len(chosen) < _USUAL_TRAITS else []
        if not (options := telling or filling or left[: not chosen]):
            break
        chosen.append(options[0])
        alike = [own for own in alike if own[options[0]].text == traits[cluster][options[0]].text]
    return chosen


def cluster_names(
    variables: Sequence[Variable],
    weights: Floats,
    profiles: Sequence[dict[str, Summary]],
    overall: dict[str, Summary],
    rules: Sequence[Sequence[Condition]],
    words: dict[str, str],
) -> list[str]:
    traits = [[one.trait(words[one.name], own[one.name], overall[one.name]) for one in variables] for own in profiles]
    columns = []
    for cluster, (own, rule) in enumerate(zip(traits, rules, strict=True)):
        tests = [[condition for condition in rule if condition.column == one.name] for one in variables]
        scores = np.array([(t.strength + 0.2) * (1 + 2 * bool(c)) for t, c in zip(own, tests, strict=True)]) * weights
        ranked = [
            column
            for column in np.argsort(-scores, kind="stable").tolist()
            if own[column].text
            and not own[column].text.endswith(RARE)
            and (tests[column] or weights[column] >= _RELEVANT * weights.max())
            and not _contradicts(own[column], tests[column])
        ]
        columns.append(_chosen(traits, cluster, ranked, {c for c in ranked if tests[c] or own[c].strength >= _MARKED}))
    parts = [[own[column].text for column in chosen] for own, chosen in zip(traits, columns, strict=True)]

    # Where grades such as "high" are true of two clusters, the medians still differ.
    for cluster, chosen in enumerate(columns):
        twins = [
            n
            for n, own in enumerate(traits)
            if n != cluster and all(own[c].text == traits[cluster][c].text for c in chosen)
        ]
        for place, one in enumerate(variables[column] for column in chosen):
            median = profiles[cluster][one.name].text.split(" (")[0]
            differs = any(profiles[twin][one.name].text.split(" (")[0] != median for twin in twins)
            if differs and profiles[cluster][one.name].quartiles and "%" not in median:
                parts[cluster][place] = f"{words[one.name]} around {median}"
                break
    uses = Counter(map(frozenset, parts))
    return [
        ", ".join(own) if own and uses[frozenset(own)] == 1 else f"{', '.join(own) or 'mixed'} ({number})"
        for number, own in enumerate(parts)
    ]
