"""Agglomerative clustering. One dendrogram gives every number of clusters."""

import fastcluster
import numpy as np
from scipy.spatial.distance import pdist

from skyclust.base.arrays import Floats
from skyclust.base.threads import once
from skyclust.geometry.space import Space
from skyclust.geometry.trees import Dendrogram, from_linkage_matrix


def linkage_of(condensed: Floats, method: str) -> Dendrogram:
    """Overwrites the distances."""
    return from_linkage_matrix(fastcluster.linkage(condensed, method, preserve_input=False))


@once
def linkage(space: Space, method: str, metric: str = "euclidean") -> Dendrogram:
    """`metric` is SciPy's name. The angle to a row of zeros counts as none."""
    is_euclidean = metric == "euclidean"
    condensed = space.condensed_distances() if is_euclidean else np.nan_to_num(pdist(space.points, metric))
    return linkage_of(condensed, method)
