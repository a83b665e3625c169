"""Orders of rows and columns that come from their content, so that the input's order changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.hashing import hash_margins, hash_rows, scramble


class RowOrder(NamedTuple):
    rows: Ints
    """A seeded shuffle: any leading part of it is a random sample."""
    groups: Ints
    """For each input row, a number that it shares with its copies."""
    copy_numbers: Ints
    """For each input row, 0 for the first of its copies, then 1, 2, ..."""


def column_order(values: Floats, names: Sequence[str]) -> Ints:
    no_salts = np.zeros(len(values), np.uint64)
    _, keys = hash_margins(values, no_salts, np.zeros(len(names), np.uint64))
    # Columns with the same values in another order are told apart by the rows that the values are in.
    for _ in range(2):
        if len(np.unique(keys)) < len(keys):
            row_keys, _ = hash_margins(values, no_salts, keys)
            keys = hash_margins(values, row_keys, keys)[1]
    return np.lexsort((np.array(names), keys))


def row_order(values: Floats, seed: int) -> RowOrder:
    hashes = hash_rows(values)
    by_hash = np.argsort(hashes)
    is_first = np.concatenate([[True], np.diff(hashes[by_hash]) != 0])
    groups, copy_numbers = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    groups[by_hash] = np.cumsum(is_first) - 1
    copy_numbers[by_hash] = np.arange(len(values)) - np.flatnonzero(is_first)[groups[by_hash]]
    # Each copy draws its own lot. Otherwise a sample would take all copies of a row or none.
    lots = scramble(hashes + scramble(copy_numbers.astype(np.uint64) + scramble(np.array([seed], np.uint64))))
    return RowOrder(np.argsort(lots), groups, copy_numbers)
