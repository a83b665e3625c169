"""Spectral clustering (Ng, Jordan and Weiss, 2001). One set of eigenvectors serves every k."""

import numpy as np

from skyclust.algorithms.kmeans import kmeans
from skyclust.base.arrays import Floats, Ints
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.projection import unit_rows
from skyclust.geometry.space import Space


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
