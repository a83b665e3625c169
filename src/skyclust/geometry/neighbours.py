"""Exact nearest neighbours, their graph, and the smoothest functions on it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints, blocks
from skyclust.base.kernels import kernel, summing_kernel
from skyclust.base.threads import parallel_map
from skyclust.geometry.distances import as_columns, squared_to_point

# A tree beats a vectorised scan only with few columns and many points.
_TREE_MAX_COLUMNS = 4
_TREE_MIN_POINTS = 1500
_SCAN_STRIDE = 32
# On real tables, fewer rounds or neighbours did worse, and more no better. The floor is a share of the mean variance.
_WHITENING_ROWS, _WHITENING_ROUNDS, _WHITENING_NEIGHBOURS, _WHITENING_FLOOR = 1000, 3, 7, 0.01


class Neighbours(NamedTuple):
    """For each query, its neighbours from the nearest outwards."""

    rows: Ints
    distances: Floats


@kernel
def _scan(queries: Floats, columns: Floats, scratch: Floats, rows: Ints, squared: Floats) -> None:
    total, last = columns.shape[1], rows.shape[1] - 1
    for i in range(queries.shape[0]):
        squared_to_point(columns, total, queries[i], scratch)
        worst = np.inf
        for start in range(0, scratch.size, _SCAN_STRIDE):
            # Most strides hold no neighbour, and this test of a whole stride vectorises.
            any_nearer = False
            for j in range(_SCAN_STRIDE):
                any_nearer |= scratch[np.uint64(start + j)] < worst
            if not any_nearer:
                continue
            for j in range(start, start + _SCAN_STRIDE):
                value = scratch[j]
                if value < worst:
                    place = min(j, last)
                    while place > 0 and squared[i, place - 1] > value:
                        squared[i, place], rows[i, place] = squared[i, place - 1], rows[i, place - 1]
                        place -= 1
                    squared[i, place], rows[i, place] = value, j
                    worst = squared[i, last]


def nearest(points: Floats, queries: Floats, count: int = 1) -> Neighbours:
    """The `count` nearest of `points` to each query. An answer does not depend on the other queries."""
    count = min(count, len(points))
    queries = as_floats(queries)
    rows, distances = np.zeros((len(queries), count), np.int32), np.full((len(queries), count), np.inf)
    use_tree = points.shape[1] <= _TREE_MAX_COLUMNS and len(points) >= _TREE_MIN_POINTS
    tree, columns = KDTree(points) if use_tree else None, as_columns(points)

    def search(block: slice) -> None:
        if tree is not None:
            distances[block], rows[block] = tree.query(queries[block], k=np.arange(1, count + 1))
        else:
            scratch = np.full(len(points) + -len(points) % _SCAN_STRIDE, np.inf)
            _scan(queries[block], columns, scratch, rows[block], distances[block])
            np.sqrt(distances[block], out=distances[block])

    parallel_map(search, blocks(len(queries), 4096))
    return Neighbours(rows, distances)


_SPARE_VECTORS = 6
_FILTER_ROUNDS = 6


class Graph(NamedTuple):
    """A symmetric weighted graph in compressed sparse rows."""

    starts: Ints
    targets: Ints
    weights: Floats

    @property
    def sources(self) -> Ints:
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))

    @property
    def degrees(self) -> Floats:
        return np.add.reduceat(self.weights, self.starts[:-1])


class Spectrum(NamedTuple):
    """Eigenpairs of the normalised Laplacian from the smallest up, with one unit vector a column."""

    values: Floats
    vectors: Floats


def closeness(neighbours: Neighbours, scales: Floats) -> Floats:
    """Gaussian weights with local scaling (Zelnik-Manor and Perona, 2004)."""
    rows, distances = neighbours
    # The floor keeps an outlier attached, where it would otherwise take an eigenvector of its own.
    return np.exp(-np.minimum(distances**2 / (scales[:, None] * scales[rows]), 7.0))


def neighbour_graph(neighbours: Neighbours, resolution: float) -> Graph:
    """One-way links count half."""
    rows, (n, count) = neighbours.rows, neighbours.rows.shape
    weights = closeness(neighbours, np.maximum(neighbours.distances[:, (2 * count) // 3], resolution))
    directed = csr_array((weights.ravel(), rows.ravel(), np.arange(n + 1) * count), shape=(n, n))
    both = (directed + directed.T).tocsr()
    return Graph(as_ints(both.indptr), as_ints(both.indices), both.data / 2)


@summing_kernel
def _chebyshev_step(
    starts: Ints, targets: Ints, weights: Floats, shift: float, current: Floats, previous: Floats
) -> None:
    """Overwrite `previous` with (weights - shift) @ current - previous."""
    width = current.shape[1]
    for i in range(current.shape[0]):
        for c in range(width):
            previous[i, c] = -shift * current[i, c] - previous[i, c]
        for edge in range(starts[i], starts[i + 1]):
            j, weight = np.uint32(targets[edge]), weights[edge]
            for c in range(width):
                previous[i, c] += weight * current[j, c]


def smoothest_modes(graph: Graph, count: int) -> Spectrum:
    """Subspace iteration with Chebyshev filters (Zhou and Saad, 2007).

    Lanczos methods miss repeated eigenvalues, and a graph of well-separated clusters has one per cluster.
    """
    n, roots = len(graph.starts) - 1, np.sqrt(graph.degrees)
    adjacency = graph.weights / (roots[graph.sources] * roots[graph.targets])
    width = count + _SPARE_VECTORS
    if n <= 3 * width:
        values, vectors = np.linalg.eigh(csr_array((adjacency, graph.targets, graph.starts), (n, n)).toarray())
        return Spectrum(np.maximum(1 - values[::-1][:count], 0.0), vectors[:, ::-1][:, :count].copy())

    def step(scale: float, shift: float, current: Floats, previous: Floats) -> Floats:
        weights = (scale * adjacency).astype(np.float32)
        _chebyshev_step(graph.starts, graph.targets, weights, np.float32(shift), current, previous)  # type: ignore[arg-type]
        return previous

    # Whole vector registers cost the same as partly filled ones.
    width = min(n, width + -width % 16)
    block = np.random.default_rng(0).standard_normal((n, width), dtype=np.float32)
    edge = 0.5
    for _ in range(_FILTER_ROUNDS):
        # Damp the adjacency eigenvalues in [-1, edge], and let the largest grow by about e^5.
        scale, shift = 2 / (1 + edge), (edge - 1) / (1 + edge)
        degree = int(np.clip(5 / np.arccosh(scale - shift), 3, 60))
        previous, current = block, step(scale, shift, block, np.zeros_like(block))
        for _ in range(degree - 1):
            previous, current = current, step(2 * scale, 2 * shift, current, previous)
        basis, image = current.astype(np.float64), step(1.0, 0.0, current, np.zeros_like(current))
        lengths, axes = np.linalg.eigh(basis.T @ basis)
        whitener = axes / np.sqrt(np.maximum(lengths, 1e-12 * lengths[-1]))
        values, rotation = np.linalg.eigh(whitener.T @ (basis.T @ image) @ whitener)
        vectors = basis @ (whitener @ rotation[:, ::-1])
        block, edge = vectors.astype(np.float32), float(np.clip(values[0], -0.5, 1 - 1e-5))
    return Spectrum(np.maximum(1 - values[::-1][:count], 0.0), vectors[:, :count].copy())


def local_whitener(points: Floats, rounds: int = _WHITENING_ROUNDS) -> Floats:
    """A linear map that shrinks the directions in which neighbours differ, since those run within clusters."""
    points, basis = points[:_WHITENING_ROWS], np.eye(points.shape[1])
    for _ in range(rounds):
        moved = points @ basis
        rows = nearest(moved, moved, _WHITENING_NEIGHBOURS + 1).rows
        steps = (points[rows] - points[:, None]).reshape(-1, points.shape[1])
        if steps.any():
            variances, axes = np.linalg.eigh(steps.T @ steps)
            basis = axes / np.sqrt(np.maximum(variances, 0) / variances.mean() + _WHITENING_FLOOR)
    return basis
