"""SQL for one clustering of an exploration, with its agreement counted on the input."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.columns.kind import Variable
from skyclust.explanation.described import count_in_input
from skyclust.exploration.exploration import Exploration
from skyclust.model.sql import DIALECTS, Branch, Sql, case_expression, count_agreeing, fit_branches

# Forty branches are well placed by then.
_MOST_ROWS = 12_000


def _count(branches: Sequence[Branch], columns: dict[str, Floats], labelings: Sequence[Ints]) -> Ints:
    return np.array([count_agreeing(branches, columns, labelings[0]), len(labelings[0])])


def _has_conditions(variable: Variable, values: Floats, labels: Ints) -> bool:
    known = values[~np.isnan(values)]
    return not len(known) or not np.ptp(known) or bool(variable.conditions(values, labels))


def sql_by_dialect(exploration: Exploration, position: int) -> dict[str, Sql]:
    described, partition = exploration.described(), exploration.partitions[position]
    explanation, schema = exploration.explanations()[position], exploration.described().schema
    searched = exploration.table.rows
    rows = np.concatenate([searched, np.setdiff1d(described.rows, searched)[:: len(described.rows) // _MOST_ROWS + 1]])
    values, labels = described.at(rows), partition.labels[rows]
    places, carriers = (
        {one.name: place for place, one in enumerate(schema.variables)},
        exploration.carriers(partition.recipe),
    )
    used = [places[column.name] for column in explanation.columns if column.is_used]
    owners = {place: schema.columns[schema.owners[place]].name for place in used}
    mute = [
        owners[p]
        for p in used
        if owners[p] in carriers and not _has_conditions(schema.variables[p], values[:, p], labels)
    ]
    if mute:
        raise InputError(
            f"These clusters rest on {quoted(dict.fromkeys(mute))}, which SQL cannot test. "
            "Save the model instead, and label new rows with predict() or `skyclust assign`."
        )
    branches = fit_branches([schema.variables[place] for place in used], values[:, used], labels)
    tested = {condition.column: condition.variable for branch in branches for condition in branch.conditions}
    n_agreeing, n_rows = count_in_input(
        exploration.table, described, tested, partial(_count, branches), [partition.labels]
    )
    names = [cluster.name for cluster in explanation.clusters]
    return {
        one: Sql(case_expression(branches, names, one), float(n_agreeing / n_rows), int(n_rows)) for one in DIALECTS
    }
