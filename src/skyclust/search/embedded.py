"""The search of an embedded column: communities of the neighbour graph, and centres among smoothed points."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from skyclust.algorithms.communities import leiden
from skyclust.algorithms.kmeans import kmeans, seed_rows
from skyclust.base.arrays import Bools, Floats, Ints, as_ints
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means, renumber
from skyclust.base.threads import once
from skyclust.columns.preparation import Prepared
from skyclust.geometry.neighbours import Graph
from skyclust.geometry.projection import Projection, unit_rows
from skyclust.geometry.space import Space
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Job, Labelings, PoolBuilder
from skyclust.search.spaces import SearchSpace, SpaceKind

_NEIGHBOURS = 20
# Most runs are near 1, where the result is most often the one wanted.
_RESOLUTIONS = (1.0, 0.8, 1.25, 0.6, 0.9, 1.1, 0.4, 1.6, 0.25, 2.2, 3.2)
_COUNTS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 24, 28, 34, 40)


class Neighbourhood(NamedTuple):
    """Of the distinct points, since the copies of one would be each other's only neighbours."""

    rows: Ints
    places: Ints
    """Of every row among those."""
    graph: Graph
    smooth: Space
    """Each point averaged with its neighbours, which takes out much of what is its own."""
    smoother: Space


@once
def neighbourhood(space: Space) -> Neighbourhood:
    rows, places = np.unique(space.first_copies(), return_inverse=True)
    distinct, n = space if len(rows) == space.n_rows else Space(space.points[rows]), len(rows)
    nearest = distinct.neighbours(int(np.clip(n // 8, 3, _NEIGHBOURS))).rows
    links = csr_array((np.ones(nearest.size), nearest.ravel(), np.arange(n + 1) * nearest.shape[1]), (n, n))
    links = links + links.T

    def averaged(points: Floats) -> Floats:
        return (points + links @ points) / (1 + links.sum(axis=1))[:, None]

    graph, smooth = Graph(as_ints(links.indptr), as_ints(links.indices), links.data), averaged(distinct.points)
    smoother = Space(unit_rows(averaged(averaged(smooth)))).components(32)
    return Neighbourhood(rows, places, graph, Space(unit_rows(smooth)), Space(smoother))


def _settled(near: Neighbourhood, labels: Ints) -> Ints:
    """Borders redrawn halfway between the centres, which mends those that followed a chance link."""
    labels = renumber(labels[None])[0]
    return kmeans(near.smooth, cluster_means(near.smooth.points, labels, labels.max() + 1), rounds=8)[0]


def around_centres(near: Neighbourhood, count: int, seed: int) -> Ints:
    rng = generator(seed, f"centres {count}")
    starts = [near.smoother.points[seed_rows(near.smoother, count, rng)] for _ in range(2)]
    return _settled(near, min((kmeans(near.smoother, start, 20) for start in starts), key=lambda run: run[1])[0])


def _communities(space: Space, seed: int, resolution: float) -> Ints:
    near = neighbourhood(space)
    return _settled(near, leiden(near.graph, resolution, seed))[near.places]


def _centres(space: Space, seed: int, n_clusters: int) -> Ints:
    near = neighbourhood(space)
    return around_centres(near, min(n_clusters, len(near.rows)), seed)[near.places]


FAMILIES: dict[str, Callable[..., Ints]] = {"communities": _communities, "centres": _centres}


def _run(family: str, settings: dict[str, Any], is_blank: Bools, seed: int, space: Space) -> Labelings:
    yield settings, np.where(is_blank, -1, FAMILIES[family](space, seed, **settings))


def fill(builder: PoolBuilder, side: Prepared, options: SearchOptions, share: float) -> None:
    column, sample, seed = side.encoder.embedded, side.sample, options.seed
    assert column is not None
    name, is_blank = f"{SpaceKind.EMBEDDED} {column.name}", sample.is_blank[:, 0]
    projection = Projection(column.scaling, (column.name,), np.arange(len(sample.names)))
    builder.spaces[name] = SearchSpace(SpaceKind.EMBEDDED, name, projection, Space(sample.features))
    most = max(2, builder.spaces[name].geometry.n_distinct() // 2)
    runs: list[tuple[str, dict[str, Any]]] = [("communities", {"resolution": own}) for own in _RESOLUTIONS]
    runs += [("centres", {"n_clusters": own}) for own in options.constraints.n_clusters or _COUNTS if own <= most]
    builder.run([Job(run[0], name, partial(_run, *run, is_blank, seed + turn)) for turn, run in enumerate(runs)], share)
