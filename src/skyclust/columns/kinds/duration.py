"""Lengths of time, in seconds."""

import math
import re
from dataclasses import dataclass
from datetime import timedelta

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import MOSTLY, Condition, Inspection, Reader, sql_name, sql_value, words_in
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

    def spellings(self, reader: Reader) -> frozenset[int]:
        """The seconds in each cell's leading unit. A type of its own has none."""
        cells = reader.cells(self.name)
        distinct = () if isinstance(cells, np.ndarray) else map(_parts, set(cells))
        return frozenset(
            next(size for part, size in zip(own, _SECONDS, strict=True) if part) for own in distinct if own
        )

    @property
    def is_interval(self) -> bool:
        return self.written == frozenset()

    def sql(self, condition: Condition) -> str:
        """SQLite cannot parse a length of time. Without their colons, 59:30 and 1:02:03 are in order as numbers."""
        name, seconds = sql_name(self.name), condition.codes[0]
        if self.is_interval:
            return f"{name} {condition.operator} INTERVAL '{seconds:f} seconds'"
        cell, leading = f"TRIM(CAST({name} AS TEXT))", max(self.written or [3600])
        for mark in [" days ", " day ", ":"] if leading == _SECONDS[0] else [":"]:
            cell = f"REPLACE({cell}, '{mark}', '')"
        digits, rest = 0, abs(seconds)
        for size in _SECONDS[_SECONDS.index(leading) : -1]:
            digits, rest = 100 * (digits + int(rest // size)), rest % size
        limit = sql_value(math.copysign(round(digits + rest, 9), seconds))
        return f"CAST(NULLIF({cell}, '') AS DOUBLE PRECISION) {condition.operator} {limit}"
