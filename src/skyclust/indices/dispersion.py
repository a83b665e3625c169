"""The two indices of Halkidi and Vazirgiannis (2000, 2001). Smaller is better, and each costs O(npk).

Scat is the mean length of a cluster's vector of column variances, over that of the whole table.
"""

import numpy as np

from skyclust.base.arrays import Floats, ratio
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.distances import as_columns, distances_to
from skyclust.indices.batch import Batch, each_labeling
from skyclust.indices.scatter import centre_gaps
from skyclust.indices.squares import column_squares


def _variance_lengths(batch: Batch, labeling: int) -> Floats:
    return np.hypot.reduce(batch.scatter(labeling).squares, axis=1) / batch.sizes[labeling]


@each_labeling
def _scat(batch: Batch, labeling: int) -> float:
    whole = np.hypot.reduce(column_squares(batch)) / batch.space.n_rows
    return float(ratio(_variance_lengths(batch, labeling).mean(), whole, np.nan))


@each_labeling
def _dis(batch: Batch, labeling: int) -> float:
    gaps = centre_gaps(batch, labeling)
    smallest = gaps[np.triu_indices(len(gaps), 1)].min(initial=gaps.max())
    return float(gaps.max() / smallest * (1 / gaps.sum(axis=1)).sum()) if smallest else np.nan


def sdindex(batch: Batch) -> Floats:
    """Dis(kmax) Scat + Dis, where Dis grows as centres crowd together. So it depends on the range of k."""
    dis = _dis(batch)
    return dis[np.argmax(batch.n_clusters == batch.most_clusters)] * _scat(batch) + dis


@each_labeling
def _dens(batch: Batch, labeling: int) -> float:
    labels, k = batch.labels[labeling], batch.n_clusters[labeling]
    (centres, radii, _), gaps = batch.scatter(labeling), centre_gaps(batch, labeling)
    squared_reach = _variance_lengths(batch, labeling).sum() / k**2
    to_centres = distances_to(centres, as_columns(batch.space.shifted()), squared=True).T
    # Apollonius's theorem gives the distance to the midpoint of two centres.
    to_midpoints = (radii[:, None] ** 2 + to_centres) / 2 - (gaps**2 / 4)[labels]
    sizes = batch.sizes[labeling][:, None]
    midway, near = ((cluster_means(d <= squared_reach, labels, k) * sizes).round() for d in (to_midpoints, to_centres))
    at_centre = np.diag(near) + (np.zeros_like(near) if batch.as_nbclust else near)
    densities = ratio(midway + midway.T, np.maximum(at_centre, at_centre.T))
    return float(ratio(densities.sum() - np.trace(densities), k * (k - 1), np.nan))


def sdbw(batch: Batch) -> Floats:
    """Scat, plus the mean over pairs of clusters of the density midway against that at the denser centre.

    NbClust counts only a cluster's own rows at its centre.
    """
    return _scat(batch) + _dens(batch)
