"""A log rolled up to one row for each entity, in a way that can be replayed on another log."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.base.errors import InputError
from skyclust.base.phrases import counted, quoted
from skyclust.columns.identifiers import IGNORE, NAME, is_named_as_entity, is_named_as_key
from skyclust.columns.kind import Column, Declined, Inspection, Reader
from skyclust.columns.kinds.date import Date
from skyclust.columns.kinds.number import Number, Quantity
from skyclust.columns.roles import kind_of
from skyclust.columns.schema import Usage
from skyclust.io.cells import is_blank, level_key
from skyclust.io.table import LARGEST, Cells, Source, Table, concatenate, distinct_names, in_memory
from skyclust.io.totals import FOLDS, Pairs, Totals, as_keys, merged
from skyclust.io.values import Moments, texts_of

COUNT = "number of records"
# Kinds show in this many rows.
_ROWS_INSPECTED, _ROWS_OF_A_BATCH = 20_000, 2000
# More shares would outweigh every other column. A column with more levels than the second is one of keys.
_MOST_SHARES, _MOST_SPELLINGS = 10, 5000
# The order of a sum changes its last digits, and nothing may depend on the order of rows.
_DIGITS = 10


@dataclass(frozen=True)
class Logged:
    """One column of a log, and what it becomes."""

    name: str
    reading: Column | None
    """For numbers and dates."""
    how: str = "same"
    """One of same (all of an entity's rows agree), amounts, rate, dates, shares and distinct."""
    levels: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        if self.how == "shares":
            return [f"share of {self.name} {level}" for level in self.levels]
        if self.how == "dates":
            event = "record" if self.name.lower() == "date" else self.name
            return [f"days since first {event}", f"days since last {event}", f"first {self.name}", f"last {self.name}"]
        if self.how == "distinct":
            # A name that ended as a key's does would make levels of the counts.
            return [f"distinct {self.name} values"]
        starts = {"same": [""], "amounts": ["total ", "mean "], "rate": ["share of "]}
        return [start + self.name for start in starts[self.how]]

    @property
    def describing(self) -> list[str]:
        """The dates themselves would put all of next month's entities in one cluster."""
        return self.names[2:] if self.how == "dates" else []


def _rounded(values: Floats) -> Floats:
    sizes = np.abs(values, out=np.ones(len(values)), where=np.abs(values) > 1 / LARGEST)
    scales = 10.0 ** np.maximum(_DIGITS - 1 - np.floor(np.log10(sizes)), 0)
    return np.round(values * scales) / scales


def _as_dates(days: Floats) -> list[str]:
    distinct, places = np.unique(days, return_inverse=True)
    moments = (distinct * 86_400).round().astype("datetime64[s]")
    return np.array(texts_of(moments if np.nansum(distinct % 1) else moments.astype("datetime64[D]")), object)[
        places
    ].tolist()


def _spelt_alike(pairs: Pairs) -> tuple[list[str], Ints]:
    """Each level in its commonest spelling, and the level of each pair. Blanks are level 0."""
    spellings, totals = list(map(str, pairs.levels.to_pylist())), np.bincount(pairs.places, pairs.counts)
    if len(spellings) > _MOST_SPELLINGS:
        return ["", *spellings], pairs.places + 1
    levels, renamed = {"": (0, "")}, np.empty(len(spellings), int)
    for place in sorted(range(len(spellings)), key=lambda place: (-totals[place], spellings[place])):
        key = "na" if spellings[place] == "NA" else level_key(spellings[place])
        renamed[place] = levels.setdefault(key, (len(levels), spellings[place]))[0]
    return [spelling for _, spelling in levels.values()], renamed[pairs.places]


def _level_counts(pairs: Pairs, n_entities: int) -> tuple[list[str], csr_array]:
    levels, places = _spelt_alike(pairs)
    counts = csr_array((pairs.counts * (places > 0), (pairs.owners, places)), (n_entities, len(levels)))
    counts.eliminate_zeros()
    return levels, counts


def _settled(column: Logged, totals: Totals, is_name: bool) -> Logged:
    """What a column should become shows only in the whole log."""
    if column.reading is not None:
        least, most = (totals.figures[column.name, "values", fold] for fold in ("least", "most"))
        if isinstance(column.reading, Date):
            # An entity's only date is still its last, unless the log repeats it on every row.
            return replace(column, how="dates" if (least < most).any() else "same")
        is_flag = np.isin(np.concatenate([least, most]), [0, 1, np.inf, -np.inf]).all()
        return replace(column, how="same" if (least >= most).all() else "rate" if is_flag else "amounts")
    levels, counts = _level_counts(totals.pairs[column.name], len(totals))
    if is_name or np.diff(counts.indptr).max() <= 1:
        return column
    rows, n_owners = counts.sum(axis=0), np.bincount(counts.indices, minlength=len(levels))
    common = [int(one) for one in np.argsort(-rows, kind="stable")[:_MOST_SHARES] if n_owners[one] > 1]
    is_key = is_named_as_key(column.name) and np.count_nonzero(rows) > _MOST_SHARES
    if is_key or 2 * rows[common].sum() < rows.sum():
        return replace(column, how="distinct")
    # One of two shares says it all.
    shown = sorted(levels[one] for one in common)
    return replace(column, how="shares", levels=tuple(shown[-1:] if np.count_nonzero(rows) == 2 else shown))


def _rolled_up(column: Logged, totals: Totals) -> list[Cells]:
    if column.reading is None:
        levels, counts = _level_counts(totals.pairs[column.name], len(totals))
        if column.how == "same":
            return [np.array(levels, object)[counts.argmax(axis=1)].tolist()]
        if column.how == "distinct":
            return [np.diff(counts.indptr).astype(float)]
        keys, filled = np.array(list(map(level_key, levels)), object), counts.sum(axis=1)
        return [ratio(counts @ (keys == level_key(level)), filled, np.nan) for level in column.levels]
    known = totals.figures[column.name, "known", "sum"]
    total, first, last = (np.where(known > 0, totals.figures[column.name, "values", f], np.nan) for f in FOLDS)
    if isinstance(column.reading, Date):
        end = np.fmax.reduce(last)
        return [_as_dates(last)] if column.how == "same" else [end - first, end - last, *map(_as_dates, (first, last))]
    mean = _rounded(ratio(total, known, np.nan))
    return [_rounded(total), mean] if column.how == "amounts" else [np.where(first == last, last, mean)]


@dataclass(frozen=True)
class RollUp:
    key: str
    columns: tuple[Logged, ...]
    decimal: str | None

    @property
    def names(self) -> list[str]:
        return distinct_names([self.key, COUNT, *(name for column in self.columns for name in column.names)])

    def only(self, names: Collection[str]) -> "RollUp":
        """With the columns of the log that lead to these."""
        return replace(self, columns=tuple(one for one in self.columns if any(name in names for name in one.names)))

    def _totals(self, batch: Table) -> Totals:
        spellings = {name: batch.spelling_of(name) for name in (self.key, *(one.name for one in self.columns))}
        keys, n_rows, figures, pairs = as_keys(batch.columns[spellings[self.key]]), batch.n_rows, {}, {}
        if not isinstance(batch.columns[spellings[self.key]], np.ndarray) or keys.null_count:
            has_key = _has_key(keys)
            if not has_key.all():
                keys, batch = keys.filter(has_key), batch.take(np.flatnonzero(has_key))
        reader = Reader(batch, self.decimal, spellings)
        ones, zeros = (np.broadcast_to(value, batch.n_rows) for value in (1.0, 0.0))
        figures[self.key, "rows", "sum"] = ones
        for column in self.columns:
            if column.reading is None:
                pairs[column.name] = Pairs.of(as_keys(reader.cells(column.name)))
                continue
            column.reading.check(reader)
            values = _read(column.reading, reader)
            is_known = np.abs(values) < LARGEST
            is_full = is_known.all()
            figures[column.name, "known", "sum"] = ones if is_full else is_known.astype(float)
            rows = np.flatnonzero(~is_known)
            unread = column.reading.unread(Reader(batch.take(rows), self.decimal, spellings), values[rows])
            figures[column.name, "unread", "sum"] = np.bincount(rows, unread, len(values)) if len(rows) else zeros
            for fold, (_, neutral) in FOLDS.items():
                figures[column.name, "values", fold] = values if is_full else np.where(is_known, values, neutral)
        return Totals(keys, figures, pairs, n_rows - batch.n_rows, tuple(batch.notes))

    def _table(self, totals: Totals, log: Source, notes: Iterable[str] = ()) -> "RolledUp":
        n_rows = totals.figures[self.key, "rows", "sum"]
        cells: list[Cells] = [list(map(str, totals.keys.to_pylist())), n_rows]
        cells += [own for column in self.columns for own in _rolled_up(column, totals)]
        said = [
            f"Rolled {counted(int(n_rows.sum()), 'record')} up to {len(totals):,} rows, one for each {self.key!r}.",
            *notes,
        ]
        if totals.n_keyless:
            said.append(f"Left out {counted(totals.n_keyless, 'row')} with no {self.key!r}.")
        for column in self.columns:
            if column.reading and (n_unread := int(totals.figures[column.name, "unread", "sum"].sum())):
                if n_unread > totals.figures[column.name, "known", "sum"].sum():
                    raise InputError(f"Column {column.name!r} should hold {column.reading.holds}, but mostly does not.")
                said.append(
                    f"Skipped {counted(n_unread, 'cell')} of {column.name!r} that hold no {column.reading.role}."
                )
            if column.how == "dates":
                (end,) = _as_dates(totals.figures[column.name, "values", "most"].max(keepdims=True))
                said.append(f"Days are counted back from the log's last {column.name!r}, {end}.")
        table = Table(
            dict(zip(self.names, cells, strict=True)),
            len(totals),
            notes=[*totals.notes, *said],
            name_column=self.key,
            describing=frozenset(name for column in self.columns for name in column.describing),
        )
        return RolledUp(in_memory(table).read, log.path, log.is_typed, self, log)

    def replayed(self, source: Source, needed: Collection[str]) -> Source:
        """A table that has the `needed` columns and not the log's is rolled up already."""
        head = source.head()

        def has(name: str) -> bool:
            return head.spelling_of(name) in head.columns

        missing = [name for name in (self.key, *(one.name for one in self.only(needed).columns)) if not has(name)]
        if isinstance(source, RolledUp) or (all(map(has, needed)) and (missing or has(COUNT))):
            return source
        if missing:
            raise InputError(f"The log lacks {counted(len(missing), 'needed column')}: {quoted(missing)}.")
        own = replace(self, columns=tuple(column for column in self.columns if has(column.name)))
        return own._table(_totals_of(own, source), source)

    def renamed(self, usage: Usage, head: Table) -> Usage:
        """The user may name columns of the log, or those that they become."""
        becomes = {one.name: [name for name in one.names if name not in one.describing] for one in self.columns}

        def each(given: Sequence[str | int]) -> tuple[str, ...]:
            names = [_in_log(one, head) or str(one) for one in head.with_ranges(given)]
            return tuple(own for name in names for own in becomes.get(name, [name] * (name not in head.columns)))

        roles: dict[str | int, str] = {
            _in_log(name, head) or name: role for name, role in usage.roles.items() if each([name]) == (name,)
        }
        columns = usage.columns and each(usage.columns) + (COUNT,) * (self.key in usage.columns)
        return Usage(columns, each(usage.exclude), roles, usage.text_model)


@dataclass(frozen=True)
class RolledUp(Source):
    roll_up: RollUp | None = None
    log: Source | None = None

    def notes(self) -> list[str]:
        return self.head().notes

    def column(self, name: str) -> Cells:
        """Such as the key, which says whose each label is."""
        return concatenate(list(self.read(False))).columns[self.head().resolve(name)[0]]


def _has_key(keys: Any) -> Bools:
    coded = keys.dictionary_encode()
    is_key = [not is_blank(key) or key == "NA" for key in coded.dictionary.to_pylist()]
    return np.array([*is_key, False])[coded.indices.fill_null(-1).to_numpy()]


def _read(reading: Column, reader: Reader) -> Floats:
    """Dates repeat, and reading one is slow."""
    if not isinstance(reading, Date):
        return reading.read(reader)
    if isinstance(moments := reader.cells(reading.name), Moments):
        days = moments.values.astype("datetime64[D]")
        dates, places = np.unique(days.view(np.int64), return_inverse=True)
        table = replace(reader.table, columns={reading.name: texts_of(dates.view(days.dtype))}, n_rows=len(dates))
        return reading.read(Reader(table))[places] + (moments.values - days) / np.timedelta64(1, "D")
    coded = as_keys(reader.cells(reading.name)).dictionary_encode()
    cells = list(map(str, coded.dictionary.to_pylist()))
    distinct = replace(reader.table, columns={reading.name: cells}, n_rows=len(cells))
    return np.append(reading.read(Reader(distinct)), np.nan)[coded.indices.fill_null(-1).to_numpy()]


def _totals_of(roll_up: RollUp, source: Source) -> Totals:
    totals = source.reduce(roll_up._totals, merged)
    if not len(totals):
        raise InputError(f"No row of the log has a {roll_up.key!r}.")
    return totals


def _in_log(column: str | int, head: Table) -> str | None:
    is_there = not isinstance(column, str) or head.spelling_of(column) in head.columns
    return head.resolve(column)[0] if is_there else None


def _logged(seen: Inspection, role: str | None) -> Logged | None:
    """None for a column that differs in every row, as a transaction's number or a remark does."""
    kind = kind_of(seen, None if role == NAME else role)
    if kind.role in ("boolean", "ordinal") and seen.is_all_numbers and seen.name not in seen.reader.table.categories:
        kind = Number
    elif kind.role == "boolean" and role is None and Date.recognises(seen):
        # A long log starts with a day or two.
        kind = Date
    is_amount = issubclass(kind, Quantity) and kind.role in ("number", "date") and role != NAME
    if not is_amount or not seen.levels:
        is_unique = len(seen.levels) == seen.reader.table.n_rows and role is None
        return None if is_unique else Logged(seen.name, kind(seen.name) if is_amount else None)
    try:
        column = kind.fit(replace(seen, insist=role is not None or kind is not Number or _has_fractions(seen)))[0]
    except Declined:
        return None
    return Logged(seen.name, replace(column, real=(0.0, column.real[1])) if isinstance(column, Date) else column)


def _has_fractions(seen: Inspection) -> bool:
    return bool(np.nansum(seen.reader.numbers(seen.name) % 1))


def _thinned(batch: Table) -> Table:
    return batch.take(np.arange(0, batch.n_rows, max(1, batch.n_rows // _ROWS_OF_A_BATCH)))


def _inspected(source: Source) -> Table:
    """The start of the log, or rows from all over it if a column begins later."""
    batches: list[Table] = []
    for batch in source.read(False):
        batches.append(batch.take(slice(_ROWS_INSPECTED)))
        if sum(one.n_rows for one in batches) >= _ROWS_INSPECTED:
            start = concatenate(batches)
            is_enough = all(Inspection(Reader(start), name).levels for name in start.columns)
            return start if is_enough else concatenate(source.map(_thinned))
    return concatenate(batches)


def roll_up(
    source: Source, key: str | int, usage: Usage, outcome: str | int | None
) -> tuple[Source, Usage, str | int | None]:
    """One row for each value of `key`, in order of first appearance, and the user's say in terms of those rows."""
    head = _inspected(source)
    (name,), reader = head.resolve(key), Reader(head)
    roles: Mapping[str | None, str] = {_in_log(column, head): role for column, role in usage.roles.items()}
    others = [other for other in head.columns if other != name and roles.get(other) != IGNORE]
    found = {other: _logged(Inspection(reader, other), roles.get(other)) for other in others}
    draft = RollUp(name, tuple(filter(None, found.values())), reader.numerals.decimal)
    totals = _totals_of(draft, source)
    if totals.figures[name, "rows", "sum"].max() == 1:
        raise InputError(f"No value of {name!r} repeats, so grouping by it would have no effect.")
    if len(totals) < 4:
        raise InputError(
            f"Column {name!r} has only {counted(len(totals), 'value')}. Group by whom you want to cluster."
        )
    settled = replace(draft, columns=tuple(_settled(one, totals, roles.get(one.name) == NAME) for one in draft.columns))
    dropped = [other for other, column in found.items() if column is None]
    notes = [f"Left out {quoted(dropped)}, which cannot be summed or counted."] if dropped else []
    for column in settled.columns:
        if outcome is not None and column.name == _in_log(outcome, head):
            # All that is made of the outcome must stay out of the distances.
            usage, outcome = replace(usage, exclude=(*usage.exclude, column.name)), column.names[-1]
    return settled._table(totals, source, notes), settled.renamed(usage, head), outcome


def grouping_hint(table: Table) -> list[str]:
    """A note, if a column names people or things that come up again and again."""
    found = []
    for name in filter(is_named_as_entity, table.columns):
        keys, is_person = as_keys(table.columns[name]).drop_null(), is_named_as_entity(name, person=True)
        # A random part of a long log repeats far less than the log. Things are often numbered anew in each batch.
        most_distinct = 0.98 if table.drawn is not None else 0.8 if is_person else 0.3
        if 20 <= (n_distinct := len(keys.unique())) <= most_distinct * len(keys):
            found.append((not is_person, -n_distinct, name))
    return [
        f"Column {name!r} repeats, as in a log, and each row was clustered by itself. To cluster one row for each "
        f"{name}, use group_by={name!r} (--group-by)."
        for *_, name in sorted(found)[:1]
    ]
