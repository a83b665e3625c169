"""Yes or no, as 1 or 0."""

from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import Condition, Inspection, Reader, sql_is_among
from skyclust.columns.kinds.category import Choice
from skyclust.io.cells import each_distinct, level_key, looks_numeric

_TRUTH = dict.fromkeys(["true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui"], 1.0)
_TRUTH |= dict.fromkeys(["false", "no", "n", "f", "0", "falsch", "nein", "faux", "non"], 0.0)


@dataclass(frozen=True)
class Boolean(Choice):
    role, holds, precedence = "boolean", "yes or no", 10

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return all(level_key(cell) in _TRUTH for cell in seen.spread) and not all(map(looks_numeric, seen.spread))

    def read(self, reader: Reader) -> Floats:
        return each_distinct(lambda cell: _TRUTH.get(level_key(cell), np.nan), reader.texts(self.name))

    def text(self, value: float) -> str:
        return "yes" if value else "no"

    def sql(self, condition: Condition) -> str:
        return sql_is_among(self.name, [word for word, code in _TRUTH.items() if code in condition.codes])
