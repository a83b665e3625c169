"""A set of points with the structures that algorithms and indices share."""

from itertools import combinations_with_replacement

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, as_floats, blocks
from skyclust.base.hashing import hash_rows
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.distances import as_columns, distances_by_products, distances_to
from skyclust.geometry.neighbours import Graph, Neighbours, Spectrum, nearest, neighbour_graph, smoothest_modes
from skyclust.geometry.projection import principal_axes
from skyclust.geometry.trees import Dendrogram, SpanningTree, from_edges, sorted_edges, spanning_tree

# One search for this many neighbours serves every smaller request.
_SHARED_NEIGHBOURS = 30
_MANY_COLUMNS = 64
_KEPT_ROWS = 5500
_STRIP_ROWS, _STRIPS_AT_ONCE = 256, 16


class Space:
    """Points, one a row. Each structure is computed on first use and then kept."""

    def __init__(self, points: Floats) -> None:
        self.points: Floats = as_floats(points)
        self.n_rows, self.n_columns = self.points.shape

    def __getstate__(self) -> dict[str, object]:
        """What is kept can be computed again, and need not travel."""
        return {name: value for name, value in vars(self).items() if name not in ("_answers", "_locks")}

    @once
    def columns(self) -> Floats:
        return as_columns(self.points)

    @once
    def centred(self) -> Floats:
        """Sums of these lose no digits to a large offset."""
        return self.points - self.points.mean(axis=0)

    @once
    def shifted(self) -> Floats:
        """The points less the first. Unlike centring, this keeps whole numbers whole, and so ties tied."""
        return self.points - self.points[0]

    @once
    def _squared_lengths(self) -> Floats:
        return np.einsum("ij,ij->i", self.shifted(), self.shifted())

    def has_costly_distances(self) -> bool:
        return self.n_columns > _MANY_COLUMNS

    def _measure(self, rows: slice, targets: slice) -> Floats:
        if self.has_costly_distances():
            points, sizes = self.shifted(), self._squared_lengths()
            return distances_by_products(points[rows], points[targets], sizes[rows], sizes[targets])
        return distances_to(self.points[rows], as_columns(self.points[targets]))

    @once
    def kept_distances(self) -> Floats | None:
        """All distances, if they are costly and few. Ask before work is spread, so that all threads share this."""
        if self.n_rows > _KEPT_ROWS or not self.has_costly_distances():
            return None
        matrix = np.empty((self.n_rows, self.n_rows))

        def fill(pair: tuple[slice, slice]) -> None:
            matrix[pair] = tile = self._measure(*pair)
            matrix[pair[::-1]] = tile.T

        parallel_map(fill, combinations_with_replacement(blocks(self.n_rows, _STRIP_ROWS), 2))
        return matrix

    def distances(self, rows: slice, targets: slice) -> Floats:
        kept = self.kept_distances()
        return self._measure(rows, targets) if kept is None else kept[rows, targets].copy()

    def distance_sums(self, groups: Bools) -> Floats:
        """For each group, given as a row that marks its members, every row's summed distance to them."""
        marks, strips = groups.astype(np.float64), blocks(self.n_rows, _STRIP_ROWS)

        def from_strip(place: int) -> Floats:
            rows, sums = strips[place], np.zeros(marks.shape)
            for targets in strips[place:]:
                tile = self._measure(rows, targets)
                sums[:, targets] += marks[:, rows] @ tile
                if targets != rows:
                    sums[:, rows] += marks[:, targets] @ tile.T
            return sums

        total = np.zeros(marks.shape)
        for some in blocks(len(strips), _STRIPS_AT_ONCE):
            total += sum(parallel_map(from_strip, range(len(strips))[some]))
        return total

    def condensed_distances(self) -> Floats:
        """A new array of the distances of all pairs i < j, in SciPy's order."""
        self.kept_distances()
        n = self.n_rows
        out = np.empty(n * (n - 1) // 2)

        def fill(rows: slice) -> None:
            later = [row[place + 1 :] for place, row in enumerate(self.distances(rows, slice(rows.start, n)))]
            start, stop = (row * (2 * n - row - 1) // 2 for row in (rows.start, rows.stop))
            np.concatenate(later, out=out[start:stop])

        parallel_map(fill, blocks(n, 64))
        return out

    @once
    def first_copies(self) -> Ints:
        """For each row, the first row at the same point."""
        _, first, inverse = np.unique(hash_rows(self.points), return_index=True, return_inverse=True)
        return first[inverse]

    @once
    def n_distinct(self) -> int:
        return int(np.count_nonzero(self.first_copies() == np.arange(self.n_rows)))

    @once
    def _neighbours(self, count: int) -> Neighbours:
        rows, distances = nearest(self.points, self.points, count + 1)
        # Among copies of a row, the row itself need not come first. Column 0 then stands in for it.
        is_self = rows[:, 1:] == np.arange(self.n_rows)[:, None]
        return Neighbours(np.where(is_self, rows[:, :1], rows[:, 1:]), distances[:, 1:])

    def neighbours(self, count: int) -> Neighbours:
        """Each row's nearest other rows: `count` of them, or all if there are fewer."""
        rows, distances = self._neighbours(max(count, _SHARED_NEIGHBOURS))
        return Neighbours(rows[:, :count].copy(), distances[:, :count].copy())

    def core_distances(self, n_neighbours: int) -> Floats:
        """The distance to each row's `n_neighbours`-th nearest other row."""
        return self.neighbours(n_neighbours).distances[:, -1] if n_neighbours else np.zeros(self.n_rows)

    @once
    def spanning_tree(self, n_neighbours: int) -> SpanningTree:
        """The minimum spanning tree under mutual reachability; the Euclidean one for 0 neighbours."""
        return spanning_tree(self.points, self.core_distances(n_neighbours) ** 2)

    @once
    def single_linkage(self, n_neighbours: int) -> Dendrogram:
        return from_edges(*sorted_edges(self.spanning_tree(n_neighbours)))

    @once
    def shortest_edges(self) -> Ints:
        """The Euclidean spanning tree as pairs of rows, from the shortest edge up."""
        return sorted_edges(self.spanning_tree(0))[0]

    @once
    def graph(self, n_neighbours: int) -> Graph:
        return neighbour_graph(self.neighbours(n_neighbours), self.resolution())

    @once
    def spectrum(self, n_neighbours: int, count: int) -> Spectrum:
        return smoothest_modes(self.graph(n_neighbours), count)

    @once
    def resolution(self) -> float:
        """A short distance, to stand in for the zeros between copies of a row."""
        distances = self.neighbours(_SHARED_NEIGHBOURS).distances
        nearest_apart = np.where(distances > 0, distances, np.inf).min(axis=1)
        apart = nearest_apart[np.isfinite(nearest_apart)]
        return float(np.quantile(apart, 0.1) if len(apart) else self.points.std(axis=0).max() or 1.0) / 2

    @once
    def sparseness(self, n_neighbours: int) -> Floats:
        """The log of the usual distance to neighbours around each row: a smooth inverse of density."""
        rows, distances = self.neighbours(n_neighbours)
        own = np.log(np.maximum(distances[:, distances.shape[1] // 2 :].mean(axis=1), self.resolution()))
        nearby = rows[:, : max(1, rows.shape[1] // 3)]
        return (own + own[nearby].sum(axis=1)) / (1 + nearby.shape[1])

    def head(self, n_rows: int) -> "Space":
        """The first rows, which in a search are a random sample."""
        return self if n_rows >= self.n_rows else self._head(n_rows)

    @once
    def _head(self, n_rows: int) -> "Space":
        return Space(self.points[:n_rows])

    @once
    def nearest_in_head(self, n_rows: int) -> Ints:
        later = nearest(self.points[:n_rows], self.points[n_rows:]).rows[:, 0]
        return np.concatenate([np.arange(min(n_rows, self.n_rows)), later])

    @once
    def components(self, most: int) -> Floats:
        """The centred points on their leading principal axes, leaving out axes with no variance."""
        return self.centred() @ principal_axes(self.centred(), most).directions
