"""A table as it was given, before any column has a role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from skyclust.base.arrays import Floats
from skyclust.base.errors import check_choice

Column = Floats | Sequence[str]
"""Numbers with NaN for blanks, or the text of each cell."""


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    n_rows: int
    has_names: bool = True
    """False when the names x1, x2, ... were made up, so that only positions mean anything."""
    delimiter: str | None = None
    decimal: str | None = None
    """The decimal mark, if the user named it."""
    notes: list[str] = field(default_factory=list)

    def resolve(self, wanted: str | int | Iterable[str | int]) -> list[str]:
        """The names of columns given by name or by position from 0."""
        names, resolved = list(self.columns), []
        for column in wanted if isinstance(wanted, Iterable) and not isinstance(wanted, str) else [wanted]:
            by_position = not isinstance(column, str) and str(column) not in self.columns
            name = names[column] if by_position and column in range(len(names)) else str(column)  # type: ignore[index]
            check_choice("column", name, self.columns)
            resolved.append(name)
        return resolved


def default_names(count: int) -> list[str]:
    return [f"x{position}" for position in range(1, count + 1)]


def distinct_names(names: Sequence[str]) -> list[str]:
    """Name the unnamed columns, and number the repeats of a name."""
    taken: dict[str, None] = {}
    for name, fallback in zip(names, default_names(len(names)), strict=True):
        unique, repeat = name or fallback, 1
        while unique in taken:
            repeat += 1
            unique = f"{name or fallback} ({repeat})"
        taken[unique] = None
    return list(taken)
