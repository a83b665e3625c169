"""The role of each column: a number, a category, or something that cannot shape clusters."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import counted
from skyclust.table.cells import is_blank, is_date, level_key, number_as_text
from skyclust.table.table import Column

_MOST_LEVELS = 20
_NUMERIC_SHARE = 0.8
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|index|idx|no|nr|number|row)\.?$|^id[\W_]|^unnamed)|[a-z]I[dD]$")


@dataclass(frozen=True)
class Field:
    """A column in use. A category has `levels`, and a cell's value is the position of its level."""

    name: str
    levels: tuple[str, ...] = ()
    pools_rare: bool = False
    """Whether all other levels share one more value."""

    @property
    def n_levels(self) -> int:
        return len(self.levels) + self.pools_rare

    def codes(self, column: Column) -> Floats:
        cells = [number_as_text(number) for number in column] if isinstance(column, np.ndarray) else column
        known = {level: float(code) for code, level in enumerate(self.levels)} | {"": np.nan}
        unseen = len(self.levels) if self.pools_rare else np.nan
        by_cell = {cell: known.get(level_key(cell), unseen) for cell in set(cells)}
        return np.array([by_cell[cell] for cell in cells], dtype=np.float64)


def _is_identifier(name: str, numbers: Floats) -> bool:
    """Whole numbers that count the rows, or that a name such as 'customer_id' gives away."""
    if len(numbers) < 10 or numbers[0] % 1 or (numbers % 1).any():
        return False
    n_distinct = len(np.unique(numbers))
    if _ID_NAME.search(name) and n_distinct > max(_MOST_LEVELS, len(numbers) / 5):
        return True
    return n_distinct >= 0.95 * len(numbers) and np.ptp(numbers) < 1.05 * n_distinct


def _number_role(name: str, numbers: Floats, insist: bool, notes: list[str]) -> Field | str:
    is_finite = np.isfinite(numbers)
    finite = numbers if is_finite.all() else numbers[is_finite]
    if not len(finite):
        return "it is empty"
    if finite.min() == finite.max():
        return "it is constant"
    if not insist and _is_identifier(name, finite):
        return "it looks like an ID or a row counter"
    if infinite := int(np.isinf(numbers).sum()):
        notes.append(f"Column {name!r} has {counted(infinite, 'infinite value')}, read as missing.")
    return Field(name)


def _text_role(name: str, cells: Sequence[str], insist: bool, notes: list[str]) -> Field | str:
    counts: Counter[str] = Counter()
    for cell, count in Counter(cells).items():
        counts[level_key(cell)] += count
    del counts[""]
    if len(counts) < 2:
        return "it is constant" if counts else "it is empty"
    if not insist and sum(map(is_date, counts)) >= _NUMERIC_SHARE * len(counts):
        return "it holds dates"
    ranked = sorted(counts, key=lambda level: (-counts[level], level))
    common = [level for level in ranked[:_MOST_LEVELS] if counts[level] > 1]
    covered = sum(counts[level] for level in common)
    if not common or (not insist and 2 * covered < counts.total() and len(counts) > counts.total() / 10):
        return "nearly every cell is different, as in an ID or free text"
    rare = len(counts) - len(common)
    if rare > 1:
        notes.append(f"Column {name!r} has {rare:,} rare categories, which count as one.")
    return Field(name, tuple(sorted(common if rare > 1 else counts)), pools_rare=rare > 1)


def assign_role(name: str, column: Column, numbers: Floats, insist: bool, notes: list[str]) -> Field | str:
    """The field for a column, or the reason to set it aside. `insist` keeps what only looks like an ID."""
    if isinstance(column, np.ndarray):
        return _number_role(name, numbers, insist, notes)
    words = [row for row in np.flatnonzero(np.isnan(numbers)) if not is_blank(column[row])]
    n_numbers = int(np.count_nonzero(~np.isnan(numbers)))
    # One word used throughout, such as "unknown", is a way of writing a blank.
    one_word = len({level_key(column[row]) for row in words}) == 1 and len(np.unique(numbers)) > _MOST_LEVELS
    if not n_numbers or (n_numbers < _NUMERIC_SHARE * (n_numbers + len(words)) and not one_word):
        return _text_role(name, column, insist, notes)
    if words:
        notes.append(
            f"Column {name!r} is numeric except for {len(words):,} of {len(column):,} cells "
            f"(row {words[0] + 1}: {column[words[0]][:40]!r}). They were read as missing."
        )
    return _number_role(name, numbers, insist, notes)
