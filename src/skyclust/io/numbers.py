"""Text columns read as numbers, under the decimal mark that the table shows."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.io.cells import parse_number, parse_numbers
from skyclust.io.table import Table

_DECISIVE_LEAD = 20


class NumberReader:
    """Reads '1,234' by the evidence of its own column, then of the other columns, then of `fallback`."""

    def __init__(self, table: Table, fallback: str | None = None) -> None:
        self._table = table
        self._fallback = fallback or ("." if table.delimiter == "," else None)
        self.decimal = table.decimal or table.seen_decimal
        """The mark that the table has been seen to use."""

    def parse(self, name: str, cells: Sequence[str]) -> tuple[Floats, str]:
        """The numbers in some text from a column, and their decimal mark."""
        mark = self._table.decimal or _evident_mark(cells)
        self.decimal = self.decimal or mark
        mark = mark or self._mark_for_ambiguous(name, cells)
        return parse_numbers(cells, mark), mark

    def evident_mark(self) -> str | None:
        texts = [column for column in self._table.columns.values() if not isinstance(column, np.ndarray)]
        return self.decimal or next(filter(None, map(_evident_mark, texts)), self._fallback)

    def _mark_for_ambiguous(self, name: str, cells: Sequence[str]) -> str:
        doubtful = next((c for c in cells if _is_marked(c) and not np.isnan(parse_number(c, "."))), None)
        if doubtful is None:
            return "."
        mark = self.evident_mark()
        if mark is None and "." in doubtful and self._table.delimiter != ";":
            mark = "."
        if mark is None:
            raise InputError(
                f"In column {name!r}, {doubtful!r} could have a decimal mark or a thousands mark. "
                "Name the decimal mark with --decimal, or in Python with read_table(decimal=...)."
            )
        return mark


def _is_marked(cell: str) -> bool:
    return "." in cell or "," in cell


def _evident_mark(cells: Sequence[str]) -> str | None:
    """The mark under which more of the cells are numbers."""
    lead = 0
    for cell in filter(_is_marked, cells):
        lead += int(np.isnan(parse_number(cell, ","))) - int(np.isnan(parse_number(cell, ".")))
        if abs(lead) >= _DECISIVE_LEAD:
            break
    return None if lead == 0 else "." if lead > 0 else ","
