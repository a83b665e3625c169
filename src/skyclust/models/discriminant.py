"""Smooth borders between clusters: nearest centre, or linear or quadratic discriminants."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.labels import members_by_cluster
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.distances import as_columns, distances_to
from skyclust.geometry.projection import multiply

_ROWS_PER_DIMENSION = 4


@dataclass(frozen=True)
class Discriminant:
    """A row goes to the cluster with the least whitened squared distance plus offset."""

    centres: Floats
    whiteners: Floats
    """None, one for all clusters, or one per cluster, stacked."""
    offsets: Floats

    def predict(self, points: Floats) -> Ints:
        if len(self.whiteners) > 1:
            pairs = zip(self.centres, self.whiteners, strict=True)
            costs = np.vstack([_squared(centre[None], points, whitener) for centre, whitener in pairs])
        else:
            costs = _squared(self.centres, points, self.whiteners[0] if len(self.whiteners) else None)
        return (costs + self.offsets[:, None]).argmin(axis=0).astype(np.int32)


def _squared(centres: Floats, points: Floats, whitener: Floats | None) -> Floats:
    if whitener is not None:
        centres, points = multiply(centres, whitener), multiply(points, whitener)
    return distances_to(centres, as_columns(points), squared=True)


def discriminants(points: Floats, labels: Ints) -> Iterator[Discriminant]:
    """Rules fitted to the rows that are in a cluster, from the simplest up."""
    members, d = members_by_cluster(labels), points.shape[1]
    centres = cluster_means(points, labels, len(members))
    yield Discriminant(centres, np.empty((0, d, d)), np.zeros(len(members)))

    sizes = np.array([len(rows) for rows in members])
    if sizes.sum() < _ROWS_PER_DIMENSION * d:
        return
    residuals = [points[rows] - centre for rows, centre in zip(members, centres, strict=True)]
    scatters = np.array([residual.T @ residual for residual in residuals])
    pooled = scatters.sum(axis=0) / sizes.sum() + np.eye(d) * 1e-6 * points.var(axis=0).mean()
    shapes = [pooled[None]]
    if sizes.mean() >= _ROWS_PER_DIMENSION * d:
        shapes.append((scatters + pooled) / (sizes + 1)[:, None, None])
    for covariances in shapes:
        variances, axes = np.linalg.eigh(covariances)
        offsets = np.log(variances).sum(axis=1) - 2 * np.log(sizes)
        yield Discriminant(centres, axes / np.sqrt(variances)[:, None, :], offsets)
