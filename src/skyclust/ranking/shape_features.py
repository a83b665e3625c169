"""How compact, Gaussian and far apart a labeling's clusters are."""

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_floats, as_ints
from skyclust.base.kernels import kernel, summing_kernel
from skyclust.geometry.centres import fill_means
from skyclust.geometry.space import Space
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings

# Every candidate pays for these, and the models were fitted to them.
_DIMENSIONS = 6
_ROWS, _SILHOUETTE_ROWS = 1200, 384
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


def shape_traits(space: Space, labels: Ints, entropy: Floats) -> dict[str, Floats]:
    counts, head = as_ints(labels.max(axis=1) + 1), as_ints(labels[:, :_ROWS])
    components = space.components(_DIMENSIONS)[:_ROWS]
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
    few = space.head(_SILHOUETTE_ROWS)
    scores = score_labelings(few, labels[:, : few.n_rows], [INDICES["silhouette"]], noise="drop")
    return traits | {"silhouette": np.nan_to_num(scores["silhouette"], nan=-1.0)}
