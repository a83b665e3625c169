"""A random part of a large table that stands in for it, the same for any order of rows and columns."""

import math
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from skyclust.base.arrays import Floats, Hashes, Ints
from skyclust.base.hashing import hash_margins
from skyclust.columns.dates import iso_dates
from skyclust.columns.ordering import row_order
from skyclust.columns.schema import Usage, stack
from skyclust.io.cells import each_distinct, level_key, parse_number, plain_numbers, without_unit
from skyclust.io.numbers import NumberReader
from skyclust.io.table import MAX_ROWS, Draw, Source, Table, check_limit, concatenate

_CELLS = 4_000_000
_MOST_ROWS = 100_000


@dataclass(frozen=True)
class _RowHasher:
    """Hashes what cells mean and not how they are spelt, before any column has a role."""

    names: list[str]
    decimal: str

    def _numbers(self, batch: Table, name: str) -> Floats:
        column = batch.columns[name]
        if isinstance(column, np.ndarray):
            return column
        with suppress(ValueError):
            return plain_numbers(column, self.decimal)
        numbers = iso_dates(column)
        others = list(compress(column, np.isnan(numbers).tolist()))
        numbers[np.isnan(numbers)] = each_distinct(self._meaning, others)
        return numbers

    def _meaning(self, cell: str) -> float:
        bare = cell if cell[:1].isalpha() else without_unit([cell])[0]
        if not math.isnan(number := parse_number(bare, self.decimal)):
            return number
        return zlib.crc32(key.encode(errors="replace")) if (key := level_key(cell)) else math.nan

    def __call__(self, batch: Table) -> Hashes:
        values = stack([self._numbers(batch, name) for name in self.names])
        return hash_margins(values, np.zeros(len(values), np.uint64), np.zeros(values.shape[1], np.uint64))[0]


def take_rows(source: Source, rows: Ints, ends: Ints) -> Table:
    """The rows with these rising numbers, given the number of rows up to the end of each batch."""
    parts = np.split(rows, np.searchsorted(rows, ends[:-1]))
    local = [part - start for part, start in zip(parts, [0, *ends[:-1]], strict=True)]
    return concatenate(source.map(Table.take, local))


def probe_size(n_columns: int, least: int = 8000) -> int:
    return max(least, min(_MOST_ROWS, _CELLS // max(n_columns, 1)))


def draw_probe(source: Source, usage: Usage, seed: int, least: int) -> Table:
    """The whole table if it is small. Otherwise at least `least` rows, in the order of the input."""
    first, batches = [], source.read(False)
    for batch in batches:
        first.append(batch)
        size = probe_size(len(usage.names(batch)), least)
        if sum(part.n_rows for part in first) > size:
            break
    else:
        return concatenate(first)
    head = next(part for part in first if part.n_rows)
    names, reader = usage.names(head), NumberReader(head)
    if not names:
        return head
    hashes = source.map(_RowHasher(names, reader.evident_mark() or "."))
    ends = np.cumsum([len(part) for part in hashes])
    check_limit("rows", int(ends[-1]), MAX_ROWS)
    drawn = np.sort(row_order(np.concatenate(hashes), seed).rows[:size])
    probe = take_rows(source, drawn, ends)
    note = f"Columns were judged, and cells counted below, on {size:,} random rows of the {ends[-1]:,}."
    return replace(probe, drawn=Draw(drawn, ends), notes=[*probe.notes, note])
