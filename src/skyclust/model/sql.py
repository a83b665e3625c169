"""A clustering as one SQL CASE: a decision tree on the table's own columns, flattened and pruned to a short list."""

import heapq
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.kind import Condition, Variable, sql_name, sql_value
from skyclust.columns.kinds.duration import Duration
from skyclust.columns.kinds.number import Quantity
from skyclust.io.cells import PLAIN_BLANKS
from skyclust.io.table import Cells, as_text

DIALECTS = ("sqlite", "duckdb", "postgres")
MOST_BRANCHES = 40
"""Counting the ELSE."""
# Pruning then has enough to choose from, and a larger tree adds under 0.1% of agreement.
_MOST_LEAVES = 120
# The share of the rows that a branch or a condition must put right to be worth reading.
_WORTH_READING = 0.0004
# So many held-out rows fix an agreement to about a point, and a large table then needs only one fold.
_FOLDS, _ENOUGH_HELD_OUT = 5, 400


@dataclass(frozen=True)
class Sql:
    """A CASE that gives each row the name of its cluster, and NULL for noise.

    Attributes
    ----------
    expression : str
        From CASE to END. `str` gives it too.
    agreement : float
        The share of the explored rows on which it equals the model.
    n_rows : int
        The rows that the agreement was counted on.
    held_out_agreement : float
        The agreement to expect on new rows, by cross-validation. It is lower, most of all for a small table.
    notes : tuple of str
        What it expects of the columns in the database.
    """

    expression: str
    agreement: float
    n_rows: int
    held_out_agreement: float
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.expression


@dataclass(frozen=True)
class Branch:
    """The first branch whose conditions all hold gives the label. The last one has none."""

    conditions: tuple[Condition, ...]
    label: int


@dataclass
class _Node:
    rows: Ints
    test: Condition | None = None
    children: list["_Node"] = field(default_factory=list)
    """The rows that pass the test, then all others."""


def meets(conditions: Sequence[Condition], columns: Mapping[str, Floats], n_rows: int) -> Bools:
    met = np.ones(n_rows, dtype=bool)
    for condition in conditions:
        met &= condition.holds(columns[condition.column])
    return met


def _gini_gains(passing: Floats, total: Floats) -> Floats:
    """From the rows of each cluster that pass each test, and all its rows."""
    purities = [ratio((side**2).sum(axis=-1), side.sum(axis=-1)) for side in (passing, total - passing, total)]
    return purities[0] + purities[1] - purities[2]


def _grow(variables: Sequence[Variable], columns: Mapping[str, Floats], labels: Ints) -> _Node:
    """Always split the leaf that gains most."""
    tests = [test for one in variables for test in one.conditions(columns[one.name], labels)]
    holds = np.array([test.holds(columns[test.column]) for test in tests]).reshape(len(tests), len(labels)).T.copy()
    classes = (labels[:, None] == (clusters := np.unique(labels))).astype(np.float32)
    root, waiting, turn = _Node(np.arange(len(labels))), list[tuple[float, int, _Node, Condition, Floats]](), count()

    def passing_among(rows: Ints) -> Floats:
        by_cluster = (rows[labels[rows] == cluster] for cluster in clusters)
        return np.column_stack([holds[own].sum(axis=0, dtype=np.int32) for own in by_cluster]).astype(float)

    def offer(node: _Node, passing: Floats) -> None:
        if not tests or np.ptp(labels[node.rows]) == 0:
            return
        total = classes[node.rows].sum(axis=0, dtype=float)
        best = tests[int(_gini_gains(passing, total).argmax())]
        # The thresholds of the whole table pick the column, and those of these rows the exact place.
        values = columns[best.column][node.rows]
        finer = [best, *best.variable.conditions(values, labels[node.rows])]
        gains = _gini_gains(
            (np.array([test.holds(values) for test in finer]) @ classes[node.rows]).astype(float), total
        )
        if gains.max() > 1e-6:
            heapq.heappush(waiting, (-gains.max(), next(turn), node, finer[int(gains.argmax())], passing))

    offer(root, passing_among(root.rows))
    for _ in range(_MOST_LEAVES - 1):
        if waiting:
            _, _, node, test, passing = heapq.heappop(waiting)
            passes = test.holds(columns[test.column][node.rows])
            node.test, node.children = test, [_Node(node.rows[passes]), _Node(node.rows[~passes])]
            smaller, larger = sorted(node.children, key=lambda child: len(child.rows))
            offer(smaller, own := passing_among(smaller.rows))
            offer(larger, passing - own)
    return root


def _flattened(node: _Node, labels: Ints, passed: tuple[Condition, ...] = ()) -> list[Branch]:
    """Earlier branches have taken the rows that pass a test, so none needs a NOT, which NULL would fail too."""
    if node.test is None:
        return [Branch(passed, int(np.bincount(labels[node.rows] + 1).argmax()) - 1)]
    return _flattened(node.children[0], labels, (*passed, node.test)) + _flattened(node.children[1], labels, passed)


