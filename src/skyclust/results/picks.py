"""A chosen candidate, with its labels for every input row."""

from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.labels import cluster_sizes


@dataclass(frozen=True)
class Pick:
    candidate: int
    labels: Ints
    numbering: Ints
    """The final number of each of the candidate's clusters, by size in the whole table; then -1 for noise."""


def numbered_by_size(candidate: int, labels: Ints) -> Pick:
    by_size = np.argsort(-cluster_sizes(labels[None])[0], kind="stable")
    numbering = np.append(np.argsort(by_size), -1).astype(np.int32)
    return Pick(candidate, numbering[labels], numbering)
