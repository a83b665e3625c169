"""A table as it was given, before any column has a role, and its batches of rows."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np

from skyclust.base.arrays import Floats, Ints, blocks
from skyclust.base.errors import InputError, check_choice
from skyclust.io.cells import number_as_text, plain_numbers
from skyclust.io.matrix import Matrix, join_matrices
from skyclust.io.values import Moments

MAX_ROWS = 500_000_000
MAX_COLUMNS = 100_000
MAX_SPARSE_COLUMNS = 5_000_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 20_000_000
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_SHEET_CELLS = 50_000_000
MAX_JSON_BYTES = 2**29
MAX_PACKING_RATIO = 400
MAX_SPARSE_CELLS, MAX_SPARSENESS = 5_000_000, 50
"""Rows are filled out to the table's width, so a small file that is nearly all gaps could take all memory."""
LARGEST = 1e100
"""Sums of squares must stay finite. A larger number is a placeholder, not a measurement."""


def check_limit(what: str, found: int, most: int) -> None:
    if found > most:
        raise InputError(f"The table has {found:,} {what}, and the limit is {most:,}.")


def check_columns(count: int) -> None:
    check_limit("columns", count, MAX_COLUMNS)


def check_filled(n_rows: int, n_columns: int, n_written: int, advice: str) -> None:
    if n_rows * n_columns > max(MAX_SPARSE_CELLS, MAX_SPARSENESS * n_written):
        raise InputError(
            f"The table spans {n_rows:,} rows and {n_columns:,} columns, but has only {n_written:,} cells, "
            f"and the limit is {MAX_SPARSENESS} gaps to a cell. {advice}"
        )


Cells = Floats | Sequence[str]
"""Numbers with NaN for blanks, or the text of each cell, for which a `Matrix` may stand."""


@dataclass(frozen=True)
class Draw:
    rows: Ints
    batch_ends: Ints
    """The number of rows up to the end of each batch of the larger table."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, Cells]
    n_rows: int
    has_names: bool = True
    """False when the names x1, x2, ... were made up, so that only positions mean anything."""
    delimiter: str | None = None
    decimal: str | None = None
    """The decimal mark, if the user named it."""
    seen_decimal: str | None = None
    """The mark that the start of the file shows, where columns come as numbers and no longer show it."""
    date_order: str | None = None
    """Day or month first, as "dmy" or "mdy", if the user named it."""
    notes: list[str] = field(default_factory=list)
    categories: dict[str, tuple[str, ...] | None] = field(default_factory=dict)
    """The columns whose type says that they are categories, with their levels if those have an order."""
    durations: frozenset[str] = frozenset()
    """The columns whose type says that they are lengths of time. Their cells are seconds."""
    index_columns: frozenset[str] = frozenset()
    """The columns that the file marks as an index or as row names."""
    name_column: str | None = None
    """The column that is known to name the rows."""
    describing: frozenset[str] = frozenset()
    """The columns that shape no cluster unless the user lists them."""
    lines: Ints | None = None
    """The line of a text file, or the row of a sheet, on which each row starts."""
    metadata: dict[bytes, bytes] | None = None
    """Of a Parquet file, which its copy with labels keeps."""
    drawn: Draw | None = None
    """Set when these rows are a random part of a larger table."""

    @property
    def input_rows(self) -> Ints:
        """Each row's place in the user's table, from 0."""
        return np.arange(self.n_rows) if self.drawn is None else self.drawn.rows

    def row_number(self, row: int) -> int:
        """The number by which people find the row: its line in the file, or else its place from 1."""
        if self.lines is not None:
            return int(self.lines[row])
        return int(row if self.drawn is None else self.drawn.rows[row]) + 1

    @property
    def n_represented(self) -> int:
        return self.n_rows if self.drawn is None else int(self.drawn.batch_ends[-1])

    def take(self, rows: slice | Ints) -> "Table":
        def part(column: Cells) -> Cells:
            if isinstance(rows, slice):
                return column[rows]
            return (
                column[rows]
                if isinstance(column, np.ndarray | Matrix | Moments)
                else [column[row] for row in rows.tolist()]
            )

        count = len(range(self.n_rows)[rows]) if isinstance(rows, slice) else len(rows)
        columns = {name: part(column) for name, column in self.columns.items()}
        return replace(self, columns=columns, n_rows=count, lines=None if self.lines is None else self.lines[rows])

    def spelling_of(self, name: str) -> str:
        """This table's name for a column, if just one differs from `name` only in letter case and separators."""
        if name in self.columns:
            return name
        alike = [own for own in self.columns if _bare(own) == _bare(name)]
        return alike[0] if len(alike) == 1 else name

    def with_ranges(self, wanted: Iterable[str | int]) -> list[str | int]:
        """FIRST:LAST stands for those two columns and all between them, unless it is a name itself."""
        names, found = list(self.columns), list[str | int]()
        for one in wanted:
            cuts = [] if not isinstance(one, str) or one in self.columns else list(re.finditer(":", one))
            pairs = [
                [self.spelling_of(end.strip()) for end in (cut.string[: cut.start()], cut.string[cut.end() :])]
                for cut in cuts
            ]
            known = [pair for pair in pairs if set(pair) <= self.columns.keys()] or pairs[: len(pairs) == 1]
            if not known or not any(end in self.columns for end in known[0]):
                found.append(one)
                continue
            first, last = sorted(map(names.index, self.resolve(known[0])))
            found += names[first : last + 1]
        return found

    def resolve(self, wanted: str | int | Iterable[str | int]) -> list[str]:
        """The names of columns given by name or by position from 0."""
        names, resolved = list(self.columns), []
        for column in wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]:
            by_position = not isinstance(column, str) and str(column) not in self.columns
            name = names[column] if by_position and column in range(len(names)) else str(column)  # type: ignore[index]
            resolved.append(self.spelling_of(name))
            check_choice("column", resolved[-1], self.columns)
        return resolved