def _pruned(branches: list[Branch], columns: Mapping[str, Floats], labels: Ints) -> list[Branch]:
    """Drop the branch that is missed least until the rest fit and are worth reading, then needless conditions."""
    n_rows, worth = len(labels), _WORTH_READING * len(labels)
    met = np.array([meets(branch.conditions, columns, n_rows) for branch in branches]).T.copy()
    given, kept = np.array([branch.label for branch in branches]), list(range(len(branches)))
    while len(kept) > 1:
        first, later = met.argmax(axis=1), met.copy()
        later[np.arange(n_rows), first] = first == kept[-1]
        loss = (given[first] == labels).astype(int) - (given[later.argmax(axis=1)] == labels)
        losses = np.bincount(first, loss, len(branches))[kept[:-1]]
        # A small cluster keeps its only branch for as long as there is room.
        is_only = np.bincount(given[kept] + 1)[given[kept[:-1]] + 1] == 1
        costs = losses + is_only * (losses > 0) * (worth + 1)
        if len(kept) <= MOST_BRANCHES and costs.min() > worth:
            break
        met[:, kept.pop(int(costs.argmin()))] = False
    branches, met, given = [branches[place] for place in kept], met[:, kept], given[kept]
    for place in range(len(branches)):
        for dropped in branches[place].conditions:
            rest = tuple(condition for condition in branches[place].conditions if condition is not dropped)
            wider, first = meets(rest, columns, n_rows), met.argmax(axis=1)
            taken = wider & (first > place)
            if rest and np.sum(given[place] == labels[taken]) >= np.sum(given[first[taken]] == labels[taken]):
                branches[place], met[:, place] = Branch(rest, branches[place].label), wider
    return branches


def _by_name(variables: Sequence[Variable], values: Floats) -> dict[str, Floats]:
    return {one.name: np.ascontiguousarray(own) for one, own in zip(variables, values.T, strict=True)}


def fit_branches(variables: Sequence[Variable], values: Floats, labels: Ints) -> list[Branch]:
    columns = _by_name(variables, values)
    return _pruned(_flattened(_grow(variables, columns, labels), labels), columns, labels)


def count_agreeing(branches: Sequence[Branch], columns: Mapping[str, Floats], labels: Ints) -> int:
    met = [meets(branch.conditions, columns, len(labels)) for branch in branches]
    return int(np.count_nonzero(np.select(met, [branch.label for branch in branches]) == labels))


def cross_validated(variables: Sequence[Variable], values: Floats, labels: Ints) -> float:
    """The agreement of branches on rows that they were not fitted to. The rows are in no meaningful order."""
    n_agreeing, n_held_out, folds = 0, 0, np.arange(len(labels)) % _FOLDS
    for fold in np.unique(folds):
        if n_held_out < _ENOUGH_HELD_OUT:
            held = folds == fold
            branches = fit_branches(variables, values[~held], labels[~held])
            n_agreeing += count_agreeing(branches, _by_name(variables, values[held]), labels[held])
            n_held_out += int(held.sum())
    return n_agreeing / n_held_out


def _test(condition: Condition, dialect: str) -> str:
    """SQLite imports a CSV file as text, with '' for a blank, and would compare that letter by letter."""
    variable, name = condition.variable, sql_name(condition.column)
    if dialect == "sqlite" and _is_numeric(variable):
        return condition.sql.replace(f"{name} ", f"CAST(NULLIF({name}, '') AS REAL) ")
    if dialect == "sqlite" and is_interval(variable):
        return f"CAST(NULLIF({name}, '') AS REAL) {condition.operator} {sql_value(condition.codes[0])}"
    if dialect == "sqlite" and variable.role == "date":
        return f"JULIANDAY({name}) {condition.operator} JULIANDAY({sql_value(condition.value)})"
    return condition.sql


def is_interval(variable: Variable) -> bool:
    return isinstance(variable, Duration) and variable.is_interval


def _is_numeric(variable: Variable) -> bool:
    return isinstance(variable, Quantity) and not isinstance(variable.plain(0.0), str)


def reads_as_written(conditions: Sequence[Condition], cells: Mapping[str, Cells], values: Floats) -> bool:
    """Whether a database that holds these cells, with NULL for blanks, finds the rows that the conditions mean."""
    variable, first = conditions[0].variable, next(iter(cells.values()))
    if _is_numeric(variable) and isinstance(first, np.ndarray) and np.array_equal(first, values, equal_nan=True):
        return True
    columns = ", ".join(f"{sql_name(name)} {'NUMERIC' if _is_numeric(variable) else 'TEXT'}" for name in cells)
    rows = zip(
        *([None if cell in PLAIN_BLANKS else cell for cell in as_text(own)] for own in cells.values()), strict=True
    )
    tests = [one.sql if _is_numeric(variable) else _test(one, "sqlite") for one in conditions]
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE cells ({columns})")
        database.executemany(f"INSERT INTO cells VALUES ({', '.join('?' * len(cells))})", rows)
        found = np.array(database.execute(f"SELECT {', '.join(tests)} FROM cells").fetchall(), dtype=object) == 1
    return bool(([one.holds(values) for one in conditions] == found.T).all())


def case_expression(branches: Sequence[Branch], names: Sequence[str], dialect: str) -> str:
    def result(branch: Branch) -> str:
        return "NULL" if branch.label < 0 else sql_value(names[branch.label])

    def tests(branch: Branch) -> str:
        return " AND ".join(_test(condition, dialect) for condition in branch.conditions)

    lines = [f"WHEN {tests(branch)} THEN {result(branch)}" for branch in branches[:-1]] or ["WHEN 1 = 0 THEN NULL"]
    return "\n  ".join(["CASE", *lines, f"ELSE {result(branches[-1])}"]) + "\nEND"
