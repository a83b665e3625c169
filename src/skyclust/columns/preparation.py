"""The table stage from end to end: roles, order, sample and encoding, with a note for each change."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, count_distinct, ratio
from skyclust.base.errors import InputError
from skyclust.base.hashing import hash_rows
from skyclust.base.phrases import counted, quoted
from skyclust.columns.embedded import Embedded
from skyclust.columns.encoder import Encoder, fit_encoder
from skyclust.columns.identifiers import NAME
from skyclust.columns.kind import Column, Reader
from skyclust.columns.logs import RolledUp, grouping_hint
from skyclust.columns.ordering import column_order, row_order, spelling_free, told_apart
from skyclust.columns.roles import fit_schema
from skyclust.columns.sampling import draw_probe, probe_size, sample_rows, take_rows, without_piles
from skyclust.columns.schema import Schema, Usage
from skyclust.io.table import Draw, Source, Table

MIN_ROWS = 4
# Up to the usual rating scale, a number's steps are wider than any gap between groups.
_FEW_VALUES = 6
# Up to here, sorting every column costs under a tenth of the search.
_MOST_CELLS_RANKED = 500_000
UNSEARCHED, EMPTY = -1, -2


@dataclass(frozen=True)
class Sample:
    """The searched rows as features, and what each feature is."""

    features: Floats
    names: tuple[str, ...]
    """The column that each feature comes from."""
    blocks: Ints
    """A number that features share if they are scaled as a whole: those of one column, but for lists of options."""
    is_level: Bools
    """Whether a feature is the 0/1 indicator of one level of a category, or has only two values."""
    is_discrete: Bools
    """Levels, numbers that take only a few values, and dates. Their clumps come from how rows were recorded."""
    is_blank: Bools
    """For each row and feature, whether its value was drawn to fill a blank."""
    emphasis: Floats
    """What a feature is multiplied by once it is standardised, or at once if it is a level."""


@dataclass(frozen=True, kw_only=True)
class Searched:
    """What is known of a searched table even when it is not at hand, as after loading a result."""

    encoder: Encoder
    rows: Ints
    """The input row behind each searched row."""
    positions: Ints
    """For each input row, the searched row that equals it; or UNSEARCHED, or EMPTY if it has no value."""
    far_cells: Ints
    """Of the searched rows, as the encoder gives them."""
    notes: tuple[str, ...]
    left_out: dict[str, str | None]
    """The columns that the user kept out of the search, each with the role that the user gave it, if any."""
    unused: dict[str, str]
    """The columns with the role "name" or "ignore"."""
    path: str | None = None
    sides: Sequence[Self] = ()
    """The same rows as each further embedded column has them. Only their encoders, positions and values differ."""

    @property
    def all_sides(self) -> list[Self]:
        return [self, *self.sides]

    def behind(self, side: str) -> Self:
        """The side of the embedded column with this name, or else the main one."""
        return next((own for own in self.sides if own.encoder.schema.columns[0].name == side), self)

    @property
    def roles(self) -> dict[str, str | None]:
        columns = [column for side in self.all_sides for column in side.encoder.schema.columns]
        used = {name: role for column in columns for name, role in column.roles.items()}
        return dict.fromkeys(self.encoder.schema.source_names) | used | self.unused

    @property
    def name_column(self) -> str | None:
        return next((name for name, role in self.unused.items() if role == NAME), None)

    @property
    def is_all_searched(self) -> bool:
        return not (self.positions == UNSEARCHED).any()

    def texts(self, column: str | None, rows: Ints) -> list[str] | None:
        """The cells of a column, such as `name_column`, in some input rows. None without the table."""
        return None

    @property
    def share_searched(self) -> float:
        return len(self.rows) / np.count_nonzero(self.positions != EMPTY)

    def at_hand(self) -> "Prepared":
        raise InputError("This result was loaded from a file. Pass table= with the table that was explored.")

    def attached(self, source: Source) -> "Prepared | None":
        """The same rows of a table with the same length, which may yet have other cells."""
        source = self.encoder.rows_of(source)
        ends, schema = np.cumsum(source.map(_count_rows)), self.encoder.schema
        if ends[-1] != len(self.positions):
            return None
        spread = np.linspace(0, ends[-1] - 1, min(ends[-1], probe_size(len(schema.columns)))).round().astype(int)
        rows = np.union1d(self.rows, spread)
        probe = replace(take_rows(source, rows, ends), drawn=Draw(rows, ends) if len(rows) < ends[-1] else None)
        return self._with_probe(source, probe)

    def _with_probe(self, source: Source, probe: Table) -> "Prepared":
        values = self.encoder.schema.values(probe)
        sample = encode_sample(self.encoder, values[np.searchsorted(probe.input_rows, self.rows)])
        known = {name: getattr(self, name) for name in Searched.__dataclass_fields__}
        known |= {"path": source.path, "sides": [side._with_probe(source, probe) for side in self.sides]}
        return Prepared(**known, source=source, probe=probe, values=values, sample=sample)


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

    def texts(self, column: str | None, rows: Ints) -> list[str] | None:
        if column is None or (column := self.probe.spelling_of(column)) not in self.probe.columns:
            return None
        places = np.searchsorted(self.probe.input_rows, rows).clip(max=self.probe.n_rows - 1)
        if (self.probe.input_rows[places] == rows).all():
            return list(Reader(self.probe).texts_at(column, places))
        cells = [cell for part in self.source.map(partial(_texts, column)) for cell in part]
        return [cells[row] for row in rows.tolist()]


def _texts(column: str, batch: Table) -> list[str]:
    return list(Reader(batch).texts(column))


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
    notes = list(table.notes) + ([] if isinstance(source, RolledUp) else grouping_hint(table))
    reading = fit_schema(table, usage, notes, not robust, numbers_only, sides=not numbers_only)
    schema, values = reading.schema, reading.values
    # Only a sample needs a draw. A table that is searched whole shows later stages the same leading rows for any seed.
    content, seed = values, seed * (len(values) > sample_size(values.shape[1]))
    if robust and values.size <= _MOST_CELLS_RANKED:
        content = spelling_free(values, (schema.n_levels > 0) | [one.is_flag for one in schema.variables])
    leading = content if content.shape[1] == len(schema.columns) else content[:, [own.start for own in schema.places]]
    schema, values, content = _keep(
        schema, column_order(leading, [one.name for one in schema.columns]), values, content
    )
    order = row_order(hash_rows(content), seed)
    if robust:
        originals = _original_columns(schema, values[order.rows[:2000]], notes)
        if len(originals) < len(schema.columns):
            schema, values, content = _keep(schema, originals, values, content)
            order = row_order(hash_rows(content), seed)
    groups = order.groups
    if reading.sides:
        order, groups = told_apart(order, hash_rows(np.hstack([own for _, own in reading.sides])))
    is_empty = schema.is_empty(values)
    order = order._replace(rows=order.rows[~is_empty[order.rows]])
    if len(order.rows) < MIN_ROWS:
        raise InputError(f"Only {counted(len(order.rows), 'row')} have a value. Two clusters need at least {MIN_ROWS}.")
    is_amount = np.array([column.role == "number" for column in schema.columns])[schema.owners]
    # Entities with the same totals are no copies.
    has_piles = robust and not isinstance(source, RolledUp)
    shuffled = without_piles(order, values[:, is_amount], table, notes) if has_piles else order.rows
    # An embedded column has many clusters, and a cheaper search.
    is_embedded = isinstance(schema.columns[0], Embedded) and not numbers_only
    rows = sample_rows(schema, values, shuffled, sample_size(values.shape[1]) * (2 if is_embedded else 1))
    if len(rows) < len(shuffled):
        notes.append(f"The search used a sample of {len(rows):,} rows. Results label all {table.n_represented:,}.")
    encoder = fit_encoder(schema, values[rows], tame_extremes=robust)
    by_group, positions = (np.full(n, UNSEARCHED, np.int32) for n in (len(values), table.n_represented))
    by_group[groups[rows]] = np.arange(len(rows))
    positions[table.input_rows] = np.where(is_empty, EMPTY, by_group[groups])
    roles, used = usage.roles_in(table), set(usage.names(table)).difference(reading.describing)
    main = Prepared(
        encoder=replace(encoder, roll_up=source.roll_up) if isinstance(source, RolledUp) else encoder,
        rows=table.input_rows[rows],
        positions=positions,
        far_cells=encoder.far_cells(values[rows]),
        notes=(*notes, *_describe_changes(table, encoder, values)),
        left_out={name: roles.get(name) for name in table.columns if name not in used and name not in reading.unused},
        unused=reading.unused,
        path=source.path,
        source=source,
        probe=table,
        values=values,
        sample=encode_sample(encoder, values[rows]),
    )
    return replace(main, sides=[_side(main, column, own, rows) for column, own in reading.sides])


def _side(main: Prepared, column: Column, values: Floats, rows: Ints) -> Prepared:
    encoder = fit_encoder(replace(main.encoder.schema, columns=(column,)), values[rows], tame_extremes=False)
    positions = np.where(main.positions == EMPTY, UNSEARCHED, main.positions)
    positions[main.probe.input_rows[encoder.is_empty(values)]] = EMPTY
    return replace(
        main,
        encoder=replace(encoder, roll_up=main.encoder.roll_up),
        positions=positions,
        far_cells=main.far_cells[:0],
        values=values,
        sample=encode_sample(encoder, values[rows]),
    )


def encode_all(table: Table, usage: Usage, notes: list[str]) -> tuple[Sample, Bools, bool]:
    """The rows that have a value, in the order given and as they are; which they are; and whether all are numbers."""
    _check_rows(table)
    notes += table.notes
    reading = fit_schema(table, usage, notes, literal=True)
    schema, has_value = reading.schema, ~reading.schema.is_empty(reading.values)
    values = reading.values if has_value.all() else reading.values[has_value]
    # With nothing to tame and no blank to fill, the encoder learns nothing from the rows.
    encoder = fit_encoder(schema, values if np.isnan(values).any() else values[:MIN_ROWS], tame_extremes=False)
    notes += _describe_changes(table, encoder, reading.values)
    return encode_sample(encoder, values), has_value, all(column.role == "number" for column in schema.columns)


def encode_sample(encoder: Encoder, values: Floats) -> Sample:
    schema, sources, features = encoder.schema, encoder.sources, encoder.features(values)
    n_values = count_distinct(features[:100])
    n_values[n_values <= _FEW_VALUES] = count_distinct(features[:, n_values <= _FEW_VALUES])
    traits = [(one.is_flag, one.variables[0].n_levels > 0, one.is_clumped) for one in schema.columns]
    is_flag, is_category, is_clumped = np.array(traits)[sources].T
    is_discrete = is_flag | is_category | is_clumped | (n_values <= min(_FEW_VALUES, len(values) / 4))
    starts = np.array([place.start for place in schema.places])
    is_blank = np.isnan(values)[:, starts[sources]]
    # A column weighs as much as its variables, and a mostly blank one less. Two values differ as two levels do.
    emphasis = np.sqrt(np.diff([*starts, values.shape[1]]))[sources] * np.minimum(2 - 2 * is_blank.mean(axis=0), 1)
    emphasis[is_flag] *= ratio(
        np.sqrt(2 / np.bincount(sources)[sources[is_flag]]), np.ptp(features[:, is_flag], axis=0)
    )
    blocks = np.cumsum(is_flag | (np.diff(sources, prepend=-1) > 0)) - 1
    names = tuple(schema.columns[source].name for source in sources)
    return Sample(features, names, blocks, is_flag | is_category, is_discrete, is_blank, emphasis)


def _keep(schema: Schema, kept: Ints, values: Floats, content: Floats) -> tuple[Schema, Floats, Floats]:
    part, places = schema.part(kept.tolist())
    own = values.take(places, axis=1)
    return part, own, own if content is values else content.take(places, axis=1)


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
    notes, is_empty = [], encoder.is_empty(values)
    if len(far := encoder.far_cells(values)):
        row, place = far[0, :2]
        notes.append(
            f"Found {counted(len(far), 'value')} far from all others in {quoted(sorted(set(names[far[:, 1]])))} (row "
            f"{table.row_number(row):,}: {encoder.schema.variables[place].text(values[row, place])}). Each keeps its "
            "side, but counts as less far out."
        )
    if (blanks := np.isnan(values).sum(axis=0) - np.isnan(values[is_empty]).sum(axis=0)).any():
        filled = counted(int(blanks.sum()), "blank cell")
        notes.append(f"Filled {filled} in {quoted(sorted(names[blanks > 0]))} from similar rows.")
    if is_empty.any():
        first = table.row_number(int(is_empty.argmax()))
        lack = encoder.embedded.lack if encoder.embedded else "no value in any column in use"
        notes.append(f"Left out {counted(int(is_empty.sum()), 'row')} with {lack}, from row {first:,} on.")
    return notes
