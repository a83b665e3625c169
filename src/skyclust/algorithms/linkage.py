"""Agglomerative clustering (Müllner, 2011, arXiv:1109.2378). One dendrogram gives every number of clusters.

SciPy's takes up to four times as long, on a copy of the distances. Here a cluster goes by one of its rows, `live` lists
the clusters in order, and clusters i < j are `pairs[starts[i] + j]` apart.
"""

import numpy as np
from scipy.spatial.distance import num_obs_y, pdist

from skyclust.base.arrays import Floats, Ints
from skyclust.base.kernels import kernel
from skyclust.base.threads import once
from skyclust.geometry.space import Space
from skyclust.geometry.trees import Dendrogram, from_edges

_COMPLETE, _AVERAGE, _WEIGHTED, _WARD = range(4)
_CHAINED = {"complete": _COMPLETE, "average": _AVERAGE, "weighted": _WEIGHTED, "ward": _WARD}


@kernel
def _at(starts: Ints, i: int, j: int) -> np.uint64:
    """Unsigned indices spare Numba's test for negative ones."""
    return np.uint64(starts[np.uint64(i)] + j if i < j else starts[np.uint64(j)] + i)


@kernel
def _without(live: Ints, cluster: int) -> Ints:
    for i in range(live.size - 1):
        this, following = live[i], live[i + 1]
        live[i] = this if this < cluster else following
    return live[:-1]


@kernel
def _nearest(pairs: Floats, starts: Ints, live: Ints, cluster: int, best: int) -> int:
    """A tie goes to `best`, and then to the earliest."""
    least = pairs[_at(starts, best, cluster)]
    for other in live:
        if other != cluster and pairs[_at(starts, other, cluster)] < least:
            best, least = other, pairs[_at(starts, other, cluster)]
    return best


@kernel
def _span(pairs: Floats, starts: Ints, live: Ints, edges: Ints, heights: Floats) -> None:
    """Single linkage by Prim's algorithm. Row 0 of the distances, which comes first, stands for the tree."""
    last = live[0]
    for step in range(heights.size):
        live = _without(live, last)
        best, least = live[0], np.inf
        for other in live:
            at = np.uint64(other - 1)
            pairs[at] = reach = min(pairs[at], pairs[_at(starts, other, last)])
            if reach < least:
                best, least = other, reach
        edges[step, 0], edges[step, 1], heights[step], last = last, best, least, best


@kernel
def _chain(pairs: Floats, starts: Ints, live: Ints, sizes: Floats, method: int, edges: Ints, heights: Floats) -> None:
    """Follow nearest neighbours until two are each other's. Ties, and so the order of terms, are fastcluster's."""
    chain, length = np.empty(live.size + 1, np.int64), 0
    for step in range(heights.size):
        length -= 3
        if length < 2:
            length, chain[0], chain[1] = 2, live[0], _nearest(pairs, starts, live, live[0], live[1])
        while length < 3 or chain[length - 1] != chain[length - 3]:
            chain[length] = _nearest(pairs, starts, live, chain[length - 1], chain[length - 2])
            length += 1
        gone, kept = min(chain[length - 1], chain[length - 2]), max(chain[length - 1], chain[length - 2])
        s, t, height, live = sizes[gone], sizes[kept], pairs[starts[gone] + kept], _without(live, gone)
        edges[step, 0], edges[step, 1], heights[step], sizes[kept] = gone, kept, height, s + t
        p, q = (0.5, 0.5) if method == _WEIGHTED else (s / (s + t), t / (s + t))
        for other in live:
            if other != kept:
                at = _at(starts, other, kept)
                x, y, v = pairs[_at(starts, other, gone)], pairs[at], sizes[np.uint64(other)]
                if method == _WARD:
                    pairs[at] = ((v + s) * x - v * height + (v + t) * y) / (s + t + v)
                else:
                    pairs[at] = max(x, y) if method == _COMPLETE else p * x + q * y


@kernel
def _merge_centres(
    pairs: Floats, starts: Ints, live: Ints, sizes: Floats, median: bool, bounds: Floats, edges: Ints, heights: Floats
) -> None:
    """These merges can bring clusters nearer, which would break a chain. A tie goes to the earliest pair.

    `bounds` is at most each cluster's distance to any later one, and is made exact only when it is the least.
    """
    # Non-negative floats sort as their bits do, and a minimum of integers vectorises.
    bits = bounds.view(np.int64)
    for step in range(heights.size):
        while True:
            least, place = bits[0], live.size - 2
            for i in range(live.size - 1):
                least = min(least, bits[i])
            for i in range(live.size - 1):
                place = min(place, i if bits[i] == least else live.size)
            gone = live[place]
            kept = _nearest(pairs, starts, live[place + 1 :], gone, live[place + 1])
            bounds[place] = height = pairs[starts[gone] + kept]
            if bits[place] == least:
                break
        later, live = bounds[place : live.size], _without(live, gone)
        for i in range(later.size - 1):
            later[i] = later[i + 1]
        s, t = sizes[gone], sizes[kept]
        edges[step, 0], edges[step, 1], heights[step], sizes[kept] = gone, kept, height, s + t
        p, q = (0.5, 0.5) if median else (s / (s + t), t / (s + t))
        shift, home, bound = p * q * height, 0, np.inf
        while live[home] < kept:
            at = np.uint64(starts[np.uint64(live[home])] + kept)
            pairs[at] = merged = p * pairs[_at(starts, live[home], gone)] + q * pairs[at] - shift
            if merged < bounds[home]:
                bounds[home] = merged
            home += 1
        for other in live[home + 1 :]:
            at = np.uint64(starts[kept] + other)
            pairs[at] = merged = p * pairs[np.uint64(starts[gone] + other)] + q * pairs[at] - shift
            bound = merged if merged < bound else bound
        bounds[home] = bound


def linkage_of(condensed: Floats, method: str) -> Dendrogram:
    """Overwrites the distances."""
    n, is_squared = num_obs_y(condensed), method in ("ward", "median", "centroid")
    if is_squared:
        np.square(condensed, out=condensed)
    rows, edges, heights = np.arange(n), np.empty((n - 1, 2), np.int32), np.empty(n - 1)
    starts = rows * (2 * n - rows - 3) // 2 - 1
    if by_centres := method in ("median", "centroid"):
        bounds = np.append(np.minimum.reduceat(condensed, (starts + rows + 1)[:-1]), np.inf)
        _merge_centres(condensed, starts, rows, np.ones(n), method == "median", bounds, edges, heights)
    elif method == "single":
        _span(condensed, starts, rows, edges, heights)
    else:
        _chain(condensed, starts, rows, np.ones(n), _CHAINED[method], edges, heights)
    heights = np.sqrt(heights) if is_squared else heights
    order = np.arange(n - 1) if by_centres else np.argsort(heights, kind="stable")
    tree = from_edges(edges[order], heights[order])
    tree.children.sort(axis=1)
    return tree


@once
def linkage(space: Space, method: str, metric: str = "euclidean") -> Dendrogram:
    """`metric` is SciPy's name. The angle to a row of zeros counts as none."""
    is_euclidean = metric == "euclidean"
    condensed = space.condensed_distances() if is_euclidean else np.nan_to_num(pdist(space.points, metric), copy=False)
    return linkage_of(condensed, method)
