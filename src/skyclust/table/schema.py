"""Which columns are used, and how any table with those columns becomes one number per cell."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.base.errors import InputError, counted, quoted
from skyclust.table.cells import is_blank
from skyclust.table.numbers import NumberReader
from skyclust.table.roles import Field, assign_role
from skyclust.table.table import Table

Columns = str | int | Iterable[str | int] | None

# Squares and sums of squares must stay finite. Anything larger is a placeholder, not a measurement.
_LARGEST = 1e150


@dataclass(frozen=True)
class Schema:
    fields: tuple[Field, ...]
    source_names: tuple[str, ...]
    """Every column of the original table, for matching a table without names by position."""
    decimal: str | None = None

    def values(self, table: Table) -> Floats:
        """One column per field: a number or a level's code, and NaN for blanks and unseen levels."""
        names = self._names_in(table)
        reader = NumberReader(table, self.decimal)
        columns = []
        for field, name in zip(self.fields, names, strict=True):
            column = table.columns[name]
            columns.append(field.codes(column) if field.levels else reader.read(name))
            if not field.levels and not isinstance(column, np.ndarray) and np.isnan(columns[-1]).all():
                words = {cell for cell in column if not is_blank(cell)}
                if len(words) > 1:
                    raise InputError(f"Column {name!r} should hold numbers, but has {quoted(sorted(words), 3)}.")
        return _stack(columns)

    def is_unreadable(self, table: Table, values: Floats) -> Bools:
        """Rows with a cell that is filled but has no value, such as an unseen category."""
        rows = np.zeros(table.n_rows, dtype=bool)
        for name, missing in zip(self._names_in(table), np.isnan(values).T, strict=True):
            column = table.columns[name]
            rows[missing] |= np.array([not is_blank(str(column[row])) for row in np.flatnonzero(missing)], bool)
        return rows

    def _names_in(self, table: Table) -> list[str]:
        needed = [field.name for field in self.fields]
        if not table.has_names:
            in_use = set(needed)
            for layout in (self.source_names, [name for name in self.source_names if name in in_use]):
                if len(layout) == len(table.columns):
                    positions = dict(zip(layout, table.columns, strict=True))
                    return [positions[name] for name in needed]
            raise InputError(
                f"The table has {counted(len(table.columns), 'column')} and no column names, "
                f"but the clustering was made from {len(self.source_names)}: {quoted(self.source_names)}."
            )
        spellings = {name.casefold(): name for name in table.columns}
        names = [name if name in table.columns else spellings.get(name.casefold(), name) for name in needed]
        if missing := [name for name in names if name not in table.columns]:
            raise InputError(f"The table lacks {counted(len(missing), 'needed column')}: {quoted(missing)}.")
        return names


def _stack(columns: list[Floats]) -> Floats:
    values = np.empty((len(columns[0]), len(columns)))
    # Short runs of rows stay in the cache while their columns are written.
    for start in range(0, len(values), 4096):
        block = np.array([column[start : start + 4096] for column in columns]).T
        values[start : start + 4096] = np.where(np.abs(block) < _LARGEST, block, np.nan)
    return values


def fit_schema(
    table: Table, columns: Columns, exclude: Columns, numbers_only: bool, notes: list[str]
) -> tuple[Schema, Floats]:
    """Give each column its role. Returns the schema and the table's values under it."""
    excluded = set() if exclude is None else set(table.resolve(exclude))
    asked = None if columns is None else set(table.resolve(columns))
    reader = NumberReader(table)
    fields, values, set_aside = [], [], defaultdict(list)
    for name, column in table.columns.items():
        if name in excluded or (asked is not None and name not in asked):
            continue
        numbers = reader.read(name)
        role = assign_role(name, column, numbers, asked is not None or len(table.columns) == 1, notes)
        if isinstance(role, Field) and role.levels and numbers_only:
            role = "this search takes only numbers"
        if isinstance(role, str):
            set_aside[role].append(name)
        else:
            fields.append(role)
            values.append(role.codes(column) if role.levels else numbers)
    reasons = [f"{quoted(names)}: {why}." for why, names in set_aside.items()]
    if not fields:
        raise InputError(" ".join(["No usable column is left.", *(reasons or ["Every column is excluded."])]))
    notes += [f"Set aside {reason}" for reason in reasons]
    return Schema(tuple(fields), tuple(table.columns), reader.decimal), _stack(values)