def _bare(name: str) -> str:
    return re.sub(r"[\s_.]", "", name.casefold())


def as_text(column: Cells) -> Sequence[str]:
    return [number_as_text(number) for number in column.tolist()] if isinstance(column, np.ndarray) else column


def concatenate(parts: Sequence[Table]) -> Table:
    decimal = parts[0].decimal or parts[0].seen_decimal or "."

    def text(piece: Cells) -> Sequence[str]:
        return [cell.replace(".", decimal) for cell in as_text(piece)] if isinstance(piece, np.ndarray) else piece

    def join(pieces: list[Cells]) -> Cells:
        if matrices := [piece for piece in pieces if isinstance(piece, Matrix)]:
            return join_matrices(pieces, matrices[0])
        # A column that came as numbers in one batch has plain numbers in all, unless some cell is a word.
        if any(isinstance(piece, np.ndarray) for piece in pieces):
            with suppress(ValueError):
                return np.concatenate([p if isinstance(p, np.ndarray) else plain_numbers(p, decimal) for p in pieces])
        return list(chain.from_iterable(map(text, pieces)))

    if len(parts) == 1:
        return parts[0]
    columns = {name: join([part.columns[name] for part in parts]) for name in parts[0].columns}
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    lines = [part.lines for part in parts if part.lines is not None]
    n_rows = sum(part.n_rows for part in parts)
    return replace(
        parts[0], columns=columns, n_rows=n_rows, notes=notes, lines=np.concatenate(lines) if lines else None
    )


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(1, count + 1)]


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name the unnamed columns, and number the repeats of a name."""
    taken, repeats = dict[str, None](), dict[str, int]()
    for name, fallback in zip(names, default_names(len(names)), strict=True):
        unique = stem = name or fallback
        while unique in taken:
            repeats[stem] = repeats.get(stem, 1) + 1
            unique = f"{stem} ({repeats[stem]})"
        taken[unique] = None
    return list(taken)


Value = TypeVar("Value")
Part = TypeVar("Part", bound=Sized)
_CELLS_PER_BATCH = 2_000_000


def rows_per_batch(n_columns: int) -> int:
    return max(2000, _CELLS_PER_BATCH // max(n_columns, 8))


@dataclass(frozen=True)
class Source:
    read: Callable[[bool], Iterator[Table]]
    """Yields at least one batch. Given True, it keeps cells as they were written, in a form that only writers take."""
    path: str | None = None
    is_typed: bool = False
    """Whether it is a file of Arrow's types, which only Parquet would keep."""

    def notes(self) -> list[str]:
        """What was decided or left out in reading, down to the last line."""
        return list(dict.fromkeys(note for batch in self.read(False) for note in batch.notes)) if self.path else []

    def row_numbers(self, rows: Ints) -> Ints:
        """`Table.row_number` for any rows of the input, given by their places from 0."""
        if self.path is None or self.head().lines is None:
            return np.asarray(rows) + 1
        order, start = np.argsort(rows, kind="stable"), 0
        wanted, numbers = np.asarray(rows)[order], np.empty(len(rows), np.int64)
        for lines in (batch.lines for batch in self.read(False) if batch.lines is not None):
            own = slice(*np.searchsorted(wanted, [start, start + len(lines)]))
            numbers[order[own]], start = lines[wanted[own] - start], start + len(lines)
        return numbers

    def head(self) -> Table:
        return next(self.read(False))

    def map(self, function: Callable[..., Value], arguments: Sequence[object] | None = None) -> list[Value]:
        """Apply a function to each batch wherever it lies, with that batch's own argument if there are any."""
        if arguments is None:
            return [function(batch) for batch in self.read(False)]
        return [function(batch, own) for batch, own in zip(self.read(False), arguments, strict=True)]

    def reduce(self, function: Callable[[Table], Part], merge: Callable[[Sequence[Part]], Part]) -> Part:
        """Merge what a function makes of each batch, often enough that memory follows the size of the answer."""
        parts: list[Part] = []
        for batch in self.read(False):
            parts.append(function(batch))
            if sum(map(len, parts[1:])) > 2 * len(parts[0]) + _CELLS_PER_BATCH:
                parts = [merge(parts)]
        return merge(parts)

    def whole(self, most_rows: int) -> Table:
        batches, n_rows = [], 0
        for batch in self.read(False):
            batches.append(batch)
            if (n_rows := n_rows + batch.n_rows) > most_rows:
                raise InputError(f"The table has more than {most_rows:,} rows, which is the limit here. Pass a sample.")
        return concatenate(batches)


def _slices(table: Table, _: bool) -> Iterator[Table]:
    parts = blocks(table.n_rows, rows_per_batch(len(table.columns)))
    return map(table.take, parts) if len(parts) > 1 else iter([table])


def in_memory(table: Table, path: str | None = None) -> Source:
    return Source(partial(_slices, table), path)
