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
# The edge of an even shape alone gives 1.4.
_THINNER = 1.5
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


def _thins_out(space: Space, first: Bools, second: Bools) -> bool:
    """Whether the rows that link two clusters have their neighbours much further off than is usual in either."""
    rows, distances = space.neighbours(10)
    is_border = (first & second[rows].any(axis=1)) | (second & first[rows].any(axis=1))
    border, *insides = (np.median(distances[own, -1]) for own in (is_border, first, second))
    return bool(border >= _THINNER * min(insides))


def lie_apart(space: Space, labels: Ints) -> Bools:
    """For each cluster, whether a gap or a deep dip in density parts it from every other."""
    rows, points, apart = space.neighbours(10).rows, space.components(10), np.ones(labels.max() + 1, dtype=bool)
    labels = largest_only(labels, _MOST_COMPARED)
    links = contingency(np.repeat(labels, rows.shape[1]), labels[rows].ravel())[:-1, :-1]
    links = np.pad(links, ((0, 0), (0, len(links) - links.shape[1])))
    totals = links.sum(axis=1)
    are_many = links + links.T > _STRAY_LINKS * np.minimum(totals, totals[:, None])
    # A cut across a thin shape is short, and has few links too.
    for pair in np.argwhere(np.triu(links + links.T if space.n_columns <= 3 else are_many, 1)):
        first, second = labels == pair[0], labels == pair[1]
        if apart[pair].any() and (are_many[*pair] or not _thins_out(space, first, second)):
            apart[pair] &= _has_valley(points[first], points[second])
    return apart
