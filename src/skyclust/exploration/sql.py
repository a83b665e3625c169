"""SQL for one clustering of an exploration, with its agreement counted on the input."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.columns.kind import Condition, Variable
from skyclust.columns.preparation import Prepared
from skyclust.explanation.described import count_in_input
from skyclust.exploration.exploration import Exploration
from skyclust.model.sql import DIALECTS, Branch, Sql, case_expression, count_agreeing, fit_branches, reads_as_written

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
        raise InputError(
            f"These clusters rest on {schema.columns[schema.owners[used[0]]].name!r}, which SQL cannot test. "
            "Save the model instead, and label new rows with predict() or `skyclust assign`."
        )
    return usable


def sql_by_dialect(exploration: Exploration, position: int) -> dict[str, Sql]:
    described, partition, searched = exploration.described(), exploration.partitions[position], exploration.table.rows
    rows = np.concatenate([searched, np.setdiff1d(described.rows, searched)[:: len(described.rows) // _MOST_ROWS + 1]])
    values, labels, variables = described.at(rows), partition.labels[rows], described.schema.variables

    def fitted(places: list[int]) -> tuple[list[Branch], float, int]:
        branches = fit_branches([variables[place] for place in places], values[:, places], labels)
        count, everyone = partial(_count, branches), [partition.labels]
        n_agreeing, n_rows = count_in_input(exploration.table, described, _tested(branches), count, everyone)
        return branches, float(n_agreeing / n_rows), int(n_rows)

    places = _usable(exploration, position, values, labels)
    branches, agreement, n_rows = fitted(places)
    least, plain, misread = (
        agreement - _PRICE_OF_PLAIN_COLUMNS,
        (branches, agreement, n_rows),
        _misread(exploration, branches),
    )
    avoided = misread
    while avoided and plain[1] >= least:
        places = [place for place in places if variables[place].name not in avoided]
        plain = fitted(places)
        avoided = _misread(exploration, plain[0])
    if plain[1] >= least:
        (branches, agreement, n_rows), misread = plain, []
    notes = (
        f"The agreement holds only if {quoted(misread)} is cleaned first: to plain numbers in the main unit, dates as "
        "2024-01-31, times as 13:45, one spelling for each category, and NULL for a blank.",
    )
    names = [cluster.name for cluster in exploration.explanations()[position].clusters]
    return {
        one: Sql(case_expression(branches, names, one), agreement, n_rows, notes[: len(misread)]) for one in DIALECTS
    }
