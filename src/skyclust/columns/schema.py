"""The columns in use, and how any table with those columns becomes values."""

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
from skyclust.columns.identifiers import IGNORE, NAME
from skyclust.columns.kind import KINDS, Column, Reader, Variable
from skyclust.columns.sentences import WORDS, TextModel, check_text_model
from skyclust.io.table import LARGEST, Table

Columns = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Usage:
    """The user's say on which columns count, and as what. Columns go by name, or by position."""

    columns: tuple[str | int, ...] | None = None
    exclude: tuple[str | int, ...] = ()
    roles: Mapping[str | int, str] = field(default_factory=dict)
    text_model: TextModel = field(default_factory=TextModel)

    def names(self, table: Table) -> list[str]:
        unused = [name for name, role in self.roles_in(table).items() if role in (NAME, IGNORE)]
        excluded = set(table.resolve([*table.with_ranges(self.exclude), *unused]))
        listed = None if self.columns is None else set(table.resolve(table.with_ranges(self.columns)))
        asked = table.columns.keys() - table.describing if listed is None else listed
        return [name for name in table.columns if name in asked and name not in excluded]

    def roles_in(self, table: Table) -> dict[str, str]:
        roles = {name: role for one, role in self.roles.items() for name in table.resolve(table.with_ranges([one]))}
        return ({table.name_column: IGNORE if NAME in roles.values() else NAME} if table.name_column else {}) | roles


def check_usage(
    columns: Columns, exclude: Columns, roles: Mapping[str, str] | None, text_model: object = WORDS
) -> Usage:
    def listed(given: Columns) -> tuple[str | int, ...]:
        each = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return tuple(int(column) if isinstance(column, Integral) else str(column) for column in each)

    if not isinstance(roles := roles or {}, Mapping):
        raise InputError(f"roles must be a dict of a role for each column, not {roles!r}.")
    for role in roles.values():
        check_choice("role", role, sorted({kind.role for kind in KINDS.values()} | {NAME, IGNORE}))
    if list(roles.values()).count(NAME) > 1:
        raise InputError("Only one column can have the role 'name'.")
    named_roles = dict(zip(listed(roles), roles.values(), strict=True))
    chosen = None if columns is None else listed(columns), () if exclude is None else listed(exclude)
    return Usage(*chosen, named_roles, check_text_model(text_model))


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

    @cached_property
    def _sources(self) -> dict[str, Iterable[str]]:
        return {column.name: column.roles for column in self.columns}

    def in_table_order(self, names: Iterable[str]) -> list[str]:
        """The table's columns behind these."""
        wanted = {source for name in names for source in self._sources.get(name, [name])}
        return [name for name in self.source_names if name in wanted]

    def values(self, table: Table) -> Floats:
        """One column per variable: a number or a level's code, and NaN for blanks and unseen levels."""
        return self.read(self.reader(table))

    def read(self, reader: Reader) -> Floats:
        return stack([column.read(reader) for column in self.columns])

    @cached_property
    def _blank_is_no(self) -> Bools:
        return np.array([variable.blank_is_no for variable in self.variables])

    def is_empty(self, values: Floats) -> Bools:
        """Rows with no value. Boxes left blank are none, unless the table has nothing else."""
        boxes, is_empty = self._blank_is_no, np.zeros(len(values), dtype=bool)
        rows = np.flatnonzero(np.isnan(values[:, boxes.argmin()]) & ~boxes.all())
        is_empty[rows] = (np.isnan(values[rows]) | (boxes & (values[rows] == 0))).all(axis=1)
        return is_empty

    def reader(self, table: Table) -> Reader:
        needed = [name for column in self.columns for name in column.roles]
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
