"""Two coordinates per row, chosen so that a clustering's groups show."""

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.geometry.centres import cluster_means
from skyclust.geometry.components import principal_axes
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space

_ROWS_PER_DIMENSION, _MOST_DIMENSIONS = 12, 24
_ROWS_TESTED = 500


def _discriminant_plane(points: Floats, labels: Ints) -> Floats:
    """The two directions along which the centres lie farthest apart for the spread within clusters."""
    between = cluster_means(points, labels + 1, labels.max() + 2)[labels + 1]
    within = np.cov((points - between).T) + 0.02 * points.var(axis=0).mean() * np.eye(points.shape[1])
    variances, axes = np.linalg.eigh(within)
    whitener = axes / np.sqrt(variances)
    # Two clusters fix only one direction. A little of the total spread settles the other.
    return points @ whitener @ principal_axes(np.vstack([between, 0.1 * points]) @ whitener, 2).directions


def map_of(space: Space, labels: Ints) -> Floats:
    points = space.components(int(np.clip(space.n_rows // _ROWS_PER_DIMENSION, 2, _MOST_DIMENSIONS)))
    if points.shape[1] == 1:
        return np.column_stack([points, np.random.default_rng(0).uniform(-1, 1, len(points)) * points.std()])
    if points.shape[1] == 2:
        return points

    def agreement(plane: Floats) -> float:
        head = plane[:_ROWS_TESTED]
        return float((labels[nearest(head, head, 6).rows] == labels[: len(head), None]).mean())

    planes = [points[:, :2], _discriminant_plane(points, labels), points[:, [0, 2]], points[:, [1, 2]]]
    return max((plane for plane in planes if plane.shape[1] == 2), key=agreement)
