"""How a labeling lies on a space's neighbour graph, density peaks and spanning tree."""

import numpy as np

from skyclust.algorithms.modes import density_peaks
from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.kernels import kernel
from skyclust.geometry.neighbours import closeness
from skyclust.geometry.space import Space

# As in the search, so that its graph and eigenvectors serve again.
_NEIGHBOURS, _SPECTRUM = 10, 42
# More than any candidate has clusters.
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

    values = space.spectrum(_NEIGHBOURS, _SPECTRUM).values + 1e-4
    last, following = values[np.minimum(counts, len(values)) - 1], values[np.minimum(counts, len(values) - 1)]
    traits["eigengap"] = following / last
    traits["next_eigenvalue"] = following * space.n_rows / counts
    traits["cut_over_bound"] = (traits["mean_conductance"] + 1e-4) / last
    traits["cut_over_next"] = (traits["worst_conductance"] + 1e-4) / following
    return traits | _tree_traits(space, labels, counts)
