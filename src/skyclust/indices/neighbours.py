"""Indices built on neighbours: each row's nearest inside and outside its cluster, and DBCV's spanning trees."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, blocks, ratio
from skyclust.base.kernels import kernel, summing_kernel
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.distances import as_columns, squared_to_point
from skyclust.geometry.space import Space
from skyclust.geometry.trees import spanning_tree
from skyclust.indices.batch import SMALLEST, Batch, each_labeling, fold_distances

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


class _Interior(NamedTuple):
    floors: Floats
    """The squared core distance of each member inside the cluster's tree, and infinity for its leaves."""
    sparseness: float


@summing_kernel
def _fill_cores(points: Floats, columns: Floats, cores: Floats) -> None:
    n, d = points.shape
    base, power = np.empty(n, np.float64), np.empty(n, np.float64)
    bits, scratch = base.view(np.uint64), np.empty(1, np.uint64)
    for i in range(n):
        squared_to_point(columns, n, points[i], base)
        # Taking one from the bits sends zeros to the top, and a minimum of integers vectorises.
        smallest = np.uint64(2**64 - 1)
        for j in range(n):
            smallest = min(smallest, bits[j] - np.uint64(1))
        scratch[0] = smallest + np.uint64(1)
        nearest = scratch.view(np.float64)[0]
        # Terms are taken relative to the nearest neighbour's, so that s^-d cannot leave the float range.
        for j in range(n):
            base[j] = power[j] = nearest / base[j] if base[j] > 0.0 else 0.0
        bit = 1
        while 2 * bit <= d:
            bit *= 2
        while bit > 1:
            bit //= 2
            odd = (d & bit) != 0
            for j in range(n):
                value = power[j] * power[j] * (base[j] if odd else 1.0)
                power[j] = value if value > 1e-100 else 0.0
        total = 0.0
        for j in range(n):
            total += power[j]
        cores[i] = nearest * (total / (n - 1)) ** (-1.0 / d) if nearest > 0.0 else 0.0


@kernel
def _keep_interior(rows: Ints, parents: Ints, weights: Floats, cores: Floats) -> float:
    """Make the cores of the tree's leaves infinite. Returns the heaviest inner edge, or else the heaviest."""
    n = cores.size
    degrees = np.zeros(n, np.int64)
    for edge in range(1, n):
        degrees[rows[edge]] += 1
        degrees[parents[edge]] += 1
    heaviest = heaviest_inner = -1.0
    for edge in range(1, n):
        heaviest = max(heaviest, weights[edge])
        if min(degrees[rows[edge]], degrees[parents[edge]]) >= 2:
            heaviest_inner = max(heaviest_inner, weights[edge])
    for row in range(n):
        cores[row] = cores[row] if degrees[row] >= min(2, n - 1) else np.inf
    return heaviest_inner if heaviest_inner >= 0.0 else heaviest


@once
def _interior(space: Space, members: bytes) -> _Interior:
    """The costly half of DBCV. It is kept with the space, since the labelings of a search share clusters."""
    points = space.points[np.frombuffer(members, np.int64)]
    cores = np.empty(len(points))
    _fill_cores(points, as_columns(points), cores)
    return _Interior(cores, _keep_interior(*spanning_tree(points, cores), cores))


def dbcv(batch: Batch) -> Floats:
    """How far the sparsest place inside each cluster stays under its gap to the others (Moulavi et al., 2014).

    In [-1, 1], larger is better, O(n^2) per labeling. It follows its authors' MATLAB code: squared
    distances, and spanning trees whose ties go to the earliest row, so the order of rows matters.
    `hdbscan.validity_index` is a different index. Undefined for a cluster of one row.
    """
    defined = [labeling for labeling, sizes in enumerate(batch.sizes) if sizes.min() > 1]
    floors = np.full(batch.labels.shape, np.inf)

    def sparseness_of(labeling: int) -> list[float]:
        found = [_interior(batch.space, members.tobytes()) for members in batch.members(labeling)]
        floors[labeling, np.concatenate(batch.members(labeling))] = np.concatenate([f.floors for f in found])
        return [interior.sparseness for interior in found]

    all_sparseness = parallel_map(sparseness_of, defined)
    reach = np.maximum(fold_distances(batch.space, batch.labels, SMALLEST, np.sqrt(floors)).other ** 2, floors)
    values = np.full(len(batch), np.nan)
    for labeling, sparseness in zip(defined, all_sparseness, strict=True):
        gaps = batch.per_cluster(np.minimum, labeling, reach[labeling])
        validity = ratio(gaps - sparseness, np.maximum(gaps, sparseness))
        values[labeling] = batch.sizes[labeling] @ validity / batch.n_kept[labeling]
    return values
