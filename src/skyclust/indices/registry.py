"""Every index, with its direction and the case in which it has no value."""

from collections.abc import Callable
from dataclasses import dataclass

from skyclust.base.arrays import Floats
from skyclust.base.errors import check_choice
from skyclust.indices import dbcv, neighbours, pairwise, scatter, separability
from skyclust.indices.batch import Batch

LARGER, SMALLER = 1, -1


@dataclass(frozen=True)
class Index:
    name: str
    compute: Callable[[Batch], Floats]
    direction: int
    """LARGER or SMALLER: which values are better."""
    undefined_when: str = "its formula has no value for these labels"


_SINGLETON = "a cluster has only one row"
_ONE_CENTRE = "all clusters have the same centre"

INDICES = {
    index.name: index
    for index in [
        Index("silhouette", pairwise.silhouette, LARGER),
        Index("calinski_harabasz", scatter.calinski_harabasz, LARGER, "no cluster has any spread"),
        Index("dbcv", dbcv.dbcv, LARGER, _SINGLETON),
        Index("dsi", separability.dsi, LARGER, _SINGLETON),
        Index("cdr", neighbours.cdr, SMALLER, _SINGLETON),
        Index("viasckde", neighbours.viasckde, LARGER, _SINGLETON),
        Index("davies_bouldin", scatter.davies_bouldin, SMALLER, _ONE_CENTRE),
        Index("dunn", pairwise.dunn, LARGER, "clusters have no width, and two of them coincide"),
        Index("coggins_jain", scatter.coggins_jain, LARGER, _ONE_CENTRE),
        Index("cop", neighbours.cop, SMALLER),
    ]
}

SKYLINE_INDICES = ("silhouette", "dbcv", "dsi", "cdr", "viasckde", "calinski_harabasz")
"""The six of the published exploratory method."""


def index_named(name: str) -> Index:
    check_choice("index", name, INDICES)
    return INDICES[name]
