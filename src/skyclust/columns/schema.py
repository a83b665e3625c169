"""Which columns are used, and how any table with those columns becomes one number per cell."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.base.errors import InputError, check_choice
from skyclust.base.phrases import counted, quoted
from skyclust.columns.fields import KINDS, Field
from skyclust.columns.roles import assign_role
from skyclust.io.cells import is_blank
from skyclust.io.numbers import NumberReader
from skyclust.io.table import LARGEST, Table

Columns = str | int | Iterable[str | int] | None


@dataclass(frozen=True)
class Usage:
    """The user's say on which columns count, and as what."""

    columns: Columns = None
    exclude: Columns = None
    roles: Mapping[str, str] = field(default_factory=dict)

    def names(self, table: Table) -> list[str]:
        excluded = set() if self.exclude is None else set(table.resolve(self.exclude))
        asked = table.columns.keys() if self.columns is None else set(table.resolve(self.columns))
        return [name for name in table.columns if name in asked and name not in excluded]

    def kinds(self, table: Table) -> dict[str, str]:
        for kind in self.roles.values():
            check_choice("role", kind, KINDS)
        return dict(zip(table.resolve(self.roles), self.roles.values(), strict=True))


ALL_COLUMNS = Usage()


@dataclass(frozen=True)
class Schema:
    fields: tuple[Field, ...]
    source_names: tuple[str, ...]
    """Every column of the original table, for matching a table without names by position."""
    decimal: str | None = None

    def values(self, table: Table) -> Floats:
        """One column per field: a number or a level's code, and NaN for blanks and unseen levels."""
        reader, columns = NumberReader(table, self.decimal), []
        for used, name in zip(self.fields, self._names_in(table), strict=True):
            column = table.columns[name]
            columns.append(used.read(table, name, reader))
            if not used.levels and not isinstance(column, np.ndarray) and np.isnan(columns[-1]).all():
                words = {cell for cell in column if not is_blank(cell)}
                if len(words) > 1:
                    found = quoted(sorted(words), 3)
                    raise InputError(f"Column {name!r} should hold {used.kind}s, but has {found}.")
        return stack(columns)

    def is_unreadable(self, table: Table, values: Floats) -> Bools:
        """Rows with a cell that is filled but has no value, such as an unseen category."""
        rows = np.zeros(table.n_rows, dtype=bool)
        for name, missing in zip(self._names_in(table), np.isnan(values).T, strict=True):
            column = table.columns[name]
            for row in np.flatnonzero(missing).tolist():
                rows[row] |= not is_blank(str(column[row]))
        return rows

    def _names_in(self, table: Table) -> list[str]:
        needed = [used.name for used in self.fields]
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
        names = list(map(table.spelling_of, needed))
        if missing := [name for name in names if name not in table.columns]:
            raise InputError(f"The table lacks {counted(len(missing), 'needed column')}: {quoted(missing)}.")
        return names


def stack(columns: list[Floats]) -> Floats:
    values = np.empty((len(columns[0]), len(columns)))
    # Short runs of rows stay in the cache while their columns are written.
    for start in range(0, len(values), 4096):
        block = np.array([column[start : start + 4096] for column in columns]).T
        values[start : start + 4096] = np.where(np.abs(block) < LARGEST, block, np.nan)
    return values


def fit_schema(table: Table, usage: Usage, numbers_only: bool, notes: list[str]) -> tuple[Schema, Floats]:
    """Give each column its role. Returns the schema and the table's values under it."""
    reader, kinds = NumberReader(table), usage.kinds(table)
    insist = usage.columns is not None or len(table.columns) == 1
    fields, values, set_aside = [], [], defaultdict(list)
    for name in usage.names(table):
        role = assign_role(table, name, reader, kinds.get(name), insist, notes)
        if isinstance(role, str):
            set_aside[role].append(name)
        elif role[0].levels and numbers_only:
            set_aside["this search takes only numbers"].append(name)
        else:
            fields.append(role[0])
            values.append(role[1])
    reasons = [f"{quoted(names)}: {why}." for why, names in set_aside.items()]
    if not fields:
        raise InputError(" ".join(["No usable column is left.", *(reasons or ["Every column is excluded."])]))
    notes += [f"Set aside {reason}" for reason in reasons]
    for kind, wording in (("category", "categories"), ("boolean", "yes or no"), ("date", "dates, counted in days")):
        if names := [used.name for used in fields if used.kind == kind]:
            notes.append(f"Read {quoted(names)} as {wording}.")
    return Schema(tuple(fields), tuple(table.columns), reader.decimal), stack(values)
