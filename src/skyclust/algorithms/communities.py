"""Communities of the neighbour graph: Leiden (Traag et al., 2019), its merged pieces, spectral (Ng et al., 2001)."""

import graspologic_native
import numpy as np

from skyclust.algorithms.kmeans import kmeans
from skyclust.base.arrays import Floats, Ints
from skyclust.base.kernels import kernel
from skyclust.base.labels import cluster_means
from skyclust.geometry.neighbours import Graph
from skyclust.geometry.projection import unit_rows
from skyclust.geometry.space import Space
from skyclust.geometry.trees import Dendrogram, from_edges


def leiden(graph: Graph, resolution: float, seed: int) -> Ints:
    n = len(graph.starts) - 1
    _, communities = graspologic_native.leiden_csr(
        graph.starts.astype(np.int64), graph.targets, graph.weights, n, resolution=resolution, seed=seed
    )
    return np.array([communities[row] for row in range(n)], np.int32)


@kernel
def _merge_strongest(links: Floats, volumes: Floats, power: float, edges: Ints) -> None:
    m = volumes.size
    scales = np.empty(m, np.float64)
    for piece in range(m):
        scales[piece] = volumes[piece] ** -power
    for step in range(m - 1):
        strongest, kept, gone = -1.0, 0, 0
        for a in range(m):
            if volumes[a] > 0.0:
                for b in range(a):
                    strength = links[a, b] * (scales[a] + scales[b])
                    if strength > strongest and volumes[b] > 0.0:
                        strongest, kept, gone = strength, b, a
        edges[step, 0], edges[step, 1] = kept, gone
        for other in range(m):
            links[kept, other] = links[other, kept] = links[kept, other] + links[gone, other]
        volumes[kept], volumes[gone] = volumes[kept] + volumes[gone], 0.0
        scales[kept] = volumes[kept] ** -power


def merge_pieces(graph: Graph, pieces: Ints, power: float) -> Dendrogram:
    """Join the two pieces with the strongest link for their volume, again and again.

    The link is divided by volume to the `power`. At 1 this lowers the normalised cut. At 1/2 it compares
    the link with a flat piece's outline, and so follows thin gaps between large pieces.
    """
    m = int(pieces.max()) + 1
    pairs = pieces[graph.sources].astype(np.int64) * m + pieces[graph.targets]
    links = np.bincount(pairs, graph.weights, m * m).reshape(m, m)
    edges = np.empty((m - 1, 2), np.int32)
    _merge_strongest(links, links.sum(axis=1), power, edges)
    return from_edges(edges, np.arange(m - 1.0))


def _most_orthogonal_rows(embedding: Floats) -> list[int]:
    """The pivots of a QR decomposition, which fall one in each cluster (Damle, Minden and Ying, 2019)."""
    lengths, pivots = np.einsum("ij,ij->i", embedding, embedding), []
    axes = np.zeros((embedding.shape[1],) * 2)
    for axis in axes:
        pivots.append(int(lengths.argmax()))
        rest = embedding[pivots[-1]] - axes.T @ (axes @ embedding[pivots[-1]])
        axis[:] = rest / (np.sqrt(rest @ rest) or 1.0)
        lengths -= (embedding @ axis) ** 2
    return pivots


def spectral(vectors: Floats, n_clusters: int) -> Ints:
    embedding = np.ascontiguousarray(vectors[:, :n_clusters])
    left, _, right = np.linalg.svd(embedding[_most_orthogonal_rows(embedding)].T)
    rough = np.abs(embedding @ (left @ right)).argmax(axis=1)
    sphere = Space(unit_rows(embedding))
    return kmeans(sphere, cluster_means(sphere.points, rough, embedding.shape[1]), rounds=10)[0]
