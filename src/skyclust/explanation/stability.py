"""Two separate facts about clusters: whether they lie apart or touch, and whether they reproduce."""

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.labels import largest_only
from skyclust.geometry.space import Space
from skyclust.geometry.valleys import dividing_line
from skyclust.indices.agreement import contingency

# The share of a cluster's links to neighbours that may lead into another cluster by chance.
_STRAY_LINKS = 0.02
# Rows at a border lie this much thinner than at the centres if two Gaussians are about four deviations apart.
_DEEP = 0.4
# The table of links grows with the square of this.
_MOST_COMPARED = 500


def stability_word(jaccard: float, has_structure: bool) -> str:
    """A cut through one population can come back every time, and is no less arbitrary for it."""
    if not has_structure:
        return "arbitrary"
    return "stable" if jaccard >= 0.85 else "uncertain" if jaccard >= 0.65 else "unstable"


def _has_valley(first: Floats, second: Floats) -> bool:
    """Whether a plane parts two clusters where rows lie far thinner than at the centre of either."""
    along, is_second = (
        np.vstack([first, second]) @ dividing_line(first, second),
        np.arange(len(first) + len(second)) >= len(first),
    )
    low, high = along[~is_second].mean(), along[is_second].mean()
    border = np.quantile(along, 1 - is_second.mean(), method="midpoint")
    counts = [np.count_nonzero(np.abs(along - place) <= (high - low) / 8) for place in (border, low, high)]
    return bool(((along > border) == is_second).mean() >= 0.9 and counts[0] <= _DEEP * min(counts[1:]))


def lie_apart(space: Space, labels: Ints) -> Bools:
    """For each cluster, whether a gap or a deep dip in density parts it from every other."""
    rows, points, apart = space.neighbours(10).rows, space.components(10), np.ones(labels.max() + 1, dtype=bool)
    labels = largest_only(labels, _MOST_COMPARED)
    links = contingency(np.repeat(labels, rows.shape[1]), labels[rows].ravel())[:-1, :-1]
    links = np.pad(links, ((0, 0), (0, len(links) - links.shape[1])))
    totals = links.sum(axis=1)
    for pair in np.argwhere(np.triu(links + links.T > _STRAY_LINKS * np.minimum(totals, totals[:, None]), 1)):
        apart[pair] &= _has_valley(points[labels == pair[0]], points[labels == pair[1]])
    return apart
