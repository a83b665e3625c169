"""A column in use, and how its cells become numbers."""

import re
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.dates import date_as_text, date_order, parse_dates
from skyclust.io.cells import each_distinct, level_key, number_as_text, parse_truths
from skyclust.io.numbers import NumberReader
from skyclust.io.table import Table, as_text

KINDS = ("number", "category", "boolean", "date")
_CODE = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]{1,2})?")


@dataclass(frozen=True)
class Field:
    name: str
    kind: str = "number"
    levels: tuple[str, ...] = ()
    """A category's levels, each in its commonest spelling. A cell's value is the position of its level."""
    pools_rare: bool = False
    """Whether all other levels share one more value."""
    date_order: str | None = None

    @property
    def n_levels(self) -> int:
        return len(self.levels) + self.pools_rare

    def text(self, value: float) -> str:
        """A value as the user would write it."""
        if np.isnan(value):
            return ""
        if self.kind == "category":
            return self.levels[int(value)] if value < len(self.levels) else "(rare categories)"
        if self.kind == "boolean":
            return "yes" if value else "no"
        return date_as_text(value) if self.kind == "date" else number_as_text(value + 0.0)

    def read(self, table: Table, name: str, reader: NumberReader) -> Floats:
        """This field's values from the table's column `name`."""
        if self.kind == "number":
            return reader.read(name)
        cells = as_text(table.columns[name])
        if self.kind == "boolean":
            return parse_truths(cells)
        if self.kind == "date":
            return parse_dates(cells, table.date_order or date_order(name, cells, self.date_order))
        known = {level_key(level): float(code) for code, level in enumerate(self.levels)} | {"": np.nan}
        unseen = len(self.levels) if self.pools_rare else np.nan
        # Spreadsheets and data frames turn the codes 07 and 7.0 into 7.
        by_number = {number: code for key, code in known.items() if not np.isnan(number := _as_code(key))}

        def code_of(cell: str) -> float:
            key = level_key(cell)
            return known[key] if key in known else by_number.get(_as_code(key), unseen)

        return each_distinct(code_of, cells)


def _as_code(key: str) -> float:
    return float(key.replace(",", ".")) if _CODE.fullmatch(key) else np.nan
