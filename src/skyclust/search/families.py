"""The runs that a search makes of each family in one space."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skyclust.algorithms.communities import leiden, merge_pieces, spectral
from skyclust.algorithms.density import dbscan, hdbscan
from skyclust.algorithms.hierarchies import attach_noise, cut, genie
from skyclust.algorithms.kmeans import kmeans, kmedoids, seed_rows
from skyclust.algorithms.latent_classes import latent_classes
from skyclust.algorithms.linkage import linkage
from skyclust.algorithms.mixture import gaussian_mixtures
from skyclust.algorithms.modes import climb_to_peaks, density_peaks
from skyclust.algorithms.pieces import separate_pieces
from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means, renumber
from skyclust.base.threads import once
from skyclust.columns.preparation import Sample
from skyclust.geometry.neighbours import Spectrum, nearest
from skyclust.geometry.space import Space
from skyclust.geometry.trees import Dendrogram
from skyclust.search.pool import Labelings

# Without a wish for more, since each further count costs every family a run.
MOST_CLUSTERS = 40
# Enough to keep a cluster connected, and few enough to follow a thin one.
GRAPH_NEIGHBOURS = 10
# Families that fit centres or need all pairs learn from this many rows, and then label the rest.
_FITTED_ROWS, _FITTED_ROWS_IF_FLAT = 1000, 1500
# Ward's linkage only starts k-means where no picture shows the table, and costs the square of these.
_STARTING_ROWS = 500
# Many components in many dimensions cost the most, and seldom differ from k-means.
_MOST_COMPONENTS = 7
# EM costs the square of this.
_MIXTURE_DIMENSIONS = 10
# A row's distance to its own centre over that to the next, on average. Chance clumps in a plane give 0.35 or more.
_CLEAR_OF_NEIGHBOURS = 0.3
# Ward's linkage holds all pairs of rows in memory.
_MOST_LINKED_ROWS = 4000


@dataclass(frozen=True)
class Plan:
    """What to try in one space."""

    counts: tuple[int, ...]
    """Numbers of clusters that every family tries."""
    most: int
    """Up to this number, a family adds the counts at which its own structure shows a gap."""
    seed: int

    def with_gaps(self, space: Space, strengths: Floats, n_gaps: int = 2) -> list[int]:
        """`strengths[k - 2]` is what going to k clusters gains. A sharp fall after k speaks for k."""
        strengths = np.maximum(strengths[: self.most], 1e-12)
        falls = np.argsort(strengths[1:] / strengths[:-1], kind="stable") + 2
        added = [int(count) for count in falls if count not in self.counts and count > 8][:n_gaps]
        return [count for count in sorted({*self.counts, *added}) if count <= space.n_rows // 2]


def _fitted_rows(space: Space) -> int:
    return _FITTED_ROWS_IF_FLAT if space.n_columns <= 3 else _FITTED_ROWS


def _smallest_cluster(space: Space) -> int:
    return int(np.clip(space.n_rows // 100, 2, 20))


@once
def _ward_tree(space: Space) -> Dendrogram:
    return linkage(space, "ward")


@once
def _ward_cuts(space: Space, plan: Plan) -> tuple[list[int], Ints]:
    head = space.head(max(_FITTED_ROWS_IF_FLAT if space.n_columns <= 3 else _STARTING_ROWS, 4 * max(plan.counts)))
    tree = _ward_tree(head)
    counts = plan.with_gaps(head, tree.heights[::-1], n_gaps=3)
    return counts, cut(tree, counts)


@once
def _kmeans_runs(space: Space, plan: Plan) -> Ints:
    """The better of a start from Ward's clusters and one from k-means++."""
    counts, cuts = _ward_cuts(space, plan)
    head = space.head(cuts.shape[1])
    seeds = head.points[seed_rows(head, counts[-1], generator(plan.seed, "kmeans"))]
    runs = []
    for count, ward in zip(counts, cuts, strict=True):
        starts = cluster_means(head.points, ward, count), seeds[:count]
        labels = min((kmeans(head, centres, rounds=30) for centres in starts), key=lambda run: run[1])[0]
        if head is not space:
            labels = kmeans(space, cluster_means(head.points, labels, count), rounds=10)[0]
        runs.append(labels)
    return renumber(np.array(runs))


def _kmeans(space: Space, plan: Plan) -> Labelings:
    return (({}, labels) for labels in _kmeans_runs(space, plan))


def _ward(space: Space, plan: Plan) -> Labelings:
    _, cuts = _ward_cuts(space, plan)
    return (({}, labels[space.nearest_in_head(len(labels))]) for labels in cuts)


