"""Whether a dip in density parts a cluster from its closest neighbour."""

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.labels import largest_only
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.space import Space
from skyclust.indices.agreement import contingency

_TOUCHING = 0.02
_MOST_CLUSTERS = 100


def _is_cut_through(points: Floats, is_own: Bools) -> bool:
    """Whether a plane parts two clusters where rows lie as thick as at the centre of the thinner one."""
    centres = cluster_means(points, is_own, 2)
    residuals = points - centres[is_own.astype(int)]
    scatter = residuals.T @ residuals + 1e-3 * points.var(axis=0).sum() * len(points) * np.eye(points.shape[1])
    along = points @ np.linalg.lstsq(scatter, centres[1] - centres[0])[0]
    low, high, border = along[~is_own].mean(), along[is_own].mean(), np.quantile(along, 1 - is_own.mean())
    counts = [np.count_nonzero(np.abs(along - place) <= (high - low) / 6) for place in (border, low, high)]
    return bool(((along > border) == is_own).mean() >= 0.85 and counts[0] >= 0.9 * min(counts[1:]))


def without_valley(space: Space, labels: Ints) -> Bools:
    """For each cluster, whether it runs into its closest neighbour with no dip in density between them."""
    rows, points, found = space.neighbours(10).rows, space.components(10), np.zeros(labels.max() + 1, dtype=bool)
    labels = largest_only(labels, _MOST_CLUSTERS)
    links = contingency(np.repeat(labels, rows.shape[1]), labels[rows].ravel())[:-1, :-1]
    links = np.pad(links, ((0, 0), (0, len(links) - links.shape[1])))
    across = (links + links.T) * (1 - np.eye(len(links)))
    for cluster, other in enumerate(across.argmax(axis=1)):
        if across[cluster, other] > _TOUCHING * links[cluster].sum():
            both = np.isin(labels, [cluster, other])
            found[cluster] = _is_cut_through(points[both], labels[both] == cluster)
    return found
