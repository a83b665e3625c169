"""Which columns are used and as what, and how any table with those columns becomes values."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from numbers import Integral

import numpy as np

import skyclust.columns.kinds  # noqa: F401
from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.errors import InputError, check_choice
from skyclust.base.phrases import counted, quoted
from skyclust.columns.kind import KINDS, Column, Declined, Inspection, Reader, Variable
from skyclust.io.cells import is_blank
from skyclust.io.table import LARGEST, Table

Columns = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Usage:
    """The user's say on which columns count, and as what. Columns go by name, or by position."""

    columns: tuple[str | int, ...] | None = None
    exclude: tuple[str | int, ...] = ()
    roles: Mapping[str | int, str] = field(default_factory=dict)

    def names(self, table: Table) -> list[str]:
        excluded = set(table.resolve(self.exclude))
        asked = table.columns.keys() if self.columns is None else set(table.resolve(self.columns))
        return [name for name in table.columns if name in asked and name not in excluded]

    def roles_in(self, table: Table) -> dict[str, str]:
        return dict(zip(table.resolve(self.roles), self.roles.values(), strict=True))


def check_usage(columns: Columns, exclude: Columns, roles: Mapping[str, str] | None) -> Usage:
    def listed(given: Columns) -> tuple[str | int, ...]:
        each = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return tuple(int(column) if isinstance(column, Integral) else str(column) for column in each)

    if not isinstance(roles := roles or {}, Mapping):
        raise InputError(f"roles must be a dict of a role for each column, not {roles!r}.")
    for role in roles.values():
        check_choice("role", role, sorted(KINDS))
    named_roles = dict(zip(listed(roles), roles.values(), strict=True))
    return Usage(None if columns is None else listed(columns), () if exclude is None else listed(exclude), named_roles)


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    source_names: tuple[str, ...]
    """Every column of the original table, for matching a table without names by position."""
    decimal: str | None = None

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(variable for column in self.columns for variable in column.variables)

    @cached_property
    def places(self) -> list[slice]:
        """Where each column's variables are among the values."""
        ends = accumulate((len(column.variables) for column in self.columns), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    @cached_property
    def owners(self) -> Ints:
        """The column that each variable belongs to."""
        return np.repeat(np.arange(len(self.columns)), [place.stop - place.start for place in self.places])

    @cached_property
    def n_levels(self) -> Ints:
        return np.array([variable.n_levels for variable in self.variables])

    def part(self, kept: Iterable[int]) -> tuple["Schema", list[int]]:
        """Some of the columns, and where their values are."""
        kept, everywhere = list(kept), range(len(self.variables))
        places = [place for column in kept for place in everywhere[self.places[column]]]
        return replace(self, columns=tuple(self.columns[column] for column in kept)), places

    def in_table_order(self, names: Iterable[str]) -> list[str]:
        wanted = set(names)
        return [name for name in self.source_names if name in wanted]

    def values(self, table: Table) -> Floats:
        """One column per variable: a number or a level's code, and NaN for blanks and unseen levels."""
        reader, read = self._reader(table), []
        for column in self.columns:
            cells = reader.cells(column.name)
            read.append(column.read(reader))
            if not column.variables[0].n_levels and not isinstance(cells, np.ndarray) and np.isnan(read[-1]).all():
                words = sorted({cell for cell in cells if not is_blank(cell)})
                if len(words) > 1:
                    raise InputError(f"Column {column.name!r} should hold {column.holds}, but has {quoted(words, 3)}.")
        return stack(read)

    def is_unreadable(self, table: Table, values: Floats) -> Bools:
        """Rows with a cell that is filled but has no value, such as an unseen category."""
        reader, rows = self._reader(table), np.zeros(table.n_rows, dtype=bool)
        for column, place in zip(self.columns, self.places, strict=True):
            cells = reader.cells(column.name)
            for row in np.flatnonzero(np.isnan(values[:, place.start])).tolist():
                rows[row] |= not is_blank(str(cells[row]))
        return rows

    def _reader(self, table: Table) -> Reader:
        needed = [column.name for column in self.columns]
        if not table.has_names:
            for layout in (self.source_names, self.in_table_order(needed)):
                if len(layout) == len(table.columns):
                    return Reader(table, self.decimal, dict(zip(layout, table.columns, strict=True)))
            raise InputError(
                f"The table has {counted(len(table.columns), 'column')} and no column names, "
                f"but the clustering was made from {len(self.source_names)}: {quoted(self.source_names)}."
            )
        spellings = {name: table.spelling_of(name) for name in needed}
        if missing := [name for name in spellings.values() if name not in table.columns]:
            raise InputError(f"The table lacks {counted(len(missing), 'needed column')}: {quoted(missing)}.")
        return Reader(table, self.decimal, spellings)


def stack(read: Sequence[Floats]) -> Floats:
    columns = [variable for values in read for variable in (values.T if values.ndim > 1 else [values])]
    values = np.empty((len(columns[0]), len(columns)))
    # Short runs of rows stay in the cache while their columns are written.
    for start in range(0, len(values), 4096):
        block = np.array([column[start : start + 4096] for column in columns]).T
        values[start : start + 4096] = np.where(np.abs(block) < LARGEST, block, np.nan)
    return values


def _note_unread_cells(seen: Inspection, column: Column, values: Floats) -> None:
    name, cells = seen.name, seen.reader.cells(seen.name)
    if infinite := int(np.count_nonzero(np.abs(values) >= LARGEST)):
        seen.notes.append(
            f"Column {name!r} has {counted(infinite, 'infinite or absurdly large value')}, read as missing."
        )
    unread = [] if seen.is_numeric else np.flatnonzero(np.isnan(values)).tolist()
    if words := [row for row in unread if not is_blank(cells[row])]:
        seen.notes.append(
            f"Column {name!r} holds {column.holds} except for {len(words):,} of {len(cells):,} cells "
            f"(row {seen.reader.table.row_number(words[0]):,}: {cells[words[0]][:40]!r}). They were read as missing."
        )


def fit_column(seen: Inspection, role: str | None) -> tuple[Column, Floats]:
    """A column in the user's role, or as the first kind that recognises it, with its values. Raises `Declined`."""
    seen.insist |= role is not None
    role = role or ("category" if seen.name in seen.reader.table.categories else None)
    in_turn = (kind for kind in sorted(KINDS.values(), key=lambda kind: kind.precedence) if kind.recognises(seen))
    column, values = (KINDS[role] if role else next(in_turn)).fit(seen)
    is_usable = np.abs(values) < LARGEST
    usable = values if is_usable.all() else values[is_usable]
    if not len(usable):
        raise Declined(f"it holds no {column.holds}" if seen.insist else "it is empty")
    if (extent := np.ptp(usable)) < 1 / LARGEST:
        raise Declined(f"its values differ by less than {1 / LARGEST:g}" if extent else "it is constant")
    if usable is not values:
        _note_unread_cells(seen, column, values.reshape(len(values), -1)[:, 0])
    return column, values


def fit_schema(table: Table, usage: Usage, numbers_only: bool, notes: list[str]) -> tuple[Schema, Floats]:
    """Give each column its role. Returns the schema and the table's values under it."""
    reader, roles = Reader(table), usage.roles_in(table)
    insist = usage.columns is not None or len(table.columns) == 1
    fitted, set_aside, by_kind = [], defaultdict(list), defaultdict(list)
    for name in usage.names(table):
        try:
            column, values = fit_column(Inspection(reader, name, insist, notes), roles.get(name))
            if numbers_only and column.variables[0].n_levels:
                raise Declined("this search takes only numbers")
            fitted.append((column, values))
            by_kind[column.holds].append(name)
        except Declined as reason:
            set_aside[str(reason)].append(name)
    reasons = [f"{quoted(names)}: {why}." for why, names in set_aside.items()]
    if not fitted:
        raise InputError(" ".join(["No usable column is left.", *(reasons or ["Every column is excluded."])]))
    notes += [f"Set aside {reason}" for reason in reasons]
    notes += [f"Read {quoted(names)} as {what}." for what, names in sorted(by_kind.items()) if what != "numbers"]
    columns, read = zip(*fitted, strict=True)
    return Schema(columns, tuple(table.columns), reader.numerals.decimal), stack(read)
