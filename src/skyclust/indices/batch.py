"""Labelings of one space, with the statistics that several indices need."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import summing_kernel
from skyclust.base.labels import cluster_sizes, members_by_cluster
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.space import Space
from skyclust.indices.folding import LARGEST, SMALLEST, SUM, OwnAndOther, fold_distances

_CELLS_FOR_THREADS = 50_000


class Scatter(NamedTuple):
    centres: Floats
    """Less the first row, so that a large offset costs no digits."""
    radii: Floats
    """Each row's distance to its cluster's centre; zero for noise."""
    squares: Floats
    """Per cluster and column, the sum of squares around the centre."""


@summing_kernel
def _fill_scatter(points: Floats, labels: Ints, sizes: Ints, centres: Floats, radii: Floats, squares: Floats) -> None:
    n, d = points.shape
    residuals = np.empty(d, np.float64)
    for i in range(n):
        if labels[i] >= 0:
            cluster = labels[i]
            for c in range(d):
                residuals[c] = points[i, c] - points[0, c]
            for c in range(d):
                centres[cluster, c] += residuals[c]
    for cluster in range(sizes.size):
        for c in range(d):
            centres[cluster, c] /= sizes[cluster]
    for i in range(n):
        cluster, total = labels[i], 0.0
        if cluster >= 0:
            for c in range(d):
                residuals[c] = points[i, c] - points[0, c]
            for c in range(d):
                square = (residuals[c] - centres[cluster, c]) ** 2
                squares[cluster, c] += square
                total += square
            radii[i] = np.sqrt(total)


class Batch:
    """A stack of labelings, each with clusters 0 to K - 1. Rows labelled -1 take no part."""

    def __init__(
        self,
        space: Space,
        labels: Ints,
        bandwidth: float | None = None,
        references: Callable[[], Iterable["Batch"]] | None = None,
    ) -> None:
        self.space = space
        self.labels = as_ints(labels)
        self.bandwidth = bandwidth
        self.as_nbclust = False
        """Whether to follow NbClust where it departs from the published formulas."""
        self.references = references
        """Makes batches by the same method from tables without clusters."""
        self.kept = self.labels >= 0
        self.n_clusters = self.labels.max(axis=1) + 1
        self.most_clusters = int(self.n_clusters.max())
        """The top of the range of k, where the batch is a ladder."""
        self.sizes = [row[:k] for row, k in zip(cluster_sizes(self.labels), self.n_clusters, strict=True)]
        self.n_kept = np.array([sizes.sum() for sizes in self.sizes], np.int64)

    def __len__(self) -> int:
        return len(self.labels)

    def under(self, as_nbclust: bool) -> "Batch":
        """These labelings under either set of definitions. The statistics of this class hold for both."""
        other = copy(self)
        shared = {key: value for key, value in vars(self).get("_answers", {}).items() if key[0].startswith("Batch.")}
        vars(other).update(as_nbclust=as_nbclust, _answers=shared, _locks={})
        return other

    @once
    def members(self, labeling: int) -> list[Ints]:
        return members_by_cluster(self.labels[labeling])

    @once
    def _rows_by_cluster(self, labeling: int) -> Ints:
        return np.concatenate(self.members(labeling))

    def per_cluster(self, reduce: np.ufunc, labeling: int, values: Floats) -> Floats:
        """Reduce one value per row within each cluster."""
        sizes = self.sizes[labeling]
        return reduce.reduceat(values[self._rows_by_cluster(labeling)], np.cumsum(sizes) - sizes)

    def row_mean(self, values: Floats) -> Floats:
        """Average one value per labeling and row over the rows that take part."""
        return np.where(self.kept, values, 0.0).sum(axis=1) / self.n_kept

    @once
    def own_sizes(self) -> Ints:
        return np.stack([sizes[labels] for sizes, labels in zip(self.sizes, self.labels, strict=True)])

    def residuals(self, labeling: int, points: Floats) -> Floats:
        """Each row of `points` less its cluster's mean; zero for noise."""
        labels = self.labels[labeling]
        residuals = points - cluster_means(points, labels, self.n_clusters[labeling]).take(labels, axis=0)
        residuals[~self.kept[labeling]] = 0.0
        return residuals

    @once
    def scatter(self, labeling: int) -> Scatter:
        shape = self.n_clusters[labeling], self.space.n_columns
        scatter = Scatter(np.zeros(shape), np.zeros(self.space.n_rows), np.zeros(shape))
        _fill_scatter(self.space.points, self.labels[labeling], self.sizes[labeling], *scatter)
        return scatter

    def neighbour(self, labeling: int, step: int) -> int | None:
        """The labeling with `step` more clusters, if the batch has one."""
        found = np.flatnonzero(self.n_clusters == self.n_clusters[labeling] + step)
        return int(found[0]) if len(found) else None

    def shifted(self, values: Floats, step: int) -> Floats:
        """For each labeling the value of its neighbour, or NaN."""
        others = [self.neighbour(labeling, step) for labeling in range(len(self))]
        return np.array([np.nan if other is None else values[other] for other in others])

    @once
    def farthest_members(self) -> Floats:
        return fold_distances(self.space, self.labels, LARGEST).own

    @once
    def distance_sums(self) -> OwnAndOther:
        """The summed distance to a row's own cluster, and the smallest mean distance to another."""
        return fold_distances(self.space, self.labels, SUM)

    @once
    def nearest_members(self) -> OwnAndOther:
        """The distance to the nearest other row of the same cluster, and of any other cluster."""
        return fold_distances(self.space, self.labels, SMALLEST)


def each_labeling(formula: Callable[[Batch, int], float]) -> Callable[[Batch], Floats]:
    """Turn the formula for one labeling into an index over a batch."""

    def index(batch: Batch) -> Floats:
        # Threads only get in each other's way on small arrays.
        spread = parallel_map if batch.space.points.size > _CELLS_FOR_THREADS else map
        return np.array(list(spread(lambda labeling: formula(batch, labeling), range(len(batch)))), float)

    index.__doc__ = formula.__doc__
    return index
