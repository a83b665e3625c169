"""Indices built on each row's nearest neighbour inside and outside its cluster."""

import numpy as np

from skyclust.base.arrays import Floats, blocks, ratio
from skyclust.base.threads import parallel_map
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch, each_labeling

_FLAT_DENSITY = 1e-12


def cdr(batch: Batch) -> Floats:
    """Contiguous density region: how unevenly clusters are filled (Rojas-Thomas and Santos, 2021).

    With l the distance to the nearest member and L its cluster's mean, the mean over rows of |l - L| / L.
    At least 0, smaller is better, O(n^2) per labeling. A cluster made of copies adds 0. Undefined for a
    cluster of one row.
    """
    values = np.full(len(batch), np.nan)
    for labeling, gaps in enumerate(batch.nearest_members().own):
        if batch.sizes[labeling].min() > 1:
            usual = (batch.per_cluster(np.add, labeling, gaps) / batch.sizes[labeling])[batch.labels[labeling]]
            values[labeling] = ratio(np.abs(gaps - usual), usual)[batch.kept[labeling]].mean()
    return values


def cop(batch: Batch) -> Floats:
    """The size-weighted mean of a cluster's spread over its gap to the rest (Gurrutxaga et al., 2010).

    The spread is the mean distance to the centre, and the gap the smallest distance from a member to a
    non-member. Smaller is better, O(n^2) per labeling. Copies of a row in two clusters make it infinite.
    """
    nearest_outside = batch.nearest_members().other

    def formula(batch: Batch, labeling: int) -> float:
        gaps = batch.per_cluster(np.minimum, labeling, nearest_outside[labeling])
        radii = batch.per_cluster(np.add, labeling, batch.scatter(labeling).radii)
        return float(ratio(radii, gaps, np.inf).sum() / batch.n_kept[labeling])

    return each_labeling(formula)(batch)


def scott_bandwidth(space: Space) -> float:
    spread = float(np.sqrt(space.points.var(axis=0).mean())) or 1.0
    return spread * space.n_rows ** (-1 / (space.n_columns + 4))


def _log_densities(batch: Batch) -> Floats:
    space, kept = batch.space, batch.kept.astype(float)
    bandwidth = batch.bandwidth or scott_bandwidth(space)

    def densities(targets: slice) -> Floats:
        total = np.zeros((len(batch), targets.stop - targets.start))
        for rows in blocks(space.n_rows, 1024):
            tile = space.distances(rows, targets)
            tile /= bandwidth
            np.square(tile, out=tile)
            # Beyond this the term is lost beside the row's own 1, and underflow is slow.
            np.minimum(tile, 200.0, out=tile)
            tile *= -0.5
            total += kept[:, rows] @ np.exp(tile, out=tile)
        return total

    return np.log(np.hstack(parallel_map(densities, blocks(space.n_rows, 128))))


def viasckde(batch: Batch) -> Floats:
    """A nearest-neighbour silhouette weighted by kernel density (Senol, 2022), in its size-weighted form.

    The mean over rows of w (b - a) / max(a, b): a and b are the distances to the nearest row inside and
    outside the cluster, and w the log density scaled to [0, 1] within the cluster. The Gaussian kernel's
    bandwidth defaults to Scott's rule. In [-1, 1], larger is better, O(n^2) per labeling. Undefined for a
    cluster of one row.
    """
    inside, outside = batch.nearest_members()
    values = np.full(len(batch), np.nan)
    for labeling, density in enumerate(_log_densities(batch)):
        labels, sizes = batch.labels[labeling], batch.sizes[labeling]
        if sizes.min() > 1:
            lowest = batch.per_cluster(np.minimum, labeling, density)[labels]
            span = batch.per_cluster(np.maximum, labeling, density)[labels] - lowest
            weights = np.where(span > _FLAT_DENSITY, ratio(density - lowest, span), 1 / sizes[labels])
            a, b = inside[labeling], outside[labeling]
            values[labeling] = (weights * ratio(b - a, np.maximum(a, b)))[batch.kept[labeling]].mean()
    return values
