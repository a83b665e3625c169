"""What the user knows about some rows: their names, and pairs that belong together or apart."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_whole_number
from skyclust.columns.kind import Reader
from skyclust.columns.preparation import Prepared
from skyclust.io.cells import level_key
from skyclust.io.table import MAX_ROWS, Source, Table

Examples = Mapping[int, str | None] | str | None
Pairs = Iterable[tuple[int, int]] | None
# Every hinted row is searched, and the time of a search grows with the square of its rows.
MOST_ROWS, MOST_NAMES = 5000, 200


@dataclass(frozen=True)
class Hints:
    """Rows go by their position in the input."""

    examples: Mapping[int, str] = field(default_factory=dict)
    together: tuple[tuple[int, int], ...] = ()
    apart: tuple[tuple[int, int], ...] = ()
    unnamed: frozenset[int] = frozenset()
    """Earlier examples that are taken back."""

    def __bool__(self) -> bool:
        return bool(self.examples or self.together or self.apart)

    @property
    def rows(self) -> Ints:
        return np.unique([*self.examples, *(row for pair in self.together + self.apart for row in pair)]).astype(int)

    def check_within(self, n_rows: int) -> None:
        if self and self.rows[-1] >= n_rows:
            raise InputError(f"There is no row {self.rows[-1]:,}: positions run from 0 to {n_rows - 1:,}.")

    def then(self, later: "Hints") -> "Hints":
        """Both together. What is said again about the same row or pair is a correction."""
        restated = set(map(frozenset, later.together + later.apart))
        together, apart = (
            (*(pair for pair in old if frozenset(pair) not in restated), *new)
            for old, new in ((self.together, later.together), (self.apart, later.apart))
        )
        kept = {row: name for row, name in self.examples.items() if row not in later.unnamed}
        return _within_limits(Hints({**kept, **later.examples}, together, apart))


@dataclass(frozen=True)
class Steering:
    """The hints that a shortlist keeps, and what came of them."""

    hints: Hints
    doubtful: tuple[int, ...]
    """The input rows whose names would tell most."""
    notes: tuple[str, ...]


def _within_limits(hints: Hints) -> Hints:
    if len(hints.rows) > MOST_ROWS:
        raise InputError(f"The hints cover {len(hints.rows):,} rows, and the limit is {MOST_ROWS:,}. A few will do.")
    if (n_names := len(set(hints.examples.values()))) > MOST_NAMES:
        raise InputError(f"The examples have {n_names:,} different names, and the limit is {MOST_NAMES}.")
    return hints


def _filled_cells(column: str, batch: Table) -> tuple[int, list[tuple[int, str]]]:
    cells = Reader(batch).texts(column)
    filled = {cell for cell in set(cells) if level_key(cell)}
    return batch.n_rows, [(row, cell) for row, cell in enumerate(cells) if cell in filled]


def examples_in(source: Source, column: str) -> dict[int, str]:
    """Names that differ only in letter case or spacing are one, as first spelt."""
    examples, spellings, start = dict[int, str](), dict[str, str](), 0
    for n_rows, filled in source.map(partial(_filled_cells, column)):
        examples |= {start + row: spellings.setdefault(level_key(cell), cell.strip()) for row, cell in filled}
        start += n_rows
    if not examples:
        raise InputError(f"Column {column!r} is empty. Write the name of a group beside a few rows of each.")
    if len(spellings) > start / 2:
        raise InputError(f"Column {column!r} has {len(spellings):,} names for {start:,} rows, so it names no groups.")
    return examples


def examples_of_table(table: Prepared, column: str) -> dict[int, str]:
    """From a column of a table that has been searched already."""
    (name,) = table.source.head().resolve(column)
    if any(name in own.roles for own in table.encoder.schema.columns):
        raise InputError(f"Column {name!r} took part in the search. Explore again, with it as the examples.")
    return examples_in(table.source, name)


def _checked_row(option: str, row: object) -> int:
    if (position := check_whole_number(f"A row of {option}", row, 0)) >= MAX_ROWS:
        raise InputError(f"There is no row {position:,}.")
    return position


def _checked_pairs(option: str, pairs: Pairs) -> tuple[tuple[int, int], ...]:
    checked = []
    for pair in () if pairs is None else pairs if isinstance(pairs, Iterable) else [pairs]:
        if not isinstance(pair, Iterable) or len(rows := list(pair)) != 2:
            raise InputError(f"{option} takes pairs of row positions, as in [(4, 7)], not {pair!r}.")
        first, second = (_checked_row(option, row) for row in rows)
        checked.append((first, second))
    return tuple(checked)


def check_hints(examples: Mapping[int, str | None] | None, together: Pairs, apart: Pairs) -> Hints:
    if not isinstance(examples, Mapping | None):
        raise InputError(
            f"examples must be a dict such as {{4: 'Loyal'}}, or a column's name, not a {type(examples).__name__}."
        )
    named, unnamed = (
        {},
        frozenset(_checked_row("examples", row) for row, name in (examples or {}).items() if name is None),
    )
    for row, name in (examples or {}).items():
        if name is None:
            continue
        if not isinstance(name, str | Integral) or not str(name).strip() or "\0" in str(name):
            raise InputError(f"The name for row {row!r} must be some text, not {name!r}.")
        named[_checked_row("examples", row)] = str(name).strip()
    return _within_limits(Hints(named, _checked_pairs("together", together), _checked_pairs("apart", apart), unnamed))
