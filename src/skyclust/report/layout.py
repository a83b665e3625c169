"""A map as the marks that a page draws: one for each row, or without rows, one for each crowded cell of a grid."""

from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.labels import cluster_means
from skyclust.columns.kind import Variable
from skyclust.report.disclosure import FEWEST_ROWS
from skyclust.report.maps import Map, MapKind

Data = dict[str, Any]
_SPAN = 1000
# Rows that find too few companions in a fine grid get a coarser one, so that no cluster goes missing.
_GRIDS = (32, 16, 8, 4, 2, 1)
# An axis reaches this share of the bulk's width beyond it. Rows farther out would squeeze all others into a corner.
_BULK, _REACH = (0.01, 0.99), 1.0


def finite(values: Floats) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values.tolist()]


def limits(values: Floats, include_rows: bool, reach: float = _REACH) -> tuple[float, float]:
    known = np.sort(values[~np.isnan(values)])
    if not include_rows:
        known = known[FEWEST_ROWS - 1 : len(known) - FEWEST_ROWS + 1]
    if not len(known):
        return 0.0, 1.0
    low, high = np.quantile(known, _BULK, method="nearest")
    inside = (
        known[(known >= low - reach * (high - low)) & (known <= high + reach * (high - low))] if high > low else known
    )
    return (float(inside[0]), float(inside[-1])) if inside[-1] > inside[0] else (inside[0] - 0.5, inside[0] + 0.5)


def ticks(variable: Variable, low: float, high: float) -> list[tuple[int, str]]:
    """Three to six round values, with their places."""
    unit = 10 ** np.floor(np.log10((high - low) / 3))
    step = next(unit * factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) < 6)
    values = [float(f"{value:.12g}") for value in np.arange(np.ceil(low / step), high // step + 1) * step]
    return [(round(_SPAN * (value - low) / (high - low)), variable.text(value)) for value in values]


def _cells(places: Floats, labels: Ints, grids: tuple[int, ...]) -> tuple[Floats, Ints, Ints]:
    """The mean place, label and number of rows of each cell that holds enough rows of one cluster."""
    found = []
    for grid in grids:
        keys = np.column_stack([np.minimum(places * grid, grid - 1).astype(int), labels])
        cells, owners, counts = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
        is_full = counts >= FEWEST_ROWS
        found.append((cluster_means(places, owners.ravel(), len(cells))[is_full], cells[is_full, -1], counts[is_full]))
        places, labels = places[~is_full[owners.ravel()]], labels[~is_full[owners.ravel()]]
    centres, own_labels, sizes = map(np.concatenate, zip(*found, strict=True))
    return centres, own_labels, sizes


def _stacked(places: Floats, labels: Ints, weights: Ints, n_bins: int) -> tuple[Floats, Data]:
    """Each mark becomes a slice of its bar."""
    bins, tops = np.minimum(places[:, 0] * n_bins, n_bins - 1).astype(int), np.zeros(len(places))
    order, totals = np.lexsort((labels, bins)), np.bincount(bins, weights, n_bins)
    tops[order] = np.cumsum(weights[order]) - (np.cumsum(totals) - totals)[bins[order]]
    tallest = max(totals.max(), 1)
    return np.column_stack([(bins + 0.5) / n_bins, (tops - weights / 2) / tallest]), {
        "bins": n_bins,
        "tallest": tallest,
    }


def layout(shown: Map, labels: Ints, include_rows: bool, drawn: Ints | slice = slice(None)) -> Data:
    """Places from 0 to 1000. `drawn` picks the rows that get a mark of their own."""
    low, high = np.array([limits(values, include_rows) for values in shown.points.T]).T
    drawn = drawn if include_rows else slice(None)
    places, labels = ratio(shown.points[drawn] - low, high - low), labels[drawn]
    is_off = ~((places >= 0) & (places <= 1)).all(axis=1)
    places, weights = np.nan_to_num(places.clip(0, 1)), np.ones(len(labels), int)
    marks: Data = {"offMap": np.flatnonzero(is_off).tolist() if include_rows else []}
    n_bins = int(np.clip(2 * len(labels) ** 0.5 if include_rows else len(labels) / 15, 8, 48))
    is_histogram = shown.kind == MapKind.HISTOGRAM
    if not include_rows:
        places, labels, weights = _cells(places, labels, (n_bins, *_GRIDS[2:]) if is_histogram else _GRIDS)
        marks["weights"] = weights.tolist()
    if is_histogram:
        places, bars = _stacked(places, labels, weights, n_bins)
        marks |= bars
    if shown.kind == MapKind.PLACES:
        marks["aspect"] = (high - low)[0] * np.cos(np.radians((low + high)[1] / 2)) / (high - low)[1]
    x, y = (_SPAN * places).round(1 if is_histogram else 0).T
    axes = [{"name": one.name, "ticks": ticks(one, *ends)} for one, *ends in zip(shown.axes, low, high, strict=False)]
    return marks | {"kind": shown.kind, "x": _short(x), "y": _short(y), "labels": labels.tolist(), "axes": axes}


def _short(values: Floats) -> list[float]:
    return (values if (values % 1).any() else values.astype(int)).tolist()
