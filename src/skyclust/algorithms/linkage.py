"""Agglomerative clustering. One dendrogram gives every number of clusters."""

import fastcluster

from skyclust.base.threads import once
from skyclust.geometry.dendrogram import Dendrogram, from_linkage_matrix
from skyclust.geometry.space import Space


@once
def linkage(space: Space, method: str) -> Dendrogram:
    condensed = space.condensed_distances()
    return from_linkage_matrix(fastcluster.linkage(condensed, method, preserve_input=False))
