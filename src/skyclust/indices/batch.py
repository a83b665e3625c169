"""Labelings of one space, with the statistics that several indices need from one pass over the pairs."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints, blocks
from skyclust.base.kernels import kernel, summing_kernel
from skyclust.base.labels import cluster_means, cluster_sizes, members_by_cluster
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.space import Space

# A tile of distances this size stays in the processor's cache while every labeling reads it.
_TILE_ROWS, _TILE_TARGETS = 512, 128
_FEW_CLUSTERS = 32
SUM, SMALLEST, LARGEST = 0, 1, 2
Visitor = Callable[[slice, list[Floats]], None]


class OwnAndOther(NamedTuple):
    """For each labeling and row, a statistic towards its own cluster and towards the nearest other."""

    own: Floats
    other: Floats


@kernel
def _fold_tile(tile: Floats, slots: Ints, floors: Floats, how: int, out: Floats) -> None:
    for i in range(tile.shape[0]):
        for labeling in range(slots.shape[1]):
            slot = slots[i, labeling]
            if slot < 0:
                continue
            if how == SUM:
                for j in range(tile.shape[1]):
                    out[slot, j] += tile[i, j]
            elif how == LARGEST:
                for j in range(tile.shape[1]):
                    out[slot, j] = max(out[slot, j], tile[i, j])
            else:
                floor = floors[i, labeling]
                for j in range(tile.shape[1]):
                    out[slot, j] = min(out[slot, j], max(tile[i, j], floor))


def fold_distances(
    space: Space, labels: Ints, how: int, floors: Floats | None = None, visit: Visitor | None = None
) -> OwnAndOther:
    """With SUM, the value towards another cluster is the mean. Noise gets zeros.

    With SMALLEST, a distance to row i counts as at least `floors[labeling, i]`. `visit` sees each
    block of rows with its values towards every cluster, one cluster a row.
    """
    counts = labels.max(axis=1) + 1
    starts, n_slots = np.cumsum(counts) - counts, int(counts.sum())
    slots = as_ints(np.where(labels >= 0, labels + starts[:, None], -1).T)
    row_floors = np.zeros(slots.shape) if floors is None else as_floats(floors.T)
    slot_sizes = np.bincount(slots.ravel() + 1)[1:, None]
    result = OwnAndOther(np.empty(labels.shape), np.empty(labels.shape))
    # Where measuring costs far more than folding, it pays to measure each pair only once.
    by_halves = how == SUM and n_slots <= _FEW_CLUSTERS and space.has_costly_distances()
    sums = space.distance_sums(np.any(slots.T[:, None] == np.arange(n_slots)[:, None], axis=0)) if by_halves else None
    if sums is None:
        space.kept_distances()

    def fold(targets: slice) -> None:
        lanes = np.arange(targets.stop - targets.start)
        # The spare last slot is what noise, as index -1, reads and writes.
        out = np.full((n_slots + 1, len(lanes)), np.inf if how == SMALLEST else 0.0)
        if sums is not None:
            out[:-1] = sums[:, targets]
        else:
            for rows in blocks(space.n_rows, _TILE_ROWS):
                tile = space.distances(rows, targets)
                if how == SMALLEST and rows.start <= targets.start < rows.stop:
                    tile[lanes + targets.start - rows.start, lanes] = np.inf
                _fold_tile(tile, slots[rows], row_floors[rows], how, out)
        if visit is not None:
            visit(targets, np.split(out[:-1], starts[1:]))
        own = slots[targets].T
        result.own[:, targets] = out[own, lanes]
        if how == SUM:
            out[:-1] /= slot_sizes
        out[own, lanes] = np.inf
        for labeling, (start, k) in enumerate(zip(starts, counts, strict=True)):
            out[start : start + k].min(axis=0, out=result.other[labeling, targets])

    parallel_map(fold, blocks(space.n_rows, space.n_rows if by_halves else _TILE_TARGETS))
    result.own[labels < 0] = result.other[labels < 0] = 0.0
    return result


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
