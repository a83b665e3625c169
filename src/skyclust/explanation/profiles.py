"""Each cluster in the table's units: the columns that set it apart, its typical rows, and a short name."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, ratio
from skyclust.base.labels import cluster_sizes, members_by_cluster
from skyclust.columns.kind import Summary, Variable
from skyclust.geometry.space import Space
from skyclust.indices.agreement import entropies, mutual_information

# A column that separates less than these ten will not add the most to another.
_CONTENDERS = 10
# The share of the labels' entropy that earns a second column, and a third, its place in a title.
_WORTH_NAMING = (0.04, 0.15)


def separation(codes: Ints, labels: Ints) -> Floats:
    """The share of the labels' entropy that each row of codes explains, beyond what chance would."""
    n_codes, n_labels = np.count_nonzero(cluster_sizes(codes + 1), axis=1), len(np.unique(labels))
    entropy = entropies(labels[None])[0]
    chance = np.minimum((n_codes - 1) * (n_labels - 1) / (2 * len(labels)), entropy / 2)
    return np.clip(ratio(mutual_information(labels[None], codes)[0] - chance, entropy - chance), 0.0, 1.0)


def leading_columns(codes: Ints, labels: Ints, separations: Floats) -> list[int]:
    """Up to three columns, each of which adds the most to those before it."""
    contenders = np.argsort(-separations, kind="stable")[:_CONTENDERS].tolist()
    chosen = [contenders.pop(0)]
    cells = codes[chosen[0]] + 1
    for worth in _WORTH_NAMING:
        if not contenders:
            break
        joint = as_ints([np.unique(cells * 64 + codes[column] + 1, return_inverse=True)[1] for column in contenders])
        # Finer cells explain more by chance alone, which labels from other rows measure.
        real, chance = mutual_information(np.array([labels, np.roll(labels, len(labels) // 2)]), joint)
        before = mutual_information(np.array([labels, np.roll(labels, len(labels) // 2)]), as_ints(cells[None]))[:, 0]
        entropy = entropies(labels[None])[0]
        gains = ratio(real - chance, entropy - chance) - ratio(before[0] - before[1], entropy - before[1])
        if gains.max() < worth:
            break
        cells = joint[gains.argmax()]
        chosen.append(contenders.pop(int(gains.argmax())))
    return chosen


_UNIT = re.compile(r"[\s_]*[(\[].*[)\]]$|[\s_](?:[mck]?m|[mk]?g|m?l|m?s|pct|usd|eur)$", re.IGNORECASE)


def plain_names(names: Sequence[str]) -> dict[str, str]:
    """Column names as words without their unit, wherever that leaves them distinct."""
    plain = {name: _UNIT.sub("", name).replace("_", " ").strip() or name for name in names}
    uses = Counter(plain.values())
    return {name: words if uses[words] == 1 else name for name, words in plain.items()}


def cluster_names(
    variables: Sequence[Variable], weights: Floats, profiles: Sequence[dict[str, Summary]], words: dict[str, str]
) -> list[str]:
    """Two marking traits each; a third, and then the number, where names would clash."""
    ranked = []
    for profile in profiles:
        traits = [one.trait(words[one.name], profile[one.name]) for one in variables]
        order = np.argsort(
            [-(size + 0.1) * weight for (size, _), weight in zip(traits, weights, strict=True)], kind="stable"
        )
        ranked.append([traits[place][1] for place in order if weights[place] >= 0.2 * weights.max()])
    short = Counter(", ".join(traits[:2]) for traits in ranked)
    names = [", ".join(traits[: 2 if short[", ".join(traits[:2])] == 1 else 3]) for traits in ranked]
    uses = Counter(names)
    return [f"{name} ({number})" if uses[name] > 1 else name for number, name in enumerate(names)]


def example_rows(space: Space, labels: Ints, most: int = 3) -> list[tuple[Ints, Ints]]:
    """Per cluster, the rows nearest to its centre among their own, and those most among other clusters."""
    nearby = space.neighbours(15).rows
    strangers = (labels[nearby] != labels[:, None]).mean(axis=1)
    examples = []
    for members in members_by_cluster(labels):
        members = members[np.unique(space.first_copies()[members], return_index=True)[1]]
        radii = np.linalg.norm(space.points[members] - np.median(space.points[members], axis=0), axis=1)
        ranked = members[np.lexsort((radii, strangers[members]))]
        count = min(most, (len(ranked) + 1) // 2)
        examples.append((ranked[:count], ranked[count:][::-1][:most]))
    return examples
