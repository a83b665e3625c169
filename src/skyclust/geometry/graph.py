"""The neighbour graph, and the smoothest functions on it."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import summing_kernel
from skyclust.geometry.neighbours import Neighbours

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
