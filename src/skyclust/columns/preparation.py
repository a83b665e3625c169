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
from skyclust.columns.sampling import draw_probe, probe_size, sample_rows, take_rows, without_piles
from skyclust.columns.schema import Schema, Usage, fit_schema
from skyclust.io.cells import number_as_text
from skyclust.io.table import Draw, Source, Table

MIN_ROWS = 4
# Up to the usual rating scale, a number's steps are wider than any gap between groups.
_FEW_VALUES = 6


@dataclass(frozen=True)
class Sample:
    """The searched rows as features, and what each feature is."""

    features: Floats
    names: tuple[str, ...]
    """The column that each feature comes from."""
    blocks: Ints
    """A number that the features of one column share."""
    is_level: Bools
    """Whether a feature is the 0/1 indicator of one level of a category."""
    is_discrete: Bools
    """Levels, numbers that take only a few values, and dates. Their clumps come from how rows were recorded."""


@dataclass(frozen=True, kw_only=True)
class Searched:
    """What is known of a searched table even when it is not at hand, as after loading a result."""

    encoder: Encoder
    rows: Ints
    """The input row behind each searched row."""
    positions: Ints
    """For each input row, the searched row that equals it, or -1."""
    notes: tuple[str, ...]
    left_out: dict[str, str | None]
    """The columns that the user kept out of the search, each with the role that the user gave it, if any."""
    path: str | None = None

    @property
    def share_searched(self) -> float:
        return len(self.rows) / len(self.positions)

    def at_hand(self) -> "Prepared":
        raise InputError("This result was loaded from a file. Pass table= with the table that was explored.")

    def attached(self, source: Source) -> "Prepared | None":
        """The same rows of a table with the same length, which may yet have other cells."""
        ends, schema = np.cumsum(source.map(_count_rows)), self.encoder.schema
        if ends[-1] != len(self.positions):
            return None
        spread = np.linspace(0, ends[-1] - 1, min(ends[-1], probe_size(len(schema.columns)))).round().astype(int)
        rows = np.union1d(self.rows, spread)
        probe = replace(take_rows(source, rows, ends), drawn=Draw(rows, ends) if len(rows) < ends[-1] else None)
        values = schema.values(probe)
        sample = encode_sample(self.encoder, values[np.searchsorted(rows, self.rows)])
        known = {name: getattr(self, name) for name in Searched.__dataclass_fields__ if name != "path"}
        return Prepared(**known, path=source.path, source=source, probe=probe, values=values, sample=sample)


@dataclass(frozen=True, kw_only=True)
class Prepared(Searched):
    source: Source
    probe: Table
    """The whole table, or a random part of a large one."""
    values: Floats
    """Of the probe."""
    sample: Sample

    def at_hand(self) -> "Prepared":
        return self


def _count_rows(batch: Table) -> int:
    return batch.n_rows


def _check_rows(table: Table) -> None:
    if table.n_rows < MIN_ROWS:
        found = f"only {counted(table.n_rows, 'row')}" if table.n_rows else "no rows"
        raise InputError(f"The table has {found}. Two clusters need at least {MIN_ROWS}.")


def prepare(
    source: Source,
    usage: Usage,
    seed: int,
    sample_size: Callable[[int], int],
    *,
    numbers_only: bool = False,
    robust: bool = True,
) -> Prepared:
    """Prepare a table for a search. `sample_size` gives the rows to search for a number of columns.

    `robust` guards against what misleads a search: repeated columns, piles of one row, and extreme cells.
    """
    table = draw_probe(source, usage, seed, max(8000, sample_size(100)))
    _check_rows(table)
    notes = list(table.notes)
    schema, values = fit_schema(table, usage, numbers_only, notes)
    leading = values if values.shape[1] == len(schema.columns) else values[:, [own.start for own in schema.places]]
    schema, values = _keep(schema, values, column_order(leading, [column.name for column in schema.columns]))
    order = row_order(hash_rows(values), seed)
    if robust:
        originals = _original_columns(schema, values[order.rows[:2000]], notes)
        if len(originals) < len(schema.columns):
            schema, values = _keep(schema, values, originals)
            order = row_order(hash_rows(values), seed)
    shuffled = without_piles(order, table, notes) if robust else order.rows
    rows = sample_rows(schema, values, shuffled, sample_size(values.shape[1]))
    if len(rows) < len(shuffled):
        notes.append(f"The search used a sample of {len(rows):,} rows. Results label all {table.n_represented:,}.")
    encoder = fit_encoder(schema, values[rows], tame_extremes=robust)
    by_group, positions = np.full(len(values), -1, np.int32), np.full(table.n_represented, -1, np.int32)
    by_group[order.groups[rows]] = np.arange(len(rows))
    positions[table.input_rows] = by_group[order.groups]
    roles, used = usage.roles_in(table), set(usage.names(table))
    return Prepared(
        encoder=encoder,
        rows=table.input_rows[rows],
        positions=positions,
        notes=(*notes, *_describe_changes(table, encoder, values)),
        left_out={name: roles.get(name) for name in table.columns if name not in used},
        path=source.path,
        source=source,
        probe=table,
        values=values,
        sample=encode_sample(encoder, values[rows]),
    )


