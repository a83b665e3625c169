"""Groups of columns or directions that may each hold a grouping of their own, which all columns together blur."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.linalg import null_space
from scipy.sparse.csgraph import connected_components

from skyclust.algorithms.kmeans import seeded_kmeans
from skyclust.base.arrays import Floats, Ints
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means, members_by_cluster
from skyclust.columns.preparation import Sample
from skyclust.geometry.projection import Projection, principal_axes
from skyclust.geometry.space import Space
from skyclust.search.spaces import SpaceKind, reduced, standardised, unskewed, unskewing_powers

# Eight steps reach waves about one standard deviation long, the finest that clusters make.
_FREQUENCY_STEP = 0.8
# A z-score that chance does not reach among 100,000 pairs.
_SIGNIFICANT = 5.0


def _waves(values: Floats, count: int) -> list[np.ndarray]:
    """exp(i t x) for the first `count` frequencies t."""
    angles = (_FREQUENCY_STEP * values).astype(np.float32)
    waves = [np.cos(angles) + np.complex64(1j) * np.sin(angles)]
    for _ in range(count - 1):
        waves.append(waves[-1] * waves[0])
    return waves


def lumpiness(values: Floats) -> Floats:
    """For standardised columns, how far the characteristic function is from a Gaussian's.

    Separate modes keep it large at high frequencies, where skew and long tails have faded.
    """
    frequencies = _FREQUENCY_STEP * np.arange(1, 9)
    means = np.array([wave.mean(axis=0) for wave in _waves(values, len(frequencies))])
    return (np.abs(means - np.exp(-(frequencies**2) / 2)[:, None]) ** 2).sum(axis=0)


def independent_directions(white: Floats, rng: np.random.Generator, rounds: int = 60) -> Floats:
    """A rotation of whitened points onto their least Gaussian directions, one a column.

    This is symmetric FastICA (Hyvarinen, 1999) with `lumpiness` as the contrast. Low frequencies go first,
    since they have few local optima.
    """
    points = white.astype(np.float32)
    rotation = np.linalg.qr(rng.standard_normal((white.shape[1],) * 2))[0]
    for completed in range(rounds):
        sources = points @ rotation.astype(np.float32)
        slopes, curvature = np.zeros(sources.shape, np.complex64), np.zeros(sources.shape[1])
        for step, wave in enumerate(_waves(sources, 3 if 3 * completed < 2 * rounds else 6), 1):
            frequency, mean = step * _FREQUENCY_STEP, wave.mean(axis=0)
            excess = np.conj(mean - np.exp(-(frequency**2) / 2))
            slopes += wave * (frequency * excess).astype(np.complex64)
            curvature -= frequency**2 * (excess * mean).real
        pulled = points.T @ -slopes.imag / len(points) - curvature * rotation
        left, _, right = np.linalg.svd(pulled)
        rotation = left @ right
    return rotation


def _binned_dependence(values: Floats) -> Floats:
    """A chi-square test on equally filled bins for each pair of columns, as a z-score."""
    n, d = values.shape
    n_bins = int(np.clip(np.sqrt(n / 20), 2, 6))
    edges = np.quantile(values, np.arange(1, n_bins) / n_bins, axis=0)
    bins = (values[:, :, None] > edges.T).sum(axis=2)
    indicators = (bins[:, :, None] == np.arange(n_bins)).reshape(n, -1).astype(np.float32)
    totals = indicators.sum(axis=0)
    expected = np.outer(totals, totals) / n
    cells = (indicators.T @ indicators - expected) ** 2 / np.maximum(expected, 1.0)
    return _z_score(cells.reshape(d, n_bins, d, n_bins).sum(axis=(1, 3)), (n_bins - 1) ** 2)


def _z_score(chi_square: Floats, freedom: int) -> Floats:
    """The approximation of Wilson and Hilferty."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(chi_square / freedom) - 1 + variance) / np.sqrt(variance)


