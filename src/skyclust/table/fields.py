"""A column in use, and how its cells become numbers."""

from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.table.cells import each_distinct, level_key, number_as_text, parse_truths
from skyclust.table.dates import date_as_text, date_order, parse_dates
from skyclust.table.numbers import NumberReader
from skyclust.table.table import Table, as_text

KINDS = ("number", "category", "boolean", "date")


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
        spelt = {level: float(code) for code, level in enumerate(self.levels)}
        return each_distinct(lambda cell: spelt.get(cell, known.get(level_key(cell), unseen)), cells)
