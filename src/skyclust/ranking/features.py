"""Everything that the learned models see of a candidate. No feature depends on units or on row order."""

from collections.abc import Sequence

import numpy as np

from skyclust.algorithms.modes import density_peaks
from skyclust.algorithms.pieces import Pieces, separate_pieces
from skyclust.base.arrays import Floats, Ints, as_floats, as_ints, blocks, ratio, spread_over
from skyclust.base.kernels import kernel, summing_kernel
from skyclust.base.labels import cluster_sizes, fill_means, members_by_cluster
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.distances import as_columns, squared_to_point
from skyclust.geometry.neighbours import closeness
from skyclust.geometry.space import Space
from skyclust.indices.agreement import entropies, mutual_information, normalised_mutual_information
from skyclust.search.families import GRAPH_NEIGHBOURS, shared_spectrum
from skyclust.search.pool import Pool, Recipe
from skyclust.search.spaces import SpaceKind

# As in the search, so that its graph serves again.
_NEIGHBOURS = GRAPH_NEIGHBOURS
# More than all but a few candidates have clusters.
_MOST_PEAKS = 100

_CUT_TRAITS = (
    *("cut", "near_cut", "noise_cut", "cut_weight", "worst_conductance", "mean_conductance", "worst_outline"),
    *("least_valley", "mean_valley", "least_pass", "mean_pass", "density_explained", "noise_sparseness"),
)


@kernel
def _cut_traits(labels: Ints, counts: Ints, rows: Ints, weights: Floats, depth: Floats, out: Floats) -> None:
    n, width = rows.shape
    # Per cluster: rows, volume, cut weight, cut edges, summed depth on the cut, summed depth, peak, pass.
    sums = np.empty((n + 1, 8), np.float64)
    for labeling in range(labels.shape[0]):
        k, own = counts[labeling], labels[labeling]
        for slot in range(k + 1):
            for column in range(8):
                sums[slot, column] = 0.0 if column < 6 else np.inf
        near_cut = noise_cut = 0.0
        for i in range(n):
            slot = own[i] + 1
            sums[slot, 0] += 1.0
            sums[slot, 1] += weights[i, width]
            sums[slot, 5] += depth[i]
            sums[slot, 6] = min(sums[slot, 6], depth[i])
            for place in range(width):
                j = np.uint32(rows[i, place])
                if own[j] != own[i]:
                    if own[j] < 0 or slot == 0:
                        noise_cut += 1.0
                        continue
                    near_cut += place < 2
                    level = max(depth[i], depth[j])
                    for end in (slot, own[j] + 1):
                        sums[end, 2] += weights[i, place] / 2
                        sums[end, 3] += 0.5
                        sums[end, 4] += level / 2
                        sums[end, 7] = min(sums[end, 7], level)
        row = out[labeling]
        row[7] = row[9] = 3.0
        volume = cut = cut_edges = 0.0
        for slot in range(1, k + 1):
            size, conductance = sums[slot, 0], sums[slot, 2] / sums[slot, 1]
            volume, cut, cut_edges = volume + sums[slot, 1], cut + sums[slot, 2], cut_edges + sums[slot, 3]
            valley = sums[slot, 4] / sums[slot, 3] - sums[slot, 5] / size if sums[slot, 3] > 0.0 else 3.0
            descent = min(sums[slot, 7] - sums[slot, 6], 3.0)
            row[4], row[5] = max(row[4], conductance), row[5] + conductance / k
            row[6] = max(row[6], conductance * np.sqrt(min(size, n - size)))
            row[7], row[8] = min(row[7], valley), row[8] + valley / k
            row[9], row[10] = min(row[9], descent), row[10] + descent / k
            row[11] += sums[slot, 5] * sums[slot, 5] / size / n
        row[0], row[1], row[2] = cut / volume, near_cut / (2 * n), noise_cut / (n * width)
        row[3] = cut / max(cut_edges, 1.0)
        if sums[0, 0] > 0.0:
            row[11] += sums[0, 5] * sums[0, 5] / sums[0, 0] / n
            row[12] = sums[0, 5] / sums[0, 0] * n / (n - sums[0, 0])