def _joint_dependence(values: Floats) -> Floats:
    """For each pair, the strongest third moment with another column, as a z-score.

    Four clusters at the corners of a tetrahedron have coordinates that are independent in pairs.
    """
    n, d = values.shape
    bounded = np.clip(values, -2, 2).astype(np.float32)
    bounded = (bounded - bounded.mean(axis=0)) / np.maximum(bounded.std(axis=0), 1e-6)
    strongest = np.zeros((d, d))
    for third in range(d):
        weighted = bounded * bounded[:, [third]]
        moments = np.abs(weighted.T @ bounded) / np.sqrt((weighted**2).T @ bounded**2 + np.sqrt(n))
        moments[third] = moments[:, third] = 0.0
        np.maximum(strongest, moments, out=strongest)
    return strongest


def dependence(values: Floats) -> Floats:
    """Evidence, as a z-score, that two standardised columns are not independent."""
    linear = np.abs(values.T @ values) / np.sqrt(len(values))
    evidence = np.maximum(linear, _binned_dependence(values))
    if values.shape[1] <= 64:
        evidence = np.maximum(evidence, _joint_dependence(values) - 0.5)
    np.fill_diagonal(evidence, 0.0)
    return evidence


def dependent_groups(evidence: Floats, threshold: float = _SIGNIFICANT) -> list[Ints]:
    count, groups = connected_components(evidence > threshold, directed=False)
    return [np.flatnonzero(groups == group) for group in range(count)]


# A shortlist has five places.
_MOST_VIEWS = 5
# Tests of dependence cost the square of the columns or directions, times the rows.
_MOST_COLUMNS, _MOST_DIRECTIONS, _ROWS = 500, 48, 2000
# With fewer, some direction looks lumpy by chance.
_ROWS_PER_DIRECTION = 10
# n times the lumpiness of a Gaussian column is about 6, and of a direction picked among d, about 6 + 3d.
_LUMPY_COLUMN = 25.0
# The share of chance's least variance below which a clump is really narrow.
_NARROW = 0.75


def _by_interest(groups: list[Ints], interest: Floats, least: float) -> list[Ints]:
    telling = [group for group in groups if interest[group].sum() > least * len(group) ** 0.5]
    return sorted(telling, key=lambda group: -interest[group].sum())[:_MOST_VIEWS]


def column_views(sample: Sample, usable: Ints) -> list[Projection]:
    """Each group of mutually dependent columns, and all such groups without the irrelevant columns."""
    values = standardised(sample, usable).apply(sample.features[:_ROWS])
    interest = len(values) * lumpiness(values)
    tested = np.sort(np.argsort(-interest, kind="stable")[:_MOST_COLUMNS])
    groups = [tested[group] for group in dependent_groups(dependence(values[:, tested]))]
    # Columns that depend on one another are worth a look even if each alone looks Gaussian.
    for group in groups:
        interest[group] += _LUMPY_COLUMN * (len(group) > 1)
    groups = _by_interest(groups, interest, _LUMPY_COLUMN)
    groups += [np.sort(np.concatenate(groups))] if len(groups) > 1 else []
    narrower = [usable[group] for group in groups if len(group) < len(usable)]
    # One column has no shape to bend, and a long tail would hide its groups among the small values.
    powers = unskewing_powers(sample) if any(len(features) == 1 for features in narrower) else np.ones(0)
    return [
        unskewed(sample, powers, features) if len(features) == 1 else reduced(sample, standardised(sample, features))
        for features in narrower
    ]


def _clumps(points: Floats, count: int, rng: np.random.Generator) -> Ints:
    return seeded_kmeans(Space(points), count, rng, rounds=20)[0]


