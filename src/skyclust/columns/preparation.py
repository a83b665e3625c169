"""The table stage from end to end: roles, order, sample and encoding, with a note for each change."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, count_distinct, ratio
from skyclust.base.errors import InputError
from skyclust.base.hashing import hash_rows
from skyclust.base.phrases import counted, quoted
from skyclust.columns.encoder import Encoder, fit_encoder
from skyclust.columns.ordering import column_order, row_order
from skyclust.columns.sampling import sample_rows, without_piles
from skyclust.columns.schema import ALL_COLUMNS, Schema, Usage, fit_schema
from skyclust.io.cells import number_as_text
from skyclust.io.table import Table

MIN_ROWS = 4
_FEW_VALUES = 6


@dataclass(frozen=True)
class Sample:
    """The searched rows as features, and what each feature is."""

    features: Floats
    names: tuple[str, ...]
    """The column that each feature comes from."""
    is_level: Bools
    """Whether a feature is the 0/1 indicator of one level of a category."""
    is_discrete: Bools
    """Levels, numbers that take only a few values, and dates. Their clumps come from how rows were recorded."""


@dataclass(frozen=True)
class Prepared:
    schema: Schema
    encoder: Encoder
    values: Floats
    """Every input row, in input order."""
    sample: Sample
    rows: Ints
    """The input row behind each searched row."""
    positions: Ints
    """For each input row, the searched row that equals it, or -1."""
    notes: list[str]


def check_rows(table: Table) -> None:
    if table.n_rows < MIN_ROWS:
        found = f"only {counted(table.n_rows, 'row')}" if table.n_rows else "no rows"
        raise InputError(f"The table has {found}. Two clusters need at least {MIN_ROWS}.")


def prepare(
    table: Table,
    *,
    sample_size: Callable[[int], int],
    seed: int,
    usage: Usage = ALL_COLUMNS,
    numbers_only: bool = False,
    robust: bool = True,
) -> Prepared:
    """Prepare a table for a search. `sample_size` gives the rows to search for a number of columns.

    `robust` guards against what misleads a search: repeated columns, piles of one row, and extreme cells.
    """
    check_rows(table)
    notes = list(table.notes)
    schema, values = fit_schema(table, usage, numbers_only, notes)
    schema, values = _keep(schema, values, column_order(values, [field.name for field in schema.fields]))
    order = row_order(hash_rows(values), seed)
    if robust:
        originals = _original_columns(schema, values[order.rows[:2000]], notes)
        if len(originals) < len(schema.fields):
            schema, values = _keep(schema, values, originals)
            order = row_order(hash_rows(values), seed)
    shuffled = without_piles(order, table, notes) if robust else order.rows
    n_levels = np.array([field.n_levels for field in schema.fields])
    rows = sample_rows(values, shuffled, n_levels, sample_size(len(n_levels)))
    if len(rows) < len(shuffled):
        notes.append(f"The search used a sample of {len(rows):,} rows. Results label all {table.n_represented:,}.")
    encoder = fit_encoder(values[rows], n_levels, tame_extremes=robust)
    notes += describe_changes(table, schema, encoder, values)
    searched = np.full(len(values), -1, np.int32)
    searched[order.groups[rows]] = np.arange(len(rows))
    sample = encode_sample(schema, encoder, values[rows])
    return Prepared(schema, encoder, values, sample, rows, searched[order.groups], notes)


def encode_all(table: Table, usage: Usage, notes: list[str]) -> tuple[Sample, bool]:
    """Every row, in the order given and with no value tamed. Also says whether all columns are numbers."""
    check_rows(table)
    notes += table.notes
    schema, values = fit_schema(table, usage, False, notes)
    # With nothing to tame and no blank to fill, the encoder learns nothing from the rows.
    fitted = values if np.isnan(values).any() else values[:MIN_ROWS]
    encoder = fit_encoder(fitted, np.array([field.n_levels for field in schema.fields]), tame_extremes=False)
    notes += describe_changes(table, schema, encoder, values)
    return encode_sample(schema, encoder, values), all(field.kind == "number" for field in schema.fields)


def encode_sample(schema: Schema, encoder: Encoder, values: Floats) -> Sample:
    features, sources = encoder.features(values), encoder.sources
    n_values = count_distinct(features[:100])
    n_values[n_values <= _FEW_VALUES] = count_distinct(features[:, n_values <= _FEW_VALUES])
    is_level = encoder.n_levels[sources] > 0
    is_date = np.array([field.kind == "date" for field in schema.fields])[sources]
    is_discrete = is_level | is_date | (n_values <= min(_FEW_VALUES, len(values) / 4))
    return Sample(features, tuple(schema.fields[source].name for source in sources), is_level, is_discrete)


def _keep(schema: Schema, values: Floats, kept: Ints) -> tuple[Schema, Floats]:
    return replace(schema, fields=tuple(schema.fields[c] for c in kept)), values.take(kept, axis=1)


def _original_columns(schema: Schema, sample: Floats, notes: list[str]) -> Ints:
    """The columns that do not repeat an earlier one, in the same or another unit."""
    known = ~np.isnan(sample)
    centred = np.where(known, sample - ratio(np.nansum(sample, axis=0), known.sum(axis=0)), 0.0)
    shapes = ratio(centred, np.linalg.norm(centred, axis=0)).T
    # Equal shapes have equal fingerprints, so only neighbours in that order need comparing.
    by_fingerprint = np.argsort(np.abs(shapes @ np.sin(np.arange(len(sample)) ** 2)), kind="stable")
    runs = [[by_fingerprint[0]]]
    for column in by_fingerprint[1:]:
        # Sparse or short columns can agree on a sample by chance.
        telling = np.count_nonzero(sample[:, column] != np.median(sample[:, column])) >= 20
        if telling and abs(shapes[column] @ shapes[runs[-1][0]]) > 1 - 1e-10:
            runs[-1].append(column)
        else:
            runs.append([column])
    for run in runs:
        if len(run) > 1:
            kept, *copies = (schema.fields[column].name for column in sorted(run))
            notes.append(f"Set aside {quoted(copies)}: a duplicate of column {kept!r}.")
    return np.sort([min(run) for run in runs])


def describe_changes(table: Table, schema: Schema, encoder: Encoder, values: Floats) -> list[str]:
    names = np.array([field.name for field in schema.fields], dtype=object)
    lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
    notes, fenced = [], []
    for column in np.flatnonzero((lowest < encoder.fences[0]) | (highest > encoder.fences[1])):
        cells = values[:, column]
        wild = np.flatnonzero((cells < encoder.wild[0, column]) | (cells > encoder.wild[1, column]))
        if len(wild):
            notes.append(
                f"Column {names[column]!r} has {counted(len(wild), 'extreme value')} far from all others "
                f"(row {table.row_number(wild[0]):,}: {number_as_text(cells[wild[0]])}), read as missing."
            )
        else:
            fenced.append(names[column])
    if fenced:
        notes.append(f"Extreme values in {quoted(sorted(fenced))} were pulled in towards the rest.")
    if (blanks := np.isnan(values).sum(axis=0)).any():
        notes.append(
            f"Filled {counted(int(blanks.sum()), 'blank cell')} in {quoted(sorted(names[blanks > 0]))} "
            "from the most similar row."
        )
    return notes
