"""Each cluster in the table's units: the columns that set it apart, and its typical rows."""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints, ratio
from skyclust.base.labels import cluster_sizes, members_by_cluster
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
