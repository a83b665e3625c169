"""SQL for one clustering of an exploration, with its agreement counted on the input."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.columns.kind import Condition, Variable
from skyclust.columns.kinds.number import Number
from skyclust.columns.preparation import Prepared
from skyclust.columns.schema import Schema
from skyclust.explanation.described import count_in_input
from skyclust.exploration.exploration import Exploration
from skyclust.io.table import Table
from skyclust.model.sql import (
    DIALECTS,
    Branch,
    Sql,
    case_expression,
    count_agreeing,
    cross_validated,
    fit_branches,
    is_interval,
    reads_as_written,
)

# Forty branches are well placed by then.
_MOST_ROWS = 12_000
# This much agreement is given up so that the SQL runs on the table as it is.
_PRICE_OF_PLAIN_COLUMNS = 0.02


def _count(branches: Sequence[Branch], columns: dict[str, Floats], labelings: Sequence[Ints]) -> Ints:
    return np.array([count_agreeing(branches, columns, labelings[0]), len(labelings[0])])


def _is_testable(variable: Variable, values: Floats, labels: Ints) -> bool:
    known = values[~np.isnan(values)]
    try:
        return not len(known) or not np.ptp(known) or any(one.sql for one in variable.conditions(values, labels))
    except (InputError, NotImplementedError):
        return False


def _tested(branches: Sequence[Branch]) -> dict[str, list[Condition]]:
    tested = defaultdict(list)
    for condition in dict.fromkeys(condition for branch in branches for condition in branch.conditions):
        tested[condition.column].append(condition)
    return tested


def _misread(exploration: Exploration, branches: Sequence[Branch]) -> list[str]:
    """The variables whose cells a database would not understand as they are written, such as "12 kg"."""
    table, described = exploration.table, exploration.described()
    if not isinstance(table, Prepared):
        return []
    schema, found, tested = described.schema, [], _tested(branches)
    rows = np.arange(0, table.probe.n_rows, table.probe.n_rows // _MOST_ROWS + 1)
    part = table.probe.take(rows)
    for place, variable in enumerate(schema.variables):
        if variable.name in tested:
            cells = {name: part.columns[part.spelling_of(name)] for name in schema.columns[schema.owners[place]].roles}
            if not reads_as_written(tested[variable.name], cells, described.values[rows, place]):
                found.append(variable.name)
    return found


def _usable(exploration: Exploration, position: int, values: Floats, labels: Ints) -> list[int]:
    """The places of the variables that SQL may test. It is refused if it cannot test the one that matters most."""
    schema, columns = exploration.described().schema, exploration.explanations()[position].columns
    places = {one.name: place for place, one in enumerate(schema.variables)}
    used = [places[column.name] for column in columns if column.is_used]
    usable = [place for place in used if _is_testable(schema.variables[place], values[:, place], labels)]
    if usable[:1] != used[:1]:
        embedded = exploration.partitions[position].model.encoder.embedded
        basis = embedded.title if embedded else repr(schema.columns[schema.owners[used[0]]].name)
        raise InputError(
            f"These clusters rest on {basis}, which SQL cannot test. "
            "Save the model instead, and label new rows with predict() or `skyclust assign`."
        )
    return usable


def _spellings(schema: Schema, batch: Table) -> list[frozenset[Any]]:
    reader = schema.reader(batch)
    return [column.spellings(reader) for column in schema.variables]


def _as_written(exploration: Exploration, branches: list[Branch]) -> list[Branch]:
    """The same branches, with variables that know how the table writes its cells."""
    table, described, tested = exploration.table, exploration.described(), _tested(branches)
    schema, places = described.schema.part(
        place for place, own in enumerate(described.schema.columns) if isinstance(own, Variable) and own.name in tested
    )
    if isinstance(table, Prepared) and places:
        look = partial(_spellings, schema)
        by_batch = [look(table.probe)] if table.probe.drawn is None else table.source.map(look)
        found = zip(schema.variables, zip(*by_batch, strict=True), strict=True)
        written = {one.name: frozenset().union(*own) for one, own in found}
    else:
        # Without the table, only this is known: numbers with no blank held no code for one.
        full = compress(schema.variables, np.isnan(described.values[:, places]).sum(axis=0) == 0)
        written = {one.name: frozenset() for one in full if isinstance(one, Number)}

    def informed(one: Condition) -> Condition:
        return replace(one, variable=replace(one.variable, written=written.get(one.column)))

    return [Branch(tuple(map(informed, branch.conditions)), branch.label) for branch in branches]


class _Fit(NamedTuple):
    places: list[int]
    branches: list[Branch]
    agreement: float
    n_rows: int
    misread: list[str]


def _notes(exploration: Exploration, fit: _Fit) -> Iterator[str]:
    if roll_up := exploration.table.encoder.roll_up:
        yield f"It runs on one row for each {roll_up.key!r}, with the columns of the labelled table, not on the log."
    if intervals := [name for name, (first, *_) in _tested(fit.branches).items() if is_interval(first.variable)]:
        yield f"It takes {quoted(intervals)} as an INTERVAL, or in SQLite as a number of seconds."
    if fit.misread:
        yield (
            f"The agreement holds only if {quoted(fit.misread)} is cleaned first: to plain numbers in the main unit, "
            "dates as 2024-01-31, times as 13:45, lengths of time as 1:02:03, one spelling for each category, and "
            "NULL for a blank."
        )


def sql_by_dialect(exploration: Exploration, position: int) -> dict[str, Sql]:
    described, partition, searched = exploration.described(), exploration.partitions[position], exploration.table.rows
    rows = np.concatenate([searched, np.setdiff1d(described.rows, searched)[:: len(described.rows) // _MOST_ROWS + 1]])
    values, labels, variables = described.at(rows), partition.labels[rows], described.schema.variables

    def fitted(places: list[int]) -> _Fit:
        branches = _as_written(exploration, fit_branches([variables[p] for p in places], values[:, places], labels))
        count, everyone = partial(_count, branches), [partition.labels]
        n_agreeing, n_rows = count_in_input(exploration.table, described, _tested(branches), count, everyone)
        return _Fit(places, branches, float(n_agreeing / n_rows), int(n_rows), _misread(exploration, branches))

    best = plain = fitted(_usable(exploration, position, values, labels))
    least = best.agreement - _PRICE_OF_PLAIN_COLUMNS
    while plain.misread and plain.agreement >= least:
        plain = fitted([place for place in plain.places if variables[place].name not in plain.misread])
    fit = plain if plain.agreement >= least else best
    held_out = cross_validated([variables[place] for place in fit.places], values[:, fit.places], labels)
    names = [cluster.name for cluster in exploration.explanations()[position].clusters]
    figures = fit.agreement, fit.n_rows, min(held_out, fit.agreement), tuple(_notes(exploration, fit))
    return {dialect: Sql(case_expression(fit.branches, names, dialect), *figures) for dialect in DIALECTS}
