"""The rows and columns that explanations speak of, excluded columns too."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.base.threads import once
from skyclust.columns.fields import Field
from skyclust.columns.roles import assign_role
from skyclust.columns.schema import Schema
from skyclust.io.numbers import NumberReader
from skyclust.io.table import Table

_ROWS_BINNED = 2000


@dataclass(frozen=True)
class Described:
    fields: tuple[Field, ...]
    n_used: int
    """The leading fields shaped the clusters. The others only describe them."""
    values: Floats
    rows: Ints
    """The input row behind each row of `values`, rising."""

    def part(self, rows: Ints, columns: Ints | None = None) -> "Described":
        """Some input rows, and some columns in their present order."""
        kept = np.unique(rows)
        part = replace(self, values=self.values[np.searchsorted(self.rows, kept)], rows=kept)
        if columns is None:
            return part
        fields = tuple(self.fields[column] for column in columns)
        return Described(fields, int(np.count_nonzero(columns < self.n_used)), part.values[:, columns], kept)

    def at(self, rows: Ints) -> Floats:
        return self.values[np.searchsorted(self.rows, rows)]

    @once
    def overall(self) -> tuple[Floats, Floats]:
        """Each column's mean and standard deviation, with its few extremes pulled in."""
        values = self.values[:: len(self.values) // _ROWS_BINNED + 1]
        ordered, counts = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
        places = np.maximum(counts - 1, 0) * np.array([[0.01], [0.99]])
        tamed = np.ma.masked_invalid(np.clip(values, *np.take_along_axis(ordered, places.round().astype(int), 0)))
        return tamed.mean(axis=0).filled(0.0), tamed.std(axis=0).filled(0.0)


def binned(fields: tuple[Field, ...], values: Floats) -> Ints:
    """One row of codes per column: its level, or its place among a few quantiles, and -1 for a blank."""
    n_bins, ordered = int(np.clip(len(values) ** 0.5 / 2, 3, 16)), np.sort(values, axis=0)
    places = np.count_nonzero(~np.isnan(values), axis=0) * np.arange(1, n_bins)[:, None] // n_bins
    codes = np.zeros(values.shape, np.int32)
    for edge in np.take_along_axis(ordered, places, axis=0):
        codes += np.where(edge > ordered[0], values >= edge, values > edge)
    is_level = np.array([field.n_levels > 0 for field in fields])
    return as_ints(np.where(np.isnan(values), -1, np.where(is_level, values, codes)).T)


def describe_table(probe: Table, schema: Schema, values: Floats, left_out: list[str]) -> Described:
    """`values` are those of the columns in use. Columns that the user left out join them if they can be read."""
    fields, columns, reader = list(schema.fields), [values], NumberReader(probe, schema.decimal)
    for name in left_out:
        with suppress(InputError):
            if not isinstance(role := assign_role(probe, name, reader, None, False, []), str):
                fields.append(role[0])
                columns.append(np.where(np.isfinite(role[1]), role[1], np.nan)[:, None])
    return Described(tuple(fields), len(schema.fields), np.hstack(columns), probe.input_rows)
