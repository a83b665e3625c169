"""Spaces under the other distances of NbClust. Neighbours, trees and centres stay Euclidean."""

from dataclasses import dataclass

from scipy.spatial.distance import cdist

from skyclust.base.arrays import Floats, ratio
from skyclust.geometry.space import Space

DISTANCES = {
    "euclidean": "euclidean",
    "maximum": "chebyshev",
    "manhattan": "cityblock",
    "canberra": "canberra",
    "minkowski": "minkowski",
}
"""By R's names, SciPy's."""


@dataclass(frozen=True)
class Metric:
    name: str = "euclidean"
    exponent: float = 2.0

    def space(self, points: Floats) -> Space:
        is_euclidean = self.name == "euclidean" or (self.name == "minkowski" and self.exponent == 2)
        return Space(points) if is_euclidean else _OtherSpace(points, self)

    def between(self, first: Floats, second: Floats) -> Floats:
        options = {"p": self.exponent} if self.name == "minkowski" else {}
        distances = cdist(first, second, DISTANCES[self.name], **options)
        if self.name == "canberra" and not first.all() and not second.all():
            # R leaves out the columns where both rows are 0, and scales the sum up for them.
            p = first.shape[1]
            distances = ratio(distances, (p - (first == 0).astype(float) @ (second == 0).T.astype(float)) / p)
        return distances


class _OtherSpace(Space):
    def __init__(self, points: Floats, metric: Metric) -> None:
        super().__init__(points)
        self._metric = metric

    def has_costly_distances(self) -> bool:
        return True

    def _measure(self, rows: slice, targets: slice) -> Floats:
        return self._metric.between(self.points[rows], self.points[targets])