def _sharpen(white: Floats, basis: Floats, rng: np.random.Generator) -> Floats:
    """Turn a subspace towards the directions that best separate the clumps seen in it."""
    for _ in range(4):
        count = min(4 + 2 * basis.shape[1], len(white) // 10)
        labels = _clumps(white @ basis, count, rng)
        basis = principal_axes(cluster_means(white, labels, count)[labels], basis.shape[1]).directions
    return basis


def _hidden_direction(white: Floats, basis: Floats, rng: np.random.Generator) -> Floats | None:
    """A direction outside the subspace in which one of its clumps is narrower than chance allows.

    Two clusters that hide behind each other widen the table along it, but not a third cluster.
    """
    outside, narrowest, found = null_space(basis.T), _NARROW, None
    points, d = white @ outside, outside.shape[1]
    for count in range(basis.shape[1] + 1, basis.shape[1] + 4):
        for members in members_by_cluster(_clumps(white @ basis, count, rng)):
            if len(members) >= max(2 * d, 40):
                variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(points[members].T)))
                # The lower edge of the Marchenko-Pastur law.
                narrowness = variances[0] / (1 - np.sqrt(d / len(members))) ** 2
                if narrowness < narrowest:
                    narrowest, found = narrowness, outside @ axes[:, :1]
    return found


def _complete(white: Floats, basis: Floats, rng: np.random.Generator) -> Floats:
    """Sharpen a subspace, and widen it while it seems to lack a direction."""
    basis = _sharpen(white, basis, rng)
    while basis.shape[1] < min(3, white.shape[1] - 1) and (hidden := _hidden_direction(white, basis, rng)) is not None:
        basis = _sharpen(white, np.hstack([basis, hidden]), rng)
    return basis


def direction_views(sample: Sample, base: Projection, seed: int) -> list[Projection]:
    """Groups of mutually dependent directions, for views that are mixed across the columns."""
    points = base.apply(sample.features[:_ROWS])
    axes = principal_axes(points - points.mean(axis=0), min(_MOST_DIRECTIONS, len(points) // _ROWS_PER_DIRECTION))
    if len(axes.variances) < 3:
        return []
    rng = generator(seed, "directions")
    whitener = axes.directions / np.sqrt(axes.variances)
    white = (points - points.mean(axis=0)) @ whitener
    rotation = independent_directions(white, rng)
    sources = white @ rotation
    interest = len(white) * lumpiness(sources)
    least = _LUMPY_COLUMN + 3 * white.shape[1]
    # Directions estimated from data leak into one another a little, so weak links do not count.
    evidence = dependence(sources)
    groups = dependent_groups(evidence, max(5.0, 0.17 * np.sqrt(len(white))))
    groups = [group[np.argsort(-interest[group])[:6]] for group in _by_interest(groups, interest, least)]
    if len(groups) == 1 and len(groups[0]) > 2:
        groups.append(groups[0][:2])
    bases = [_complete(white, rotation[:, group], rng) for group in groups if len(group) < white.shape[1]]
    return [_named_by_loadings(sample, base.then(whitener @ basis, "combined")) for basis in bases]


def _named_by_loadings(sample: Sample, projection: Projection) -> Projection:
    features = sample.features[:_ROWS]
    columns = standardised(sample, projection.features).apply(features)
    shares = ((columns.T @ projection.apply(features) / len(features)) ** 2).sum(axis=1)
    carriers = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= 0.15 * shares.max())]
    return replace(projection, columns=tuple(dict.fromkeys(sample.names[f] for f in projection.features[carriers])))


def views(sample: Sample, main: Projection, seed: int) -> Iterator[tuple[SpaceKind, Projection]]:
    continuous = np.flatnonzero(~sample.is_discrete)
    if len(continuous) < 2 or len(sample.features) < 40:
        return
    for view in [] if main.unit_length else column_views(sample, continuous):
        yield SpaceKind.COLUMNS, view
    base = replace(main, basis=None) if main.unit_length else standardised(sample, continuous)
    for view in direction_views(sample, base, seed):
        yield SpaceKind.DIRECTIONS, view
