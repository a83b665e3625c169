"""How a column is spread within each cluster, and the curves of tables whose columns are in order."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.columns.kind import Variable
from skyclust.explanation.described import Described
from skyclust.report.disclosure import FEWEST_ROWS
from skyclust.report.layout import limits

_BINS = 20
# Fewer steps are a list of measures, and neighbouring steps of a curve go together at least this well.
_FEWEST_STEPS, _SMOOTH = 6, 0.6
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b", re.IGNORECASE)


def histograms(values: Floats, groups: Sequence[Ints], include_rows: bool) -> list[str]:
    """For each group of rows, a digit per bin for its height. All share their bins."""
    (low, high), is_known = limits(values, include_rows, reach=0.1), ~np.isnan(values)
    is_whole = not (values[is_known] % 1).any()
    n_bins = int(high - low + 1) if is_whole and high - low < _BINS else int(np.clip(len(values) ** 0.5, 6, _BINS))
    bins = np.clip((np.nan_to_num(values) - low) / (high - low) * n_bins, 0, n_bins - 1).astype(int)
    counts = np.array([np.bincount(bins[rows][is_known[rows]], minlength=n_bins) for rows in groups])
    counts[counts < (0 if include_rows else FEWEST_ROWS)] = 0
    heights = np.ceil(9 * ratio(counts, counts.max(axis=1, keepdims=True))).astype(int)
    return ["".join(map(str, own)) for own in heights.tolist()]


class Curves(NamedTuple):
    steps: list[Variable]
    values: Floats

    def quartiles(self, rows: Ints, fewest: int = 1) -> Floats:
        """Three lines, with NaN at the steps where too few of these rows have a value."""
        values, lines = self.values[rows], np.full((3, len(self.steps)), np.nan)
        is_filled = np.count_nonzero(~np.isnan(values), axis=0) >= fewest
        if is_filled.any():
            lines[:, is_filled] = np.nanquantile(values[:, is_filled], [0.25, 0.5, 0.75], axis=0)
        return lines


def curves_of(described: Described) -> Curves | None:
    """The table's main run of numbers whose names differ only in a count or a month, and that change smoothly."""
    used = described.schema.variables[: described.n_used]
    places = {one.name: place for place, one in enumerate(used) if getattr(one, "role", None) == "number"}
    runs = groupby(described.schema.in_table_order(places), lambda name: re.sub(r"[\d.]+", "0", _MONTH.sub("0", name)))
    run = max(([places[name] for name in names] for _, names in runs), key=len, default=[])
    if len(run) < max(_FEWEST_STEPS, len(used) / 2):
        return None
    head = np.ma.masked_invalid(described.values[:2000, run])
    scores = ((head - head.mean(axis=0)) / head.std(axis=0)).filled(0.0).T
    is_smooth = np.median([(one * other).mean() for one, other in pairwise(scores)]) >= _SMOOTH
    # Clusters alone make any two columns go together. On a curve, neighbours do so more than distant steps.
    is_local = (scores[1:] * scores[:-1]).mean() > np.abs((scores * np.roll(scores, len(run) // 3, 0)).mean(1)).mean()
    return Curves([used[place] for place in run], described.values[:, run]) if is_smooth and is_local else None
