"""Tests of the split that leads from k to k + 1 clusters.

J1 is the parent's sum of squares and J2 that of its two children. A step that is not one split has no value.
NbClust guesses the split from cluster sizes, and gives a one-row cluster the spread of its own coordinates.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from skyclust.base.arrays import Bools, Floats, ratio
from skyclust.base.threads import once
from skyclust.indices.batch import Batch

_NORMAL_SCORE = 3.2
BEALE_LEVEL = 0.1


class Splits(NamedTuple):
    parent_squares: Floats
    child_squares: Floats
    parent_rows: Floats
    child_rows: Floats


def _true_split(batch: Batch, before: int, after: int) -> tuple[int, list[int]] | None:
    parents = np.empty(batch.n_clusters[after], np.int32)
    parents[batch.labels[after]] = batch.labels[before]
    if (parents[batch.labels[after]] != batch.labels[before]).any():
        return None
    parent = int(np.bincount(parents).argmax())
    return parent, np.flatnonzero(parents == parent).tolist()


def _guessed_split(batch: Batch, before: int, after: int) -> tuple[int, list[int]]:
    old, new = batch.sizes[before], batch.sizes[after]
    parent = int(np.argmax(old != new[:-1]))
    return parent, [parent, int(np.flatnonzero(np.append(True, new[1:] != old))[-1])]


def _squares(batch: Batch, labeling: int, cluster: int) -> float:
    if batch.as_nbclust and batch.sizes[labeling][cluster] == 1:
        row = batch.space.points[batch.members(labeling)[cluster][0]]
        return float(row.var() * len(row))
    return float(batch.scatter(labeling).squares[cluster].sum())


def is_nested(batch: Batch) -> Bools:
    return np.isfinite(_splits(batch).parent_rows)


@once
def _splits(batch: Batch) -> Splits:
    found = np.full((len(batch), 4), np.nan)
    for before in range(len(batch)):
        after = batch.neighbour(before, 1)
        if after is not None and (split := (_guessed_split if batch.as_nbclust else _true_split)(batch, before, after)):
            parent, children = split
            squares = (_squares(batch, before, parent), sum(_squares(batch, after, child) for child in children))
            found[before] = *squares, batch.sizes[before][parent], batch.sizes[after][children].sum()
    return Splits(*found.T)


def _gain(batch: Batch) -> Floats:
    splits = _splits(batch)
    with np.errstate(divide="ignore", invalid="ignore"):
        return (splits.parent_squares - splits.child_squares) / splits.child_squares


def duda(batch: Batch) -> Floats:
    """J2 / J1 (Duda and Hart, 1973). The first k at which it reaches its critical value is chosen."""
    return ratio(_splits(batch).child_squares, _splits(batch).parent_squares, np.nan)


def duda_critical(batch: Batch) -> Floats:
    p = batch.space.n_columns
    return (
        1 - 2 / (np.pi * p) - _NORMAL_SCORE * np.sqrt(2 * (1 - 8 / (np.pi**2 * p)) / (_splits(batch).parent_rows * p))
    )


def pseudot2(batch: Batch) -> Floats:
    """(J1 - J2)(N - 2) / J2 for a parent of N rows: Duda's test in another form."""
    with np.errstate(invalid="ignore"):
        return _gain(batch) * (_splits(batch).child_rows - 2)


def pseudot2_critical(batch: Batch) -> Floats:
    """Where Duda's critical value is not positive, every split passes. In NbClust it then fails."""
    critical = duda_critical(batch)
    bound = (_splits(batch).child_rows - 2) * ratio(1 - critical, critical, np.inf)
    return bound if batch.as_nbclust else np.where(critical <= 0, np.inf, bound)


def pseudot2_margin(batch: Batch) -> Floats:
    critical = pseudot2_critical(batch)
    return np.where(critical == np.inf, 0.0, critical - pseudot2(batch))


def beale(batch: Batch) -> Floats:
    """((J1 - J2) / J2) / (2^(2/p) (N - 1) / (N - 2) - 1) (Beale, 1969). NbClust closes the bracket later."""
    rows, growth = _splits(batch).parent_rows, 2 ** (2 / batch.space.n_columns)
    with np.errstate(divide="ignore", invalid="ignore"):
        correction = (rows - 1) / (rows - 2)
        if batch.as_nbclust:
            return _gain(batch) / (correction * (growth - 1))
        return np.where(rows > 2, _gain(batch) / (correction * growth - 1), np.nan)


def beale_p_value(batch: Batch) -> Floats:
    rows, p = _splits(batch).parent_rows, batch.space.n_columns
    tail = fdtrc(p, np.where(rows > 2, rows - 2, np.nan) * p, np.maximum(beale(batch), 0.0))
    # NbClust subtracts the lower tail from 1, which rounds small values.
    return 1 - (1 - tail) if batch.as_nbclust else tail