def _average(space: Space, plan: Plan) -> Labelings:
    head = space.head(_fitted_rows(space))
    tree = linkage(head, "average")
    for labels in cut(tree, plan.with_gaps(head, tree.heights[::-1]), _smallest_cluster(head)):
        yield {}, attach_noise(space, labels[space.nearest_in_head(head.n_rows)])


def _mixtures(space: Space, plan: Plan) -> Labelings:
    initial = _kmeans_runs(space, plan)[:, : _fitted_rows(space)]
    components = space.components(_MIXTURE_DIMENSIONS)
    counts, flat = initial.max(axis=1) + 1, space.n_columns <= 3
    varying = space.points[:, np.ptp(space.points, axis=0) > 0]
    variants = [("full", components, False), ("tied", components, False)]
    variants += [("spherical", varying, False), ("full", components, True)] if flat else []
    variants += [] if flat else [("diagonal", varying, False)]
    for covariance, points, background in variants[: 1 if space.n_columns == 1 else None]:
        most = 10 if background else MOST_CLUSTERS if flat else _MOST_COMPONENTS
        starts, (floor, rounds) = initial[counts <= max(most, counts.min())], (1e-4, 25) if flat else (3e-3, 16)
        for labels in gaussian_mixtures(points, starts, covariance, floor=floor, rounds=rounds, background=background):
            yield {"covariance": covariance} | ({"background": True} if background else {}), labels


def shared_spectrum(space: Space, n_clusters: int = 0) -> Spectrum:
    """Enough modes for the usual counts, so that the search and the ranker compute them once."""
    return space.spectrum(GRAPH_NEIGHBOURS, max(MOST_CLUSTERS if space.n_columns <= 3 else 24, n_clusters) + 2)


def _spectral(space: Space, plan: Plan) -> Labelings:
    values, vectors = shared_spectrum(space, max(plan.counts))
    for count in plan.with_gaps(space, 1 / (values[1:] + 1e-4)):
        yield {"n_neighbours": GRAPH_NEIGHBOURS}, spectral(vectors, count)


def _leiden(space: Space, plan: Plan) -> Labelings:
    for resolution in (0.05, 0.15, 0.4, 1.0):
        yield {"resolution": resolution}, leiden(space.graph(GRAPH_NEIGHBOURS), resolution, plan.seed)


def _merged_pieces(space: Space, plan: Plan) -> Labelings:
    graph = space.graph(GRAPH_NEIGHBOURS)
    pieces = leiden(graph, float(np.clip(space.n_rows / 60, 2, 12)), plan.seed)
    counts = [count for count in plan.counts if count <= pieces.max() + 1]
    # Following thin gaps pays only where a picture could show them.
    for power in ((0.5, 1.0) if space.n_columns <= 3 else (1.0,)) if pieces.max() < 500 else ():
        for labels in cut(merge_pieces(graph, pieces, power), counts):
            yield {"power": power}, labels[pieces]