@kernel
def _peak_traits(labels: Ints, counts: Ints, prominence: Floats, out: Floats) -> None:
    """The strongest peak without a cluster of its own, and the weakest peak that leads a cluster."""
    led = np.empty(labels.shape[1] + counts.max(), np.bool_)
    for labeling in range(labels.shape[0]):
        for cluster in range(counts[labeling]):
            led[cluster] = False
        found = 0
        for peak in range(prominence.size):
            cluster = labels[labeling, peak]
            if cluster < 0 or led[cluster]:
                out[labeling, 0] = max(out[labeling, 0], prominence[peak])
            else:
                led[cluster], found = True, found + 1
                out[labeling, 1] = prominence[peak] if found == counts[labeling] else 0.0
        out[labeling, 2] = found / counts[labeling]


def _tree_traits(space: Space, labels: Ints, counts: Ints) -> dict[str, Floats]:
    edges, tree = space.shortest_edges(), space.single_linkage(0)
    lengths = np.log(np.maximum(tree.heights, space.resolution()))
    local = lengths - space.sparseness(_NEIGHBOURS)[edges].min(axis=1)
    # Only an edge with a group on both sides marks a gap.
    bridges = np.flatnonzero(tree.sizes[tree.children].min(axis=1) >= max(4, space.n_rows // 200))
    first, second = labels.take(edges[:, 0], axis=1), labels.take(edges[:, 1], axis=1)
    inside = (first[:, bridges] == second[:, bridges]) & (first[:, bridges] >= 0)
    across = (first != second) & ((first | second) >= 0)
    n_across = np.count_nonzero(across, axis=1)
    widest_inside = np.where(inside, lengths[bridges], lengths[0]).max(axis=1, initial=lengths[0])
    mean_across = across.astype(np.float32) @ np.column_stack([lengths, local]).astype(np.float32)
    mean_across /= np.maximum(n_across, 1)[:, None]
    return {
        "tree_cuts": n_across / (counts - 1),
        "tree_margin": np.where(n_across, lengths[across.argmax(axis=1)], lengths[-1]) - widest_inside,
        "tree_mean_margin": np.where(n_across, mean_across[:, 0], lengths[-1]) - widest_inside,
        "local_gap_across": mean_across[:, 1],
        "local_gap_inside": np.where(inside, local[bridges], -3.0).max(axis=1, initial=-3.0),
    }


def graph_traits(space: Space, labels: Ints) -> dict[str, Floats]:
    labels = as_ints(labels)
    counts = labels.max(axis=1) + 1
    neighbours = space.neighbours(_NEIGHBOURS)
    depth = space.sparseness(30) - space.sparseness(30).mean()
    weights = closeness(neighbours, np.exp(space.sparseness(_NEIGHBOURS)))
    out = np.zeros((len(labels), len(_CUT_TRAITS)))
    _cut_traits(labels, counts, neighbours.rows, np.column_stack([weights, weights.sum(axis=1)]), depth, out)
    traits = dict(zip(_CUT_TRAITS, out.T, strict=True))
    traits["density_explained"] /= depth.var() + 1e-9

    for scale in (10, 30):
        _, peaks, prominence = density_peaks(space, scale)
        out = np.zeros((len(labels), 3))
        _peak_traits(as_ints(labels[:, peaks[:_MOST_PEAKS]]), counts, prominence[:_MOST_PEAKS], out)
        traits |= {f"spare_peak_{scale}": out[:, 0], f"weakest_peak_{scale}": out[:, 1]}
        traits |= {f"peak_margin_{scale}": (out[:, 1] + 0.1) / (out[:, 0] + 0.1), f"peaked_{scale}": out[:, 2]}

    values = shared_spectrum(space).values + 1e-4
    last, following = values[np.minimum(counts, len(values)) - 1], values[np.minimum(counts, len(values) - 1)]
    traits["eigengap"] = following / last
    traits["next_eigenvalue"] = following * space.n_rows / counts
    traits["cut_over_bound"] = (traits["mean_conductance"] + 1e-4) / last
    traits["cut_over_next"] = (traits["worst_conductance"] + 1e-4) / following
    return traits | _tree_traits(space, labels, counts)


# Every candidate pays for these, and the models were fitted to them.
_DIMENSIONS, _SILHOUETTE_DIMENSIONS = 6, 16
_SHAPE_ROWS, _SILHOUETTE_ROWS = 1200, 600
_SHAPE_TRAITS = (
    *("own_volume", "pooled_volume", "volume_spread", "within", "least_separation", "mean_separation"),
    *("worst_border", "mean_border", "least_kurtosis", "mean_kurtosis", "mean_skew", "elongation"),
)


@kernel
def _log_determinant(matrix: Floats, scratch: Floats) -> float:
    d, total = matrix.shape[0], 0.0
    for a in range(d):
        for b in range(a + 1):
            value = matrix[a, b]
            for c in range(b):
                value -= scratch[a, c] * scratch[b, c]
            scratch[a, b] = value / scratch[b, b] if b < a else np.sqrt(max(value, 1e-12))
        total += 2 * np.log(scratch[a, a])
    return total


@kernel
def _fill_covariances(points: Floats, labels: Ints, means: Floats, sizes: Floats, out: Floats) -> None:
    """Each cluster's covariance, shrunk a little towards the pooled one, which comes last."""
    k, d = sizes.size, _DIMENSIONS
    flat = out.reshape(-1)
    for cell in range((k + 1) * d * d):
        flat[cell] = 0.0
    residual, total = np.empty(d, np.float64), 0.0
    for i in range(labels.size):
        if labels[i] >= 0:
            cluster, total = np.uint32(labels[i]), total + 1.0
            for a in range(d):
                residual[a] = points[i, a] - means[cluster, a]
            for a in range(d):
                for b in range(d):
                    out[cluster, a, b] += residual[a] * residual[b]
    for a in range(d):
        for b in range(d):
            for cluster in range(k):
                out[k, a, b] += out[cluster, a, b] / max(total - k, 1.0)
            out[k, a, b] += 1e-4 * (a == b)
            for cluster in range(k):
                out[cluster, a, b] = (out[cluster, a, b] + 2 * out[k, a, b]) / (sizes[cluster] + 1)
            for cluster in range(k):
                out[cluster, a, b] += 1e-4 * (a == b)


@summing_kernel
def _fill_axes(means: Floats, covariances: Floats, axes: Floats, reach: Floats) -> None:
    """Per cluster, its longest axis and the line to its least separated rival, scaled to end at the border.

    `reach` gets the variance along that axis, and the separation in summed standard deviations.
    """
    k, d = means.shape[0], _DIMENSIONS
    line = np.empty(d, np.float64)
    for own in range(k):
        for a in range(d):
            axes[own, 0, a], axes[own, 1, a] = 1.0 / (a + 1), 0.0
        for _ in range(8):
            length = 0.0
            for a in range(d):
                line[a] = 0.0
                for b in range(d):
                    line[a] += covariances[own, a, b] * axes[own, 0, b]
                length += line[a] * line[a]
            reach[own, 0] = np.sqrt(length)
            for a in range(d):
                axes[own, 0, a] = line[a] / reach[own, 0]
        reach[own, 1] = 50.0
        for rival in range(k):
            squared = here = there = 1e-30
            for a in range(d):
                line[a] = means[rival, a] - means[own, a]
                squared += line[a] * line[a]
            for a in range(d):
                for b in range(d):
                    here += line[a] * line[b] * covariances[own, a, b]
                    there += line[a] * line[b] * covariances[rival, a, b]
            separation = squared / (np.sqrt(here) + np.sqrt(there))
            if rival != own and separation < reach[own, 1]:
                reach[own, 1] = separation
                for a in range(d):
                    axes[own, 1, a] = line[a] / (separation * np.sqrt(here))


@kernel
def _shape_traits(points: Floats, labels: Ints, counts: Ints, out: Floats) -> None:
    most, d = counts.max(), _DIMENSIONS
    means, sizes, scratch = np.zeros((most, d)), np.zeros(most), np.zeros((d, d))
    covariances, axes = np.empty((most + 1, d, d), np.float64), np.empty((most, 2, d), np.float64)
    # Per cluster: the second to fourth moments along its axis, and rows near its centre and its border.
    reach, sums = np.zeros((most, 2)), np.zeros((most, 5))
    for labeling in range(labels.shape[0]):
        k, own, row = counts[labeling], labels[labeling], out[labeling]
        fill_means(points, own, means[:k], sizes[:k])
        _fill_covariances(points, own, means[:k], sizes[:k], covariances)
        _fill_axes(means[:k], covariances, axes, reach)
        total = 1e-9
        for i in range(own.size):
            if own[i] >= 0:
                cluster, along, towards, total = np.uint32(own[i]), 0.0, 0.0, total + 1.0
                for a in range(d):
                    along += (points[i, a] - means[cluster, a]) * axes[cluster, 0, a]
                    towards += (points[i, a] - means[cluster, a]) * axes[cluster, 1, a]
                sums[cluster, 0] += along * along
                sums[cluster, 1] += along * along * along
                sums[cluster, 2] += along * along * along * along
                sums[cluster, 3] += abs(towards) < 0.33
                sums[cluster, 4] += 0.67 < towards < 1.33
        row[1], row[4], row[8] = _log_determinant(covariances[k], scratch), 50.0, 50.0
        for cluster in range(k):
            size, volume = sizes[cluster], _log_determinant(covariances[cluster], scratch)
            share, trace, variance = size / total, 0.0, sums[cluster, 0] / max(size, 1.0) + 1e-9
            for a in range(d):
                trace += covariances[cluster, a, a]
            border = (sums[cluster, 4] + 0.5) / (sums[cluster, 3] + 1.0)
            kurtosis = min(sums[cluster, 2] / max(size, 1.0) / (variance * variance), 20.0)
            row[0], row[2] = row[0] + share * volume, row[2] + share * volume * volume
            row[3], row[11] = row[3] + share * trace, row[11] + share * reach[cluster, 0] / trace
            row[4], row[5] = min(row[4], reach[cluster, 1]), row[5] + share * reach[cluster, 1]
            row[6], row[7] = max(row[6], border), row[7] + share * border
            row[8], row[9] = min(row[8], kurtosis if size >= 15 else 50.0), row[9] + share * kurtosis
            row[10] += abs(sums[cluster, 1]) / total / (variance * np.sqrt(variance))
            for column in range(5):
                sums[cluster, column] = 0.0


@kernel
def _fill_explained(points: Floats, labels: Ints, counts: Ints, out: Floats) -> None:
    means, sizes = np.zeros((counts.max(), points.shape[1])), np.zeros(counts.max())
    for labeling in range(labels.shape[0]):
        k = counts[labeling]
        fill_means(points, labels[labeling], means[:k], sizes[:k])
        for cluster in range(k):
            for c in range(points.shape[1]):
                out[labeling, c] += sizes[cluster] * means[cluster, c] * means[cluster, c]


def explained_variance(points: Floats, labels: Ints) -> Floats:
    """For each labeling and column, the share of the variance that lies between clusters."""
    centred, groups = as_floats(points - points.mean(axis=0)), as_ints(labels + 1)
    out = np.zeros((len(labels), points.shape[1]))
    _fill_explained(centred, groups, groups.max(axis=1) + 1, out)
    return out / ((centred**2).sum(axis=0) + 1e-300)


@summing_kernel
def _fill_silhouettes(points: Floats, columns: Floats, labels: Ints, counts: Ints, out: Floats) -> None:
    n, most = labels.shape[1], counts.max()
    means, sizes = np.zeros((most, points.shape[1])), np.zeros(most)
    squared, own, rival = np.empty(n), np.zeros(n), np.empty(n)
    for labeling in range(labels.shape[0]):
        found, total = labels[labeling], 0.0
        fill_means(points, found, means[: counts[labeling]], sizes[: counts[labeling]])
        for i in range(n):
            rival[i] = 1e30
        for cluster in range(counts[labeling]):
            if sizes[cluster] > 0:
                squared_to_point(columns, n, means[cluster], squared)
                spread = 0.0
                for i in range(n):
                    spread += squared[i] if found[i] == cluster else 0.0
                spread /= sizes[cluster]
                for i in range(n):
                    own[i] = squared[i] + spread if found[i] == cluster else own[i]
                    rival[i] = rival[i] if found[i] == cluster else min(rival[i], squared[i] + spread)
        for i in range(n):
            near, far = np.sqrt(own[i]), np.sqrt(rival[i])
            out[labeling] += (far - near) / (max(near, far) + 1e-30) if found[i] >= 0 else 0.0
            total += found[i] >= 0
        out[labeling] /= max(total, 1.0)


def _silhouettes(space: Space, labels: Ints) -> Floats:
    """On root mean square distances, which follow from each cluster's centre and spread with no pairs of rows."""
    points, labels = (
        as_floats(space.components(_SILHOUETTE_DIMENSIONS)[:_SILHOUETTE_ROWS]),
        labels[:, :_SILHOUETTE_ROWS],
    )
    out = np.zeros(len(labels))
    _fill_silhouettes(points, as_columns(points), as_ints(labels), as_ints(labels.max(axis=1) + 1), out)
    return out


def shape_traits(space: Space, labels: Ints, entropy: Floats) -> dict[str, Floats]:
    counts, head = as_ints(labels.max(axis=1) + 1), as_ints(labels[:, :_SHAPE_ROWS])
    components = space.components(_DIMENSIONS)[:_SHAPE_ROWS]
    n, d = components.shape
    # A fixed width lets the compiler unroll the kernels. The padding has the floor variance throughout.
    points = np.pad(components / np.sqrt(components.var(axis=0).sum() + 1e-300), ((0, 0), (0, _DIMENSIONS - d)))
    out = np.zeros((len(labels), len(_SHAPE_TRAITS)))
    _shape_traits(as_floats(points), head, counts, out)
    traits = dict(zip(_SHAPE_TRAITS, out.T, strict=True))
    own, pooled = traits.pop("own_volume"), traits.pop("pooled_volume")
    whole = np.log(points.var(axis=0) + 1e-4).sum()
    traits["volume_spread"] = np.sqrt(np.maximum(traits["volume_spread"] - own**2, 0.0)) / d
    traits["gaussian_gain"] = (whole - own) / 2 - entropy - counts * (d * (d + 3) / 2 + 1) * np.log(n) / (4 * n)
    traits["tied_gain"] = (whole - pooled) / 2 - entropy - counts * (d + 1) * np.log(n) / (4 * n)
    traits["gain_per_bit"] = (whole - own) / (2 * entropy)
    traits["variance_ratio"] = (1 / traits["within"] - 1) / (counts - 1)
    return traits | {"silhouette": _silhouettes(space, labels)}


Traits = dict[str, Floats]

_FAMILIES = (
    *("kmeans", "spectral", "mixture", "modes", "ward", "merged_leiden", "hdbscan", "genie", "single"),
    *("leiden", "dbscan", "density_levels", "pieces", "many", "smoothed", "latent_classes"),
)
_SPACES = [kind for kind in SpaceKind if kind not in (SpaceKind.PIPELINE, SpaceKind.RANGE_SCALED, SpaceKind.WHITENED)]
_SIDES = ("own", "main", "local")
_COMPARED_WITHIN_K = ("cut", "mean_conductance", "gaussian_gain", "tied_gain", "silhouette")
_COMPARED_ACROSS_K = ("within", "worst_conductance", "gaussian_gain", "tied_gain", "silhouette", "least_separation")
# Agreement is measured for every candidate, so it sees few rows and few others. The models were fitted to these.
_AGREEMENT_ROWS, _REFERENCES, _PEERS = 400, 32, 24
# Small enough to keep all threads busy to the end.
_CANDIDATES_PER_TASK = 200
# Enough to see a tenth of a piece cut off.
_ROWS_PER_PIECE = 40


def _size_traits(labels: Ints) -> Traits:
    sizes, n = cluster_sizes(labels), labels.shape[1]
    counts, entropy = np.count_nonzero(sizes, axis=1), entropies(labels)
    smallest = sizes[np.arange(len(sizes)), counts - 1]
    return {
        "n_clusters": counts.astype(float),
        "entropy": entropy,
        "balance": entropy / np.log(counts),
        "largest_share": sizes[:, 0] / n,
        "smallest_share": smallest * counts / n,
        "smallest_size": smallest.astype(float),
        "noise_share": 1 - sizes.sum(axis=1) / n,
    }


def _space_traits(space: Space, labels: Ints, with_graph: bool) -> Traits:
    traits = shape_traits(space, labels, entropies(labels)) | (graph_traits(space, labels) if with_graph else {})
    geometry = _geometry(space) | (_local_geometry(space) if with_graph else {})
    traits |= {name: np.full(len(labels), value) for name, value in geometry.items()}
    explained = explained_variance(space.points[:600], labels[:, :600])
    traits |= {"column_best": explained.max(axis=1), "column_mean": explained.mean(axis=1)}
    return traits | {"column_median": np.median(explained, axis=1)}


@once
def _local_geometry(space: Space) -> dict[str, float]:
    distances = np.maximum(space.neighbours(20).distances, space.resolution())
    return {
        "intrinsic_dimensions": 1 / (np.log(distances[:, -1:] / distances).mean() + 0.01),
        "density_spread": float(space.sparseness(30).std()),
    }


@once
def _geometry(space: Space) -> dict[str, float]:
    variances = space.components(32).var(axis=0) + 1e-300
    squares = space.centred() ** 2
    return {
        "dimensions": space.n_columns,
        "effective_dimensions": variances.sum() ** 2 / (variances @ variances),
        "distinct_share": space.n_distinct() / space.n_rows,
        "tails": float(np.median(ratio((squares**2).mean(axis=0), squares.mean(axis=0) ** 2))),
    }


def _own_space(pool: Pool, makers: Sequence[Recipe]) -> str:
    """Unrelated categories would break up the clusters of a candidate that was also found without them."""
    major = [recipe for recipe in makers if not pool.kind_of(recipe).is_minor]
    major.sort(key=lambda recipe: pool.kind_of(recipe) != SpaceKind.CONTINUOUS)
    return major[0].space if major else pool.main.name


def _traits_in_spaces(pool: Pool) -> Traits:
    """Each candidate as seen from its own space, from the main one, and from the locally whitened or unscaled one."""
    local = [*pool.of_kind(SpaceKind.LOCAL), *pool.of_kind(SpaceKind.UNSCALED), pool.measures][0]
    own = np.array([_own_space(pool, makers) for makers in pool.makers])
    seen_from = dict(
        zip(_SIDES, (own, np.full(len(pool), pool.main.name), np.full(len(pool), local.name)), strict=True)
    )
    tasks = []
    for name in pool.spaces:
        needed = np.flatnonzero(np.any([names == name for names in seen_from.values()], axis=0))
        tasks += [(name, needed[block]) for block in blocks(len(needed), _CANDIDATES_PER_TASK)]

    def measure(task: tuple[str, Ints]) -> Traits:
        space = pool.spaces[task[0]]
        with_graph = space.shows_shapes or space.name in (pool.main.name, local.name, pool.measures.name)
        return _space_traits(space.geometry, pool.labels[task[1]], with_graph)

    traits: Traits = {}
    for (name, candidates), measured in zip(tasks, parallel_map(measure, tasks), strict=True):
        for side, names in seen_from.items():
            is_seen = names[candidates] == name
            for trait, values in measured.items():
                traits.setdefault(f"{side}_{trait}", np.full(len(pool), np.nan))[candidates[is_seen]] = values[is_seen]
    # A graph of its own costs a space more than it tells, so the main one stands in.
    for name in [name for name in traits if name.startswith("own_")]:
        traits[name] = np.where(np.isnan(traits[name]), traits[name.replace("own_", "main_", 1)], traits[name])
    return traits


def clean_pieces(pool: Pool) -> Pieces:
    """The most pieces that gaps set apart, on a standard scale or in the table's own units."""
    unscaled = [space for space in pool.of_kind(SpaceKind.UNSCALED) if space.is_flat]
    found = [separate_pieces(space.geometry) for space in (pool.measures, *unscaled)]
    return max(found, key=lambda pieces: pieces.labels.max())


def _piece_traits(pool: Pool) -> Traits:
    """How many clean pieces a candidate cuts or joins. A small piece counts as much as a large one."""
    labels, clearance = clean_pieces(pool)
    cuts, joins, n_pieces = np.zeros(len(pool)), np.zeros(len(pool)), labels.max() + 1
    if n_pieces > 1:
        rows = np.concatenate([np.resize(members, _ROWS_PER_PIECE) for members in members_by_cluster(labels)])
        pieces, found = labels[None, rows], np.ascontiguousarray(pool.labels[:, rows])
        shared = mutual_information(pieces, found)[0]
        cuts, joins = (np.round(n_pieces * (entropies(own) - shared), 3) for own in (found, pieces))
    surplus = (pool.labels.max(axis=1) + 1 - n_pieces) * (n_pieces > 1)
    traits = {"pieces_cut": cuts, "pieces_joined": joins, "clusters_over_pieces": surplus.astype(float)}
    return traits | {"clearance": np.full(len(pool), clearance)}


def _agreement_traits(pool: Pool, counts: Floats) -> Traits:
    """Whether other families and spaces arrive at the same clustering."""
    labels = np.ascontiguousarray(pool.labels[:, :_AGREEMENT_ROWS])
    references = labels[spread_over(np.arange(len(pool)), _REFERENCES)]
    shared, own = mutual_information(references, labels).T, entropies(labels)[:, None] + 1e-9
    theirs = entropies(references) + 1e-9
    traits = {
        "agreement": (2 * shared / (own + theirs)).mean(axis=1),
        "respected": (shared / own).mean(axis=1),
        "respects": (shared / theirs).mean(axis=1),
        "nested": np.quantile(shared / np.minimum(own, theirs), 0.75, axis=1),
    }
    traits |= {name: np.zeros(len(pool)) for name in ("peer_mean", "peer_best", "peer_other_space")}
    spaces, votes = np.array([recipe.space for recipe in pool.recipes]), np.array(list(map(len, pool.makers)))
    for count in np.unique(counts):
        group = np.flatnonzero(counts == count)
        peers = spread_over(np.repeat(group, votes[group]), _PEERS)
        similar = normalised_mutual_information(labels[peers], labels[group]).T
        traits["peer_mean"][group] = similar.sum(axis=1) / (len(peers) + 2)
        traits["peer_best"][group] = np.where(group[:, None] != peers, similar, 0.0).max(axis=1)
        traits["peer_other_space"][group] = np.where(spaces[group, None] != spaces[peers], similar, 0).max(axis=1)
    return traits


def _origin_traits(pool: Pool) -> Traits:
    families = [{recipe.family for recipe in makers} for makers in pool.makers]
    spaces = [set(map(pool.kind_of, makers)) for makers in pool.makers]
    covariances = [{recipe.parameters.get("covariance") for recipe in makers} for makers in pool.makers]
    traits = {"n_families": np.array(list(map(len, families)), float)}
    traits["n_spaces"] = np.array(list(map(len, spaces)), float)
    for found, names in ((families, _FAMILIES), (spaces, _SPACES), (covariances, ("full", "tied", "diagonal"))):
        traits |= {f"from_{name}": np.array([name in own for own in found], float) for name in names}
    return traits


def _percentiles(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(values))


def _relative_traits(traits: Traits, names: Sequence[str]) -> Traits:
    """Each trait as a percentile of the pool, and a few against the best with as many clusters."""
    relative = {f"{name}_percentile": _percentiles(traits[name]) for name in names}
    counts = traits["n_clusters"].astype(int)
    for name in (f"{side}_{trait}" for side in _SIDES for trait in _COMPARED_WITHIN_K):
        values = traits[name] * (1 if name.endswith(("gain", "silhouette")) else -1)
        best = np.full(counts.max() + 1, -np.inf)
        np.maximum.at(best, counts, values)
        relative[f"{name}_behind_same_k"] = best[counts] - values
        relative[f"{name}_behind_all"] = best.max() - values
    return relative


def step_traits(traits: Traits) -> Traits:
    """What the best candidates gain from one cluster fewer to this count, and to one more. An elbow shows here."""
    counts, steps = traits["n_clusters"].astype(int), Traits()
    present, places = np.unique(counts, return_inverse=True)
    names = [f"{side}_{trait}" for side in _SIDES for trait in _COMPARED_ACROSS_K]
    for name in (*names, "peer_mean", "peer_other_space"):
        values = -np.log(traits[name] + 1e-3) if name.endswith(("within", "conductance")) else traits[name]
        best = np.full(len(present), -np.inf)
        np.maximum.at(best, places, values)
        gains = np.diff(best, prepend=0.0, append=best[-1]) / np.diff(present, prepend=1, append=present[-1] + 1)
        steps |= {f"{name}_step_here": gains[places], f"{name}_step_next": gains[places + 1]}
        steps[f"{name}_elbow"] = (gains[places] - gains[places + 1]) / (np.abs(gains).mean() + 1e-9)
    # A split into clusters that lie apart is too coarse if a finer one does as well.
    is_sizeable = (traits["smallest_share"] > 0.1) & (traits["smallest_size"] >= 6) & (traits["noise_share"] == 0)
    for name, usable in {
        "finer": is_sizeable,
        "finer_in_columns": is_sizeable & (traits["from_directions"] == 0),
    }.items():
        best = np.zeros(len(present) + 1)
        np.maximum.at(best, places, traits["own_least_separation"] * usable)
        finer = np.maximum.accumulate(best[::-1])[::-1][places + 1]
        steps |= {f"{name}_separation": finer, f"{name}_separation_ratio": finer / (best[places] + 0.1)}
    return steps


def candidate_traits(pool: Pool) -> Traits:
    traits = _size_traits(pool.labels)
    measured = _traits_in_spaces(pool) | _agreement_traits(pool, traits["n_clusters"])
    traits |= measured | _origin_traits(pool) | _piece_traits(pool)
    fixed = (*_geometry(pool.main.geometry), *_local_geometry(pool.main.geometry))
    traits |= _relative_traits(traits, [name for name in measured if not name.endswith(fixed)])
    kinds = [space.kind for space in pool.spaces.values()]
    table = {"n_rows": pool.labels.shape[1], "discrete_share": pool.discrete_share, "is_flat": pool.main.is_flat}
    table |= {"n_column_views": kinds.count(SpaceKind.COLUMNS), "n_direction_views": kinds.count(SpaceKind.DIRECTIONS)}
    return traits | {name: np.full(len(pool), float(value)) for name, value in table.items()} | step_traits(traits)
