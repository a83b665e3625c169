"""The rows and columns that explanations speak of, excluded columns too."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from skyclust.base.arrays import Floats, Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.base.threads import once
from skyclust.columns.embedded import Embedded
from skyclust.columns.kind import Declined, Inspection, Reader
from skyclust.columns.preparation import Prepared, Searched
from skyclust.columns.roles import fit_column
from skyclust.columns.schema import Schema, stack
from skyclust.explanation.terms import describing_terms
from skyclust.io.cells import looks_numeric
from skyclust.io.table import Table

# A mean and a spread only set the scale of a contrast, so a few percent do not matter.
_ROWS_BINNED = 2000


@dataclass(frozen=True)
class Described:
    schema: Schema
    n_used: int
    """The leading variables shaped the clusters. The others only describe them."""
    values: Floats
    rows: Ints
    """The input row behind each row of `values`, rising."""

    def part(self, rows: Ints, names: Collection[str]) -> "Described":
        """Some input rows, in the columns that have a variable with one of these names."""
        columns = enumerate(self.schema.columns)
        schema, places = self.schema.part(c for c, own in columns if any(one.name in names for one in own.variables))
        kept = np.unique(rows)
        return Described(schema, sum(place < self.n_used for place in places), self.at(kept)[:, places], kept)

    def among(self, used: Sequence[int], others: Sequence[int]) -> "Described":
        """Some columns, by their places, of which the first are said to shape the clusters."""
        schema, places = self.schema.part([*used, *others])
        n_used = sum(len(column.variables) for column in schema.columns[: len(used)])
        return Described(schema, n_used, self.values.take(places, axis=1), self.rows)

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


def binned(schema: Schema, values: Floats) -> Ints:
    """One row of codes per column: its level, or its place among a few quantiles, and -1 for a blank."""
    n_bins, ordered = int(np.clip(len(values) ** 0.5 / 2, 3, 16)), np.sort(values, axis=0)
    places = np.count_nonzero(~np.isnan(values), axis=0) * np.arange(1, n_bins)[:, None] // n_bins
    codes = np.zeros(values.shape, np.int32)
    for edge in np.take_along_axis(ordered, places, axis=0):
        codes += np.where(edge > ordered[0], values >= edge, values > edge)
    return as_ints(np.where(np.isnan(values), -1, np.where(schema.n_levels > 0, values, codes)).T)


def describe_table(table: Prepared) -> Described:
    """The columns in use, then those that the user left out, if they can be read."""
    schema, probe = table.encoder.schema, table.probe
    fitted, reader = [], Reader(probe, schema.decimal)
    for name, role in table.left_out.items():
        with suppress(InputError, Declined):
            fitted += [fit_column(Inspection(reader, name), role)] if name in probe.columns else []
    fitted = [(column, own) for column, own in fitted if not isinstance(column, Embedded)]
    plain = replace(schema, columns=()) if table.encoder.embedded else schema
    # The coordinates of an embedded column mean nothing to people, so its terms stand in for them.
    taken = {one.name for column in (*plain.columns, *(column for column, _ in fitted)) for one in column.variables}
    sides = [side for side in table.all_sides if side.encoder.embedded]
    terms = {one.name: (one, own) for side in sides for one, own in describing_terms(side) if one.name not in taken}
    fitted, values = [*terms.values(), *fitted], table.values
    if fitted:
        added = stack([own for _, own in fitted])
        values = np.hstack([values, added]) if plain.columns else added
    columns = (*plain.columns, *(column for column, _ in fitted))
    return Described(replace(schema, columns=columns), len(plain.variables) + len(terms), values, probe.input_rows)


def text_columns(table: Searched) -> list[str]:
    """Up to two columns of text, or else set aside as free text or keys, by which people may still know a row."""
    texts = [own.text_column for side in table.all_sides if (own := side.encoder.embedded) and own.text_column]
    aside = [name for name, role in table.roles.items() if role is None and name not in table.left_out]
    cells = {name: list(filter(None, table.texts(name, table.rows[:50]) or ())) for name in aside}
    varied = [
        name for name, own in cells.items() if 2 * len(set(own)) > len(own) > 1 and not all(map(looks_numeric, own))
    ]
    texts = [name for name in dict.fromkeys(texts) if table.texts(name, table.rows[:1])]
    return [*texts, *sorted(varied, key=lambda name: -sum(map(len, cells[name])))][:2]


def texts_behind(table: Searched, embedded: Embedded | None, rows: Sequence[int]) -> list[str]:
    """What these rows say, if their clusters were found in a text or in its embeddings."""
    return table.texts(embedded.text_column if embedded else None, np.array(rows, int)) or []


Counter = Callable[[dict[str, Floats], Sequence[Ints]], Ints]
"""Counts something in some rows, from their values by variable and their labels."""


def _by_name(schema: Schema, values: Floats) -> dict[str, Floats]:
    return dict(zip([variable.name for variable in schema.variables], values.T, strict=True))


def _count_in_batch(schema: Schema, count: Counter, batch: Table, labelings: Sequence[Ints]) -> Ints:
    return count(_by_name(schema, np.asfortranarray(schema.values(batch))), labelings)


def count_in_input(
    table: Searched, described: Described, names: Collection[str], count: Counter, labelings: Sequence[Ints]
) -> Ints:
    """The total over every input row, in the variables named. Without the table, over the rows that were saved."""
    if not isinstance(table, Prepared) or table.probe.drawn is None:
        return count(_by_name(described.schema, described.values), [own[described.rows] for own in labelings])
    schema = described.schema
    needed = {int(owner) for owner, one in zip(schema.owners, schema.variables, strict=True) if one.name in names}
    by_batch = zip(*[np.split(labels, table.probe.drawn.batch_ends[:-1]) for labels in labelings], strict=True)
    return np.sum(table.source.map(partial(_count_in_batch, schema.part(needed or [0])[0], count), list(by_batch)), 0)
