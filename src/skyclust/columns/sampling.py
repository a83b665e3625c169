"""Which rows stand in for a table: a probe to judge its columns by, and the sample that a search sees."""

import math
import zlib
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from skyclust.base.arrays import Floats, Hashes, Ints, ratio
from skyclust.base.hashing import hash_margins
from skyclust.base.phrases import counted
from skyclust.columns.encoder import fit_encoder
from skyclust.columns.kinds.date import iso_dates
from skyclust.columns.measures import measure_in
from skyclust.columns.ordering import RowOrder, leading_rows
from skyclust.columns.schema import Schema, Usage, stack
from skyclust.geometry.neighbours import nearest
from skyclust.io.cells import each_distinct, level_key, parse_number, plain_numbers
from skyclust.io.matrix import Matrix
from skyclust.io.numbers import NumberReader
from skyclust.io.table import MAX_ROWS, Draw, Source, Table, check_limit, concatenate

# Profiles from this many rows are right to two digits, and this many cells fit in memory as text.
_MOST_ROWS, _CELLS = 100_000, 4_000_000


@dataclass(frozen=True)
class _RowHasher:
    """Hashes what cells mean and not how they are spelt, before any column has a role."""

    names: list[str]
    decimal: str

    def _numbers(self, batch: Table, name: str) -> Floats:
        column = batch.columns[name]
        if isinstance(column, np.ndarray):
            return column
        if isinstance(column, Matrix):
            return column.fingerprints()
        with suppress(ValueError):
            return plain_numbers(column, self.decimal)
        numbers = iso_dates(column)
        others = list(compress(column, np.isnan(numbers).tolist()))
        numbers[np.isnan(numbers)] = each_distinct(self._meaning, others)
        return numbers

    def _meaning(self, cell: str) -> float:
        bare = measure.low if not cell[:1].isalpha() and (measure := measure_in(cell)) else cell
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
    drawn = leading_rows(hashes, seed, size)
    probe = take_rows(source, drawn, ends)
    note = f"Columns were judged, and cells counted below, on {size:,} random rows of the {ends[-1]:,}."
    return replace(probe, drawn=Draw(drawn, ends), notes=[*probe.notes, note])


# The look for small groups compares this many cells with this many landmarks, which takes about 0.1 s.
_PROBED_CELLS, _LANDMARKS = 1_000_000, 600
# Fewer far rows than this are strays, not a group.
_GROUP_NEIGHBOURS = 6


def without_piles(order: RowOrder, amounts: Floats, table: Table, notes: list[str]) -> Ints:
    """The shuffled rows, less the surplus of any row that is repeated far more than the others.

    Rows with mostly zeros among their `amounts` are no copies, but people who did nothing. Their pile counts for up
    to half of the rows.
    """
    counts = np.bincount(order.groups[order.rows])
    limit = 3 * int(np.quantile(counts[counts > 0], 0.9, method="higher"))
    if counts.max() <= 2 * limit:
        return order.rows
    rows = order.rows[counts[order.groups[order.rows]] > limit]
    is_idle = np.zeros(len(order.groups), dtype=bool)
    is_idle[rows] = 2 * np.count_nonzero(amounts[rows] == 0, axis=1) > amounts.shape[1] - 1 * bool(amounts.size)
    most = np.where(is_idle, max(limit, len(order.rows) - int(counts.max())), limit)
    kept, counts[order.groups[is_idle]] = order.rows[order.copy_numbers[order.rows] < most[order.rows]], 0
    if counts.max() <= limit:
        return kept
    first = table.row_number(int(np.argmax(order.groups == counts.argmax())))
    others = int(np.count_nonzero(counts > limit)) - 1
    notes.append(
        f"Row {first:,} has {counts.max():,} identical copies"
        + (f", and {counted(others, 'other row')} had more than {limit}" if others else "")
        + f". The search counted {limit} of each, so that duplicates do not pass for a cluster."
    )
    return kept


def sample_rows(schema: Schema, values: Floats, shuffled: Ints, size: int) -> Ints:
    """The first `size` shuffled rows, topped up from small, distant groups that they would barely touch."""
    if len(shuffled) <= size:
        return shuffled
    probed = shuffled[: max(2 * size, _PROBED_CELLS // values.shape[1])]
    points = values[probed]
    if np.isnan(points).any():
        points = fit_encoder(schema, points[:size], tame_extremes=False).complete(points)
    points = points[:, schema.n_levels == 0]
    if not points.shape[1]:
        return shuffled[:size]
    low, high = np.quantile(points[:size], [0.02, 0.98], axis=0)
    points = (points - low) * ratio(1.0, high - low)
    remoteness = nearest(points[:_LANDMARKS], points, _GROUP_NEIGHBOURS).distances[:, -1]
    remote = np.sort(np.argsort(-remoteness, kind="stable")[: max(len(probed) // 50, 50)])
    # A remote row is in a group when other remote rows are much nearer to it than the landmarks are.
    company = nearest(points[remote], points[remote], _GROUP_NEIGHBOURS).distances[:, -1]
    usual = np.quantile(remoteness, 0.9)
    extra = remote[(remoteness[remote] > 1.6 * np.maximum(company, usual)) & (remote >= size)]
    extra = probed[extra[: size // 20]]
    # Later stages look at leading parts of the sample, so these rows are spread through it.
    return np.insert(shuffled[:size], np.arange(len(extra)) * size // max(len(extra), 1), extra)
