"""What every kind of column can do. A kind is a subclass in a file of `kinds/`, and nothing else lists it."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.columns.measures import is_no_answer
from skyclust.io.cells import each_distinct, is_blank, level_key, looks_numeric, number_as_text, parse_number
from skyclust.io.numbers import NumberReader
from skyclust.io.table import Cells, Table, as_text

KINDS: dict[str, type["Column"]] = {}
"""By the name under which each is saved."""
MOSTLY = 0.8
"""The share of its cells that makes a column one of numbers or of dates. Fewer, and the words carry the meaning."""
# Enough to tell a share to within a few percent, at a cost that does not grow with the table.
_CELLS_INSPECTED = 300
Fitted = tuple["Column", Floats]
"""A column and its values."""


class Declined(Exception):
    """A column cannot shape clusters. The message is the reason, as in "it is constant"."""


class Reader:
    """One table's cells, by the names that its columns had in the search."""

    def __init__(self, table: Table, decimal: str | None = None, spellings: Mapping[str, str] | None = None) -> None:
        self.table, self.numerals, self._spellings = table, NumberReader(table, decimal), spellings or {}

    def cells(self, name: str) -> Cells:
        return self.table.columns[self._spellings.get(name, name)]

    def texts(self, name: str) -> Sequence[str]:
        return as_text(self.cells(name))

    def texts_at(self, name: str, rows: Ints) -> Sequence[str]:
        cells = self.cells(name)
        return as_text(cells[rows]) if isinstance(cells, np.ndarray) else [cells[row] for row in rows.tolist()]

    def numbers(self, name: str) -> Floats:
        cells = self.cells(name)
        return cells if isinstance(cells, np.ndarray) else self.numerals.parse(name, cells)[0]


@dataclass
class Inspection:
    """One column, as the kinds see it before it has a role."""

    reader: Reader
    name: str
    insist: bool = False
    """Whether the user asked for this column, so that it stays even if it looks like an ID."""
    literal: bool = False
    """Whether numbers stay plain numbers, as published methods and indices take them."""
    notes: list[str] = field(default_factory=list)
    is_key: bool = False
    """Set by a kind that finds the cells to tell rows apart, and nothing more."""

    @property
    def is_numeric(self) -> bool:
        return isinstance(self.reader.cells(self.name), np.ndarray)

    @cached_property
    def spread(self) -> dict[str, int]:
        """Some of the distinct filled cells of a column of text, each with its count."""
        counts = Counter(() if self.is_numeric else self.reader.texts(self.name))
        distinct = sorted(counts)[:: len(counts) // _CELLS_INSPECTED + 1]
        return {cell: counts[cell] for cell in distinct if not is_blank(cell)}

    @cached_property
    def is_all_numbers(self) -> bool:
        return all(map(looks_numeric, self.spread))

    @cached_property
    def few_numbers(self) -> set[float]:
        """Its distinct numbers, if it has no more than two."""
        cells = self.reader.cells(self.name)
        if not isinstance(cells, np.ndarray):
            found = {parse_number(cell, ".") for cell in self.spread} if len(self.spread) <= 4 else set()
        else:
            start = cells[:20]
            found = set(np.unique(cells).tolist()) if len(set(start[start == start].tolist())) <= 2 else set()
        found = {number for number in found if number == number}
        return found if len(found) <= 2 else set()

    @cached_property
    def levels(self) -> dict[str, tuple[str, int]]:
        """By their keys, its distinct filled cells, each in its commonest spelling and with its count."""
        levels: dict[str, tuple[str, int]] = {}
        for cell, count in sorted(Counter(self.reader.texts(self.name)).items(), key=lambda item: (-item[1], item[0])):
            spelling, before = levels.get(key := level_key(cell), (" ".join(cell.split()), 0))
            levels[key] = spelling, before + count
        levels.pop("", None)
        return levels

    def share(self, test: Callable[[str], object]) -> float:
        """Of the filled cells of text, those that pass."""
        return sum(count for cell, count in self.spread.items() if test(cell)) / max(sum(self.spread.values()), 1)


@dataclass(frozen=True)
class Column:
    """A column of one kind, fitted to a table. It reads each cell as one number per variable."""

    name: str

    kind: ClassVar[str]
    """Its name in a saved file."""
    role: ClassVar[str] = ""
    """Its name under `roles=`. Kinds that differ only in their spelling share one."""
    holds: ClassVar[str]
    """What its cells are, as in "Read 'sex' as categories"."""
    precedence: ClassVar[int] = 0
    """Kinds are asked from the lowest up, and the first that recognises a column gets it."""
    is_clumped: ClassVar[bool] = False
    """Whether its values come in clumps from how rows were recorded, however many values there are."""
    is_flag: ClassVar[bool] = False
    """Whether each of its features has two values, and weighs as a change of category does."""
    is_number: ClassVar[bool] = False
    """Whether the strategies that take only numbers take it."""
    is_open: ClassVar[bool] = False
    """Whether new rows may well bring cells that the search did not see."""
    blank_is_no: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "role" in vars(cls):
            cls.kind = vars(cls).get("kind", cls.role)
            KINDS[cls.kind] = cls

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return False

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        """The fitted column and its values. Raises `Declined`."""
        column = cls(seen.name)
        return column, column.read(seen.reader)

    @classmethod
    def combine(cls, fitted: list[Fitted], fixed: set[str]) -> list[Fitted]:
        """Put columns that mean something together in one. The user gave a role to those in `fixed`."""
        return fitted

    @property
    def roles(self) -> dict[str, str]:
        """Of each column of the table that it reads."""
        return {self.name: self.role}

    def check(self, reader: Reader) -> None:
        """Refuse a new table in which this column means something else."""

    def has_meaning(self, cell: str) -> bool:
        """Whether a cell without a value says that there is none."""
        return is_blank(cell) if self.is_open else is_no_answer(cell)

    def unread(self, reader: Reader, values: Floats) -> Bools:
        """The rows with a cell that it does not know, given the values of its first variable."""
        cells, is_unread = reader.cells(self.name), np.zeros(len(values), dtype=bool)
        rows = np.flatnonzero(
            np.isnan(values) & ~np.isnan(cells) if isinstance(cells, np.ndarray) else np.isnan(values)
        )
        is_unread[rows] = each_distinct(self.has_meaning, reader.texts_at(self.name, rows)) == 0
        return is_unread

    def read(self, reader: Reader) -> Floats:
        """A value per row, or a row of values if there are several variables. NaN is a blank."""
        raise NotImplementedError

    @property
    def variables(self) -> tuple["Variable", ...]:
        """What explanations speak of."""
        raise NotImplementedError

    def features(self, values: Floats) -> Floats:
        """The block that distances are measured on, from values with no blank. It is scaled as a whole."""
        return values

    def settings(self) -> dict[str, Any]:
        """What it learned from the table, as it is saved."""
        return {}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name)


