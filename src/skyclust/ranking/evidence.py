"""Evidence of clusters: how lumpy a table is, and how much more so than its twins. None of it needs a search."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skyclust.algorithms.kmeans import kmeans, seed_rows
from skyclust.algorithms.modes import density_peaks
from skyclust.algorithms.pieces import separate_pieces
from skyclust.base.arrays import Bools, Floats, spread_over
from skyclust.base.hashing import generator
from skyclust.base.labels import members_by_cluster
from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import Sample
from skyclust.geometry.neighbours import local_whitener, nearest
from skyclust.geometry.projection import principal_axes, unit_rows
from skyclust.geometry.space import Space
from skyclust.geometry.valleys import Valley, deepest_valley, dividing_line
from skyclust.ranking.twins import twins
from skyclust.search.families import many_small_clusters
from skyclust.search.options import SearchOptions
from skyclust.search.spaces import FEW_DIMENSIONS, common_scale, reduced, standardised, unskewed, unskewing_powers

Evidence = dict[str, float]

# The model was fitted to these. More rows would also make slight departures from a twin look like clusters.
_ROWS, _FEATURES, _TWINS, _DIMENSIONS = 500, 120, 2, 16
_COUNTS = (2, 3, 5, 9)
# A column with more blanks than this says too little about most rows.
_PATCHY = 0.2
_NO_STEP = dict.fromkeys(("density_valley", "density_valley_depth", "density_split", "density_width"), 0.0)
_NO_GAPS = {"clearance": 0.0, "second_piece": 0.0, "n_pieces": 1.0} | _NO_STEP


def _jitter(values: Floats, rng: np.random.Generator) -> Floats:
    """What spreads each value over the interval that was rounded to it."""
    steps = [np.median(gaps[gaps > 0]) if gaps.any() else 0.0 for gaps in np.diff(np.sort(values, axis=0), axis=0).T]
    return (rng.random(values.shape) - 0.5) * steps


def _without_heaps(cells: Floats) -> Floats:
    """Less the two ends, which may be a floor and a ceiling, and less the heaps at round numbers."""
    distinct, counts = (own[1:-1] for own in np.unique(cells, return_counts=True))
    if counts.max(initial=1) == 1:
        return distinct
    usual = np.median(sliding_window_view(np.pad(counts, 2, "reflect"), 5), axis=1)
    return np.repeat(distinct, np.minimum(counts, (1.25 * usual).astype(int)))


def _best_split(ordered: Floats) -> float:
    """The share of the variance that lies between the two sides of the best cut. An even spread gives 3/4."""
    centred, sizes = ordered - ordered.mean(), np.arange(1, len(ordered))
    between = centred.cumsum()[:-1] ** 2 * len(ordered) / (sizes * sizes[::-1])
    return float(between[3:-3].max() / (centred @ centred + 1e-300))


def _column_dip(cells: Floats, bent: Floats, rng: np.random.Generator) -> tuple[float, float, float]:
    """A dip that shows both before and after unskewing, and the best split."""
    order, values = np.argsort(cells), _without_heaps(cells)
    if len(values) < 10:
        return 0.0, 0.0, 0.0
    values = np.sort(values + _jitter(values[:, None], rng)[:, 0])
    even = np.interp(values, cells[order], bent[order])
    return *min(deepest_valley(values), deepest_valley(even)), _best_split(even)


def _column_evidence(sample: Sample, bent: Floats, rng: np.random.Generator) -> Evidence:
    dips = [(0.0, 0.0, 0.0)] * 2
    for column in spread_over(np.flatnonzero(~sample.is_discrete), _FEATURES):
        known = ~sample.is_blank[:, column]
        dips.append(_column_dip(sample.features[known, column], bent[known, column], rng))
    *_, second, (valley, depth, split) = sorted(dips)
    found = {"column_valley": valley, "column_valley_depth": depth, "second_column_valley": second[0]}
    return found | {"column_split": split, "best_column_split": max(dip[2] for dip in dips)}


def _density_step(space: Space) -> Evidence:
    """Whether rows lie at two levels of density with few between. One population thins out by degrees."""
    sparseness = space.sparseness(30)[space.neighbours(30).rows].mean(axis=1)
    ordered, (valley, depth) = np.sort(sparseness), deepest_valley(sparseness)
    split, width = _best_split(ordered) if space.n_rows > 7 else 0.0, ordered.std() * space.n_columns
    return dict(zip(_NO_STEP, (valley, depth, split, width), strict=True))


def _gap_evidence(sample: Sample, is_measure: Bools) -> Evidence:
    """Small groups, and hundreds of them, show only on all searched rows."""
    scalings = (standardised, common_scale) if 1 < is_measure.sum() <= FEW_DIMENSIONS else (standardised,)
    spaces = [Space(reduced(sample, scaling(sample, is_measure)).apply(sample.features)) for scaling in scalings]
    labels, clearance = max(map(separate_pieces, spaces), key=lambda pieces: pieces.clearance)
    many = many_small_clusters(spaces[0])
    n_pieces = max(own.max() for own in (labels, *many[:1])) + 1
    found = {"clearance": clearance, "second_piece": np.sum(labels == 1), "n_pieces": n_pieces}
    return found | (_density_step(spaces[0]) if is_measure.sum() <= FEW_DIMENSIONS else _NO_STEP)


def _border_valleys(groups: list[Floats]) -> list[Valley]:
    """The dip between each group and its nearest."""
    if len(groups) < 2:
        return []
    centres = np.array([group.mean(axis=0) for group in groups])
    pairs = [(groups[a], groups[b]) for a, b in np.unique(np.sort(nearest(centres, centres, 2).rows), axis=0)]
    return [deepest_valley(np.vstack(pair) @ dividing_line(*pair)) for pair in pairs]


def _lumpiness(space: Space, rng: np.random.Generator) -> Evidence:
    points, total = space.points, (space.centred() ** 2).sum() + 1e-12
    found, valleys, starts = {}, [Valley(0.0, 0.0)], [seed_rows(space, _COUNTS[-1], rng) for _ in range(2)]
    for count in _COUNTS:
        labels, within = min((kmeans(space, points[rows[:count]], 15) for rows in starts), key=lambda run: run[1])
        found[f"within_{count}"] = np.log(within / total + 1e-4)
        if count < _COUNTS[-1]:
            valleys += _border_valleys([points[rows] for rows in members_by_cluster(labels) if len(rows) > 2])
    found |= {"valley": max(valleys)[0], "valley_depth": max(valleys)[1], "mean_valley": np.mean(valleys, axis=0)[0]}
    sparseness = space.sparseness(10)
    found |= {"spacing": sparseness.mean() - np.log(total / space.n_rows) / 2, "spacing_spread": sparseness.std()}
    found["growth"] = (space.sparseness(30) - sparseness).mean()
    for scale in (10, 30):
        peaks = np.append(density_peaks(space, scale).prominence, np.zeros(4))
        found |= {f"peak_{scale}": np.log1p(peaks[1]), f"later_peaks_{scale}": np.log1p(peaks[2:5].mean())}
    modes = np.log(np.resize(space.spectrum(10, 10).values, 10) + 1e-3)
    return found | {"mode_1": modes[1], "mode_2": modes[2], "mode_4": modes[4], "eigengap": np.diff(modes[1:]).max()}


def _on_axes(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    return centred @ principal_axes(centred, _DIMENSIONS).directions


def _twin_evidence(sample: Sample, bent: Floats, is_measure: Bools, beside: Callable[[], Evidence]) -> Evidence:
    """Also what `beside` finds, which keeps a second thread busy."""
    rng, kept = generator(0, "twins"), spread_over(np.arange(len(sample.names)), _FEATURES)
    head = slice(_ROWS if len(kept) > FEW_DIMENSIONS else 2 * _ROWS)
    is_blank, blocks, is_level = sample.is_blank[head, kept], sample.blocks[kept], sample.is_level[kept]
    # However blanks were filled, the twins must be able to do the same.
    values = np.where(is_blank, np.quantile(bent[head, kept], 0.5, axis=0, method="lower"), bent[head, kept])
    categories = [np.flatnonzero(blocks == block) for block in np.flatnonzero(np.bincount(blocks, is_level) > 1)]
    jitter, is_measure = _jitter(values, rng), is_measure[kept] | ~is_measure[kept].any()

    is_all_measures = is_measure.all() and not sample.is_discrete.any()

    def measure(own: Floats) -> Evidence:
        points, starts = _on_axes((own + jitter)[:, is_measure]), generator(0, "lumpiness")
        measures = _lumpiness(Space(points), starts)
        sides = {
            "measures": measures,
            "local": _lumpiness(Space(points @ local_whitener(points, rounds=2)), starts),
            "all": measures if is_all_measures else _lumpiness(Space(_on_axes(own)), starts),
        }
        return {f"{side}_{name}": value for side, found in sides.items() for name, value in found.items()}

    tables = [values, *twins(values, is_blank, categories, _TWINS, rng)]
    tasks: list[Callable[[], Evidence]] = [beside, *(partial(measure, table) for table in tables)]
    aside, own, *others = parallel_map(lambda task: task(), tasks)
    excess = {f"{name}_over_twins": own[name] - float(np.mean([other[name] for other in others])) for name in own}
    piles = np.array([np.unique(column, return_counts=True)[1].max() for column in values.T]) / len(values)
    variances = _on_axes(values).var(axis=0) + 1e-12
    shape = {
        "pile": piles[is_measure].max(),
        "mean_pile": piles.mean(),
        "leading_share": variances[0] / variances.sum(),
    }
    return aside | own | excess | shape


def evidence_of_structure(sample: Sample, options: SearchOptions) -> Evidence:
    """It takes no seed, since whether a table has clusters must not depend on one."""
    if options.is_cosine:
        sample = replace(sample, features=unit_rows(sample.features))
    is_fine = ~sample.is_discrete & (sample.is_blank.mean(axis=0) < _PATCHY)
    is_measure = is_fine | ~is_fine.any()
    bent = unskewed(sample, unskewing_powers(sample)).apply(sample.features)

    def dips_and_gaps() -> Evidence:
        gaps = _gap_evidence(sample, is_fine) if is_fine.any() else _NO_GAPS
        return _column_evidence(sample, bent, generator(0, "valleys")) | gaps

    found = _twin_evidence(sample, bent, is_measure, dips_and_gaps)
    found |= {
        "n_rows": len(bent),
        "n_features": len(is_fine),
        "n_fine": int(is_fine.sum()),
        "fine_share": is_fine.mean(),
    }
    return found | {"level_share": sample.is_level.mean(), "blank_share": sample.is_blank.mean()}
