"""Partitions of one space for every k in a range, by NbClust's nine methods."""

from collections.abc import Sequence

import numpy as np

from skyclust.algorithms.cuts import cut
from skyclust.algorithms.kmeans import kmeans, seed_rows
from skyclust.algorithms.linkage import linkage_of
from skyclust.base.arrays import Ints
from skyclust.base.hashing import generator
from skyclust.base.threads import parallel_map
from skyclust.geometry.space import Space

# By R's name: fastcluster's, and whether to pass it the roots of the distances. It squares them for Ward,
# median and centroid, where R does so only for ward.D2.
_LINKAGES = {
    "ward.D": ("ward", True),
    "ward.D2": ("ward", False),
    "single": ("single", False),
    "complete": ("complete", False),
    "average": ("average", False),
    "mcquitty": ("weighted", False),
    "median": ("median", True),
    "centroid": ("centroid", True),
    "median.D2": ("median", False),
    "centroid.D2": ("centroid", False),
}
METHODS = ("kmeans", *_LINKAGES)
NBCLUST_METHODS = METHODS[:9]
_STARTS = 4


def _kmeans_ladder(space: Space, counts: Sequence[int], seed: int) -> Ints:
    starts = [seed_rows(space, max(counts), generator(seed, f"ladder {start}")) for start in range(_STARTS)]

    def best(count: int) -> Ints:
        return min((kmeans(space, space.points[seeds[:count]], 100) for seeds in starts), key=lambda run: run[1])[0]

    return np.array(parallel_map(best, counts))


def _by_first_appearance(labels: Ints) -> Ints:
    first_rows = np.full(labels.max() + 1, len(labels))
    first_rows[labels[::-1]] = np.arange(len(labels))[::-1]
    return np.argsort(np.argsort(first_rows))[labels]


def ladder(space: Space, method: str, counts: Sequence[int], seed: int) -> Ints:
    """One labeling per count, with clusters numbered as they first appear."""
    if method == "kmeans":
        labelings = _kmeans_ladder(space, counts, seed)
    else:
        name, on_roots = _LINKAGES[method]
        distances = space.condensed_distances()
        labelings = cut(linkage_of(np.sqrt(distances, out=distances) if on_roots else distances, name), counts)
    return np.array([_by_first_appearance(labels) for labels in labelings], np.int32)
