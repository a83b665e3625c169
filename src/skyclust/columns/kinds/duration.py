"""Lengths of time, in seconds."""

import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.columns.kind import MOSTLY, Condition, Inspection, Reader, words_in
from skyclust.columns.kinds.number import Quantity
from skyclust.io.cells import each_distinct, parse_number

_AMOUNT = r"(\d+(?:\.\d+)?) ?"
_SPELT = re.compile(
    rf"p?(?:{_AMOUNT}d(?:ays?)?,? ?)?t?(?:{_AMOUNT}h(?:(?:ou)?rs?)?,? ?)?"
    rf"(?:{_AMOUNT}m(?:in(?:ute)?s?)?,? ?)?(?:{_AMOUNT}s(?:ec(?:ond)?s?)?)?"
)
_COLONS = re.compile(r"(?:(-?\d+) days?,? )?(?:\+?(\d+):)?(\d+):([0-5]\d(?:\.\d+)?)")
_NAME = re.compile(r"duration|elapsed|length|\blap\b|pace|\bwait|spent|runtime|\b(?:finish|net|chip|total|talk) time")
_SECONDS = (86_400, 3600, 60, 1)


def _parts(cell: str) -> tuple[str | None, ...]:
    """Days, hours, minutes and seconds. With one colon, as in 3:45, they are minutes and seconds."""
    found = _COLONS.fullmatch(text := cell.strip().lower()) or _SPELT.fullmatch(text)
    return found.groups() if found and any(found.groups()) else ()


def _seconds(cell: str) -> float:
    amounts = [float(part or 0) * size for part, size in zip(_parts(cell), _SECONDS, strict=False)]
    return sum(amounts) if amounts else parse_number(cell, ".")


@dataclass(frozen=True)
class Duration(Quantity):
    kind, role, holds, precedence = "duration", "number", "lengths of time", 12

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if seen.name in seen.reader.table.durations or seen.is_all_numbers or seen.share(_parts) < MOSTLY:
            return seen.name in seen.reader.table.durations

        def is_no_clock_or_number(cell: str) -> bool:
            given = [float(part) for part in _parts(cell) if part]
            return ("day" in cell or given[0] > 24) if ":" in cell and given else len(given) > 1 or cell[:1] == "P"

        has_colons = seen.share(lambda cell: ":" in cell) > 0
        return any(map(is_no_clock_or_number, seen.spread)) or (has_colons and bool(_NAME.search(words_in(seen.name))))

    def read(self, reader: Reader) -> Floats:
        cells = reader.cells(self.name)
        return cells if isinstance(cells, np.ndarray) else each_distinct(_seconds, cells)

    def text(self, value: float) -> str:
        whole = str(timedelta(seconds=min(round(abs(value), 3), 8e13)))
        return "-" * (value < 0) + (whole.rstrip("0") if "." in whole else whole)

    def sql(self, condition: Condition) -> str:
        raise InputError(f"SQL has no common way to read the lengths of time in {self.name!r}. Give them as numbers.")