def _genie(space: Space, plan: Plan) -> Labelings:
    for threshold in (0.2, 0.5) if space.n_columns <= 3 else (0.2,):
        for labels in cut(genie(space, threshold), [count for count in plan.counts if count <= space.n_rows // 2]):
            yield {"gini_threshold": threshold}, labels


def _single(space: Space, plan: Plan) -> Labelings:
    tree = space.single_linkage(0)
    for labels in cut(tree, plan.with_gaps(space, tree.heights[::-1]), max(3, space.n_rows // 200)):
        yield {}, attach_noise(space, labels)


def _modes(space: Space, plan: Plan) -> Labelings:
    for n_neighbours in (10, 30):
        peaks = density_peaks(space, n_neighbours)
        for count in plan.with_gaps(space, peaks.prominence[1:]):
            if count <= len(peaks.rows):
                yield {"n_neighbours": n_neighbours}, attach_noise(space, climb_to_peaks(peaks, count))


def _hdbscan(space: Space, plan: Plan) -> Labelings:
    sizes = sorted({max(5, int(share * space.n_rows)) for share in (0.005, 0.015, 0.04, 0.1)})
    for n_neighbours in (4, 15) if space.n_columns <= 3 else (4,):
        for size in sizes:
            for leaves in (False, True):
                labels = hdbscan(space, size, n_neighbours, leaves)
                parameters = {"min_cluster_size": size, "min_samples": n_neighbours, "leaves": leaves}
                yield parameters, labels
                yield parameters | {"noise_attached": True}, attach_noise(space, labels)


def _dbscan(space: Space, plan: Plan) -> Labelings:
    for n_neighbours in (4, 15):
        cores = np.maximum(space.core_distances(n_neighbours), space.resolution())
        for radius in np.unique(np.quantile(cores, [0.3, 0.5, 0.65, 0.75, 0.82, 0.88, 0.93, 0.97])):
            labels = renumber(dbscan(space, radius, n_neighbours)[None], max(5, _smallest_cluster(space)))[0]
            yield {"eps": float(radius), "min_samples": n_neighbours + 1}, labels


def _density_levels(space: Space, plan: Plan) -> Labelings:
    """Split dense from sparse rows where the two differ most, for groups told apart by a step in density."""
    sparseness, rows = space.sparseness(30), space.neighbours(30).rows
    level = sparseness.mean()
    for _ in range(10):
        is_sparse = sparseness > level
        if is_sparse.all() or not is_sparse.any():
            return
        level = (sparseness[is_sparse].mean() + sparseness[~is_sparse].mean()) / 2
    for _ in range(5):
        is_sparse = is_sparse[rows].mean(axis=1) > 0.5
    yield {}, is_sparse.astype(np.int32)


def _pieces(space: Space, plan: Plan) -> Labelings:
    yield {}, attach_noise(space, separate_pieces(space).labels)


def _is_clear(space: Space, labels: Ints) -> bool:
    distances = nearest(cluster_means(space.points, labels, labels.max() + 1), space.points, 2).distances
    # In many dimensions all distances are more alike, and so is their ratio nearer to 1.
    return bool(
        ratio(distances[:, 0], distances[:, 1]).mean() < _CLEAR_OF_NEIGHBOURS + 0.13 * np.log(space.n_columns / 2)
    )


@once
def many_small_clusters(space: Space) -> list[Ints]:
    """Labelings with more clusters than the other families try, if those are compact and clear of each other."""
    dense = attach_noise(space, renumber(hdbscan(space, 4, 2 if space.n_columns <= 3 else 0)[None])[0])
    # Rounding piles rows up in cells that are as compact as can be.
    if (
        (k := int(dense.max()) + 1) < MOST_CLUSTERS // 2
        or space.n_distinct() < max(4 * k, space.n_rows // 3)
        or not _is_clear(space, dense)
    ):
        return []
    head = space.head(_MOST_LINKED_ROWS)
    heights, found = np.maximum(_ward_tree(head).heights[::-1][: 2 * k], 1e-12), [dense]
    for count in np.argsort((heights[1:] / heights[:-1])[k // 2 :], kind="stable")[:2] + k // 2 + 2:
        found.append(kmeans(space, cluster_means(head.points, cut(_ward_tree(head), [count])[0], count), 10)[0])
    return found


def _many(space: Space, plan: Plan) -> Labelings:
    return (({}, labels) for labels in many_small_clusters(space))


@once
def _smoothed_space(space: Space) -> Space:
    points, rows = space.points, space.neighbours(GRAPH_NEIGHBOURS).rows
    for _ in range(2):
        points = (points + points[rows].sum(axis=1)) / (1 + rows.shape[1])
    return Space(points)


def _smoothed(space: Space, plan: Plan) -> Labelings:
    """k-means after each row is averaged with its neighbours, which draws clusters together and thins their borders."""
    return _kmeans(_smoothed_space(space), plan)


def mixed_mixtures(sample: Sample, numbers: Floats, space: Space, plan: Plan) -> Labelings:
    """Latent classes, started from k-means in the space. `numbers` is every feature on a standard scale."""
    is_set = sample.features[:, sample.is_level] > sample.features[:, sample.is_level].min(axis=0)
    # A two-valued column has one feature, and the mixture needs one for each value.
    is_alone = np.bincount(sample.blocks)[sample.blocks[sample.is_level]] == 1
    indicators = np.hstack([is_set, ~is_set[:, is_alone]])
    initial = _kmeans_runs(space, plan)[:, : _fitted_rows(space)]
    return (({}, labels) for labels in latent_classes(numbers[:, ~sample.is_level], indicators, initial))


def _kmedoids(space: Space, plan: Plan) -> Labelings:
    head = space.head(_fitted_rows(space))
    distances = head.distances(slice(None), slice(None))
    counts = [count for count in plan.counts if count <= head.n_rows // 2]
    seeds = seed_rows(head, max(counts, default=1), generator(plan.seed, "kmedoids"))
    for count in counts:
        yield {}, nearest(head.points[kmedoids(distances, seeds[:count])], space.points).rows[:, 0]


FAMILIES: dict[str, Callable[..., Labelings]] = {
    "kmeans": _kmeans,
    "pieces": _pieces,
    "many": _many,
    "smoothed": _smoothed,
    "spectral": _spectral,
    "mixture": _mixtures,
    "modes": _modes,
    "ward": _ward,
    "merged_leiden": _merged_pieces,
    "hdbscan": _hdbscan,
    "genie": _genie,
    "single": _single,
    "average": _average,
    "leiden": _leiden,
    "dbscan": _dbscan,
    "density_levels": _density_levels,
    "kmedoids": _kmedoids,
}