@dataclass(frozen=True)
class Summary:
    """One column within one cluster, in the column's own unit. Dates are in days since 1970."""

    text: str
    contrast: float
    """How far the cluster is above the table, in standard deviations; for a category, in share of its commonest."""
    mean: float | None = None
    quartiles: tuple[float, ...] | None = None
    shares: dict[str, float] | None = None


@dataclass(frozen=True)
class Trait:
    strength: float
    """How much it marks a cluster, from 0 to 2."""
    text: str
    """Empty if nothing is true of most members."""
    side: int = 0
    """1 if it says "high", and -1 if it says "low"."""


@dataclass(frozen=True)
class Variable(Column):
    """A column, or a part of one, with one number per cell. It describes groups of its cells."""

    written: frozenset[Any] | None = field(default=None, kw_only=True, compare=False)
    """The `spellings` of a whole table, if they have been looked at."""

    @property
    def variables(self) -> tuple["Variable", ...]:
        return (self,)

    @property
    def n_levels(self) -> int:
        """If its values are codes with no order, their count; otherwise 0."""
        return 0

    def text(self, value: float) -> str:
        """A value as the user would write it."""
        raise NotImplementedError

    def plain(self, value: float) -> float | str:
        """A value as programs get it."""
        return self.text(value)

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        """One for each group of values. The first group is the whole table, with this mean and spread."""
        raise NotImplementedError

    def trait(self, words: str, summary: Summary, overall: Summary) -> Trait:
        """What a name can say of a cluster with this summary, in a column called `words`."""
        raise NotImplementedError

    def conditions(self, values: Floats, labels: Ints) -> list["Condition"]:
        """The tests that a rule for these clusters may choose from."""
        raise NotImplementedError

    def words(self, condition: "Condition") -> str:
        verb = "is" if condition.operator == "in" else condition.operator
        return f"{self.name} {verb} {' or '.join(map(self.text, condition.codes))}"

    def spellings(self, reader: Reader) -> frozenset[Any]:
        """What its SQL must know of how these cells are written."""
        return frozenset()

    def sql(self, condition: "Condition") -> str:
        """A test that SQLite, DuckDB and PostgreSQL all take. It is not true of NULL."""
        return f"{sql_name(self.name)} {condition.operator} {sql_value(self.plain(condition.codes[0]))}"


@dataclass(frozen=True)
class Condition:
    """A test of one column. A blank cell fails it."""

    variable: Variable
    operator: str
    """For a number or a date "<=" or ">", and for a category or yes/no "in" with several codes. A time of day
    may also be "outside" two hours: up to the first, or after the second. For a phrase it is "has", and the
    phrases of one rule are alternatives."""
    codes: tuple[float, ...]

    @property
    def column(self) -> str:
        return self.variable.name

    @property
    def value(self) -> Any:
        """A number, or a date or time as text; for "in" and "outside", a list."""
        values = list(map(self.variable.plain, self.codes))
        return values if self.operator in ("in", "outside") else values[0]

    @property
    def sql(self) -> str:
        return self.variable.sql(self)

    def holds(self, values: Floats) -> Bools:
        if self.operator in ("in", "has"):
            return np.isin(values, self.codes)
        if self.operator == "outside":
            return (values <= self.codes[0]) | (values > self.codes[1])
        return values <= self.codes[0] if self.operator == "<=" else values > self.codes[0]

    def __str__(self) -> str:
        return self.variable.words(self)


def words_in(name: str) -> str:
    """A column's name in lower-case words, however they were joined."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def sql_name(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def sql_value(value: float | str) -> str:
    return "'{}'".format(value.replace("'", "''")) if isinstance(value, str) else number_as_text(value)


def sql_is_among(name: str, texts: Sequence[str], operator: str = "IN") -> str:
    """Beyond ASCII, each database folds letter case in its own way, so it does that on both sides."""
    # A database may hold the code 07 as 7 or 7.0.
    codes = [form for text in texts if re.fullmatch("[0-9]{1,15}", text) for form in (str(int(text)), f"{int(text)}.0")]
    folded = (sql_value(text.lower()) if text.isascii() else f"LOWER({sql_value(text)})" for text in [*texts, *codes])
    listed = ", ".join(dict.fromkeys(folded))
    return f"LOWER(TRIM(CAST({sql_name(name)} AS TEXT))) {operator} ({listed})"
