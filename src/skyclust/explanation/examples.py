"""Typical and borderline rows of each cluster."""

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.labels import members_by_cluster
from skyclust.geometry.space import Space

_SHOWN = 3


def example_rows(space: Space, labels: Ints) -> list[tuple[Ints, Ints]]:
    """Per cluster, the rows nearest to its centre among their own, and those most among other clusters."""
    nearby = space.neighbours(15).rows
    strangers = (labels[nearby] != labels[:, None]).mean(axis=1)
    examples = []
    for members in members_by_cluster(labels):
        members = members[np.unique(space.first_copies()[members], return_index=True)[1]]
        radii = np.linalg.norm(space.points[members] - np.median(space.points[members], axis=0), axis=1)
        ranked = members[np.lexsort((radii, strangers[members]))]
        count = min(_SHOWN, (len(ranked) + 1) // 2)
        examples.append((ranked[:count], ranked[count:][::-1][:_SHOWN]))
    return examples
