"""Orders of rows and columns that come from their content, so that the input's order changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Bools, Floats, Hashes, Ints, blocks
from skyclust.base.hashing import hash_margins, scramble

# Ordering takes about 50 bytes a row.
_ROWS_AT_ONCE = 4_000_000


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


def _lots(hashes: Hashes, seed: int) -> tuple[Hashes, Ints, Ints]:
    by_hash = np.argsort(hashes)
    is_first = np.concatenate([[True], np.diff(hashes[by_hash]) != 0])
    groups, copy_numbers = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int32)
    in_order = np.cumsum(is_first, dtype=np.int32) - 1
    groups[by_hash] = in_order
    copy_numbers[by_hash] = np.arange(len(hashes), dtype=np.int32) - np.flatnonzero(is_first)[in_order]
    del by_hash, in_order
    # Each copy draws its own lot. Otherwise a sample would take all copies of a row or none.
    lots, salt = np.empty_like(hashes), scramble(np.array([seed], np.uint64))
    for rows in blocks(len(hashes), 65_536):
        lots[rows] = scramble(hashes[rows] + scramble(copy_numbers[rows].astype(np.uint64) + salt))
    return lots, groups, copy_numbers


def row_order(hashes: Hashes, seed: int) -> RowOrder:
    lots, groups, copy_numbers = _lots(hashes, seed)
    return RowOrder(np.argsort(lots), groups, copy_numbers)


def leading_rows(batches: Sequence[Hashes], seed: int, count: int) -> Ints:
    """The first rows of `row_order`, in rising order. Hashes take turns by their remainder, which bounds memory."""
    starts = np.cumsum([0, *map(len, batches)])
    n_turns, rows, lots = 1 << int(starts[-1] // _ROWS_AT_ONCE).bit_length(), starts[:0], np.empty(0, np.uint64)
    for turn in range(n_turns):
        places = [np.flatnonzero(hashes & np.uint64(n_turns - 1) == turn) for hashes in batches]
        if len(own := np.concatenate(list(map(np.take, batches, places)))):
            rows = np.concatenate([rows, *map(np.add, places, starts)])
            lots = np.concatenate([lots, _lots(own, seed)[0]])
            kept = np.argpartition(lots, min(count, len(lots)) - 1)[:count]
            rows, lots = rows[kept], lots[kept]
    return np.sort(rows)


def told_apart(order: RowOrder, hashes: Hashes) -> tuple[RowOrder, Ints]:
    """With copies in the order of what else they hold, and a number for each row that only its full copies share."""
    by_copy, by_hash = np.lexsort((order.copy_numbers, order.groups)), np.lexsort((hashes, order.groups))
    stand_ins, copy_numbers = np.empty_like(by_copy), np.empty_like(order.copy_numbers)
    stand_ins[by_copy], copy_numbers[by_hash] = by_hash, order.copy_numbers[by_copy]
    groups = np.unique(hashes + scramble(order.groups.astype(np.uint64)), return_inverse=True)[1]
    return RowOrder(stand_ins[order.rows], order.groups, copy_numbers), groups


def spelling_free(values: Floats, is_code: Bools) -> Floats:
    """Each value's place among its column's, which no unit changes. Codes go by how common they are."""
    places = np.empty(values.shape[::-1])
    for column, out, by_count in zip(values.T, places, is_code, strict=True):
        distinct, inverse, counts = np.unique(column, return_inverse=True, return_counts=True)
        n_known = len(distinct) - np.isnan(distinct[-1])
        order = np.argsort(np.argsort(counts[:n_known], kind="stable")) if by_count else np.arange(n_known)
        out[:] = np.append(order, np.nan)[inverse]
    return places.T