def encode_all(table: Table, usage: Usage, notes: list[str]) -> tuple[Sample, bool]:
    """Every row, in the order given and with no value tamed. Also says whether all columns are numbers."""
    _check_rows(table)
    notes += table.notes
    schema, values = fit_schema(table, usage, False, notes)
    # With nothing to tame and no blank to fill, the encoder learns nothing from the rows.
    encoder = fit_encoder(schema, values if np.isnan(values).any() else values[:MIN_ROWS], tame_extremes=False)
    notes += _describe_changes(table, encoder, values)
    return encode_sample(encoder, values), all(column.role == "number" for column in schema.columns)


def encode_sample(encoder: Encoder, values: Floats) -> Sample:
    features, sources, columns = encoder.features(values), encoder.sources, encoder.schema.columns
    n_values = count_distinct(features[:100])
    n_values[n_values <= _FEW_VALUES] = count_distinct(features[:, n_values <= _FEW_VALUES])
    is_level = np.array([column.variables[0].n_levels > 0 for column in columns])[sources]
    is_clumped = np.array([column.is_clumped for column in columns])[sources]
    is_discrete = is_level | is_clumped | (n_values <= min(_FEW_VALUES, len(values) / 4))
    return Sample(features, tuple(columns[source].name for source in sources), sources, is_level, is_discrete)


def _keep(schema: Schema, values: Floats, kept: Ints) -> tuple[Schema, Floats]:
    part, places = schema.part(kept.tolist())
    return part, values.take(places, axis=1)


def _original_columns(schema: Schema, sample: Floats, notes: list[str]) -> Ints:
    """The columns that do not repeat an earlier one, in the same or another unit."""
    sample = sample[:, [place.start for place in schema.places]]
    known = ~np.isnan(sample)
    centred = np.where(known, sample - ratio(np.nansum(sample, axis=0), known.sum(axis=0)), 0.0)
    shapes = ratio(centred, np.linalg.norm(centred, axis=0)).T
    # Equal shapes have equal fingerprints, so only neighbours in that order need comparing.
    by_fingerprint = np.argsort(np.abs(shapes @ np.sin(np.arange(len(sample)) ** 2)), kind="stable")
    runs = [[by_fingerprint[0]]]
    for column in by_fingerprint[1:]:
        # Sparse or short columns can agree on a sample by chance.
        telling = np.count_nonzero(sample[:, column] != np.median(sample[:, column])) >= 20
        is_simple = len(schema.columns[column].variables) == len(schema.columns[runs[-1][0]].variables) == 1
        if telling and is_simple and abs(shapes[column] @ shapes[runs[-1][0]]) > 1 - 1e-10:
            runs[-1].append(column)
        else:
            runs.append([column])
    for run in runs:
        if len(run) > 1:
            kept, *copies = (schema.columns[column].name for column in sorted(run))
            notes.append(f"Set aside {quoted(copies)}: a duplicate of column {kept!r}.")
    return np.sort([min(run) for run in runs])


def _describe_changes(table: Table, encoder: Encoder, values: Floats) -> list[str]:
    names = np.array([variable.name for variable in encoder.schema.variables], dtype=object)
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
