"""Dates, as days since 1970."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import compress
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.columns.kind import MOSTLY, Declined, Inspection, Reader
from skyclust.columns.kinds.number import Quantity
from skyclust.columns.measures import is_no_answer
from skyclust.io.cells import each_distinct
from skyclust.io.table import as_text

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PART = rf"(\d{{1,4}}|(?:{'|'.join(_MONTHS)})[a-z]*)(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?{_PART}[-/., ]+{_PART}[-/., ]+(\d{{1,4}})"
    r"(?:[t ,]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)? ?(?:z|utc|([-+])(\d\d):?(\d\d)?)?)?",
    re.IGNORECASE | re.ASCII,
)
_ISO = re.compile(r"[1-9]\d{3}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)?(?:(?<=:\d\d|\d{3})Z)?", re.ASCII)
_COMPACT = re.compile(r"(1[89]\d\d|20\d\d|9999)(\d\d)(\d\d)(?:\.0)?", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Databases and spreadsheets write these for "never", and a year from 2999 on for "no end".
_NEVER = np.array(["0001-01-01", "1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01"], "datetime64[D]").astype(float)
_NO_END, _LAST_DAY = np.array(["2999-01-01", "9999-12-31"], "datetime64[D]").astype(float).tolist()

# Beside so many columns, a row is the record of its day. Beside few, the date may be what people want to divide by.
_MANY_READINGS = 20


def parse_date(cell: str, order: str | None) -> float:
    """NaN for anything but a date. `order` settles only dates in digits that end with the year."""
    found = _DATE.fullmatch(cell.strip())
    if found is None:
        return np.nan
    first, second, third, hours, minutes, seconds, half, sign, *shift = found.groups("")
    if first.isdigit() and len(first) > 2:
        year, month, day = first, second, third
    elif first.isalpha() or (second.isdigit() and order == "mdy"):
        month, day, year = first, second, third
    else:
        day, month, year = first, second, third
    if len(year) not in (2, 4):
        return np.nan
    try:
        full_year = int(year) if len(year) == 4 else 1969 + (int(year) - 69) % 100
        month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        days = (datetime(full_year, month_number, int(day), tzinfo=UTC) - _EPOCH).days
    except ValueError:
        return np.nan
    hour = int(hours) % 12 + 12 * (half.lower() == "pm") if half else int(hours or 0)
    offset = (60 * int(shift[0] or 0) + int(shift[1] or 0)) * (-1 if sign == "-" else 1)
    return days + ((60 * hour + int(minutes or 0) - offset) * 60 + float(seconds or 0)) / 86_400


def is_date(cell: str) -> bool:
    return not (np.isnan(parse_date(cell, "dmy")) and np.isnan(parse_date(cell, "mdy")))


def date_order(name: str, cells: Sequence[str], fallback: str | None = None) -> str | None:
    """Whether days or months come first, by the dates that can be read only one way."""
    doubtful = None
    for cell in dict.fromkeys(cells):
        if not cell.lstrip()[:4].isdigit():
            day_first, month_first = parse_date(cell, "dmy"), parse_date(cell, "mdy")
            if np.isnan(day_first) != np.isnan(month_first):
                return "mdy" if np.isnan(day_first) else "dmy"
            doubtful = doubtful or (cell if abs(day_first - month_first) > 0 else None)
    if doubtful and not fallback:
        raise InputError(
            f"In column {name!r}, {doubtful!r} could have the day or the month first. "
            "Say which with --date-order dmy or mdy, or in Python with read_table(date_order=...)."
        )
    return fallback


def iso_dates(cells: Sequence[str]) -> Floats:
    """The quick way for dates as programs write them; NaN for any other cell."""
    is_iso, days = np.fromiter(map(bool, map(_ISO.fullmatch, cells)), bool, len(cells)), np.full(len(cells), np.nan)
    written = [cell.removesuffix("Z") for cell in compress(cells, is_iso.tolist())]
    try:
        whole, rest = np.divmod(np.array(written, "datetime64[us]").astype(np.int64), 86_400_000_000)
        days[is_iso] = whole + rest / 1e6 / 86_400
    except ValueError:
        days[is_iso] = [parse_date(cell, None) for cell in written]
    return days


def parse_dates(cells: Sequence[str], order: str | None) -> Floats:
    days = iso_dates(cells)
    others = list(compress(cells, np.isnan(days).tolist()))
    days[np.isnan(days)] = each_distinct(lambda cell: parse_date(cell, order), others)
    return days


def _is_calendar(days: Floats) -> bool:
    """One to a row, and evenly spaced but for weekends."""
    steps = np.diff(np.sort(days))
    return len(steps) >= 20 and bool((steps > 0).all()) and np.isclose(steps, np.median(steps), 0.1).mean() > 0.7


@dataclass(frozen=True)
class Date(Quantity):
    order: str | None = None
    """Whether the searched table had the day or the month first."""
    real: tuple[float, float] = (-1e6, 1e7)
    """Before the first of these days a date may mean "never", and from the second on it means "no end"."""

    role, holds, precedence, is_clumped = "date", "dates", 30, True
    grades = ("early", "middle", "late")

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return seen.share(is_date) >= MOSTLY * (1 - seen.share(is_no_answer)) > 0

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        column = cls(seen.name, seen.reader.table.date_order or date_order(seen.name, seen.reader.texts(seen.name)))
        days = column.read(seen.reader)
        if not seen.insist and len(seen.reader.table.columns) > _MANY_READINGS and _is_calendar(days):
            seen.is_key = True
            raise Declined("it gives each row its day")
        first = np.min(days, initial=_NO_END, where=(days < _NO_END) & ~np.isin(days, _NEVER))
        column = replace(column, real=(float(first) - 3650, _NO_END))
        return column, column._without_codes(days)

    def _without_codes(self, days: Floats) -> Floats:
        return np.where((days >= self.real[1]) | ((days < self.real[0]) & np.isin(days, _NEVER)), np.nan, days)

    def _texts(self, reader: Reader) -> Sequence[str]:
        return reader.texts(self.name)

    def read(self, reader: Reader) -> Floats:
        cells = self._texts(reader)
        return self._without_codes(
            parse_dates(cells, reader.table.date_order or date_order(self.name, cells, self.order))
        )

    def has_meaning(self, cell: str) -> bool:
        return is_no_answer(cell) or is_date(cell) or cell.startswith(("0000-00", "99999999")) or cell == "0"

    def decimals(self, spread: float) -> int:
        return 0 if spread > 2 else super().decimals(spread)

    def text(self, value: float) -> str:
        moment = _EPOCH + timedelta(seconds=round(min(value, _LAST_DAY) * 86_400))
        return moment.replace(tzinfo=None).isoformat(sep=" ").removesuffix(" 00:00:00")

    def settings(self) -> dict[str, Any]:
        return {"order": self.order, "real": self.real}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, settings["order"], tuple(settings["real"]))


def _with_dashes(cell: str) -> str:
    return "-".join(found.groups()) if (found := _COMPACT.fullmatch(cell.strip())) else cell


@dataclass(frozen=True)
class CompactDate(Date):
    """Written as 19970105."""

    kind, role, precedence = "compact_date", "date", 14

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        cells = seen.reader.cells(seen.name)
        if seen.literal or not seen.is_all_numbers or (seen.is_numeric and not (np.asarray(cells[:20]) > 1e7).any()):
            return False
        if not any(map(_COMPACT.fullmatch, as_text(cells[:20]))):
            return False
        distinct = as_text(np.unique(cells)) if isinstance(cells, np.ndarray) else list(seen.spread)
        return all(cell in ("", "0", "99999999") or is_date(_with_dashes(cell)) for cell in distinct)

    def _texts(self, reader: Reader) -> Sequence[str]:
        cells = reader.texts(self.name)
        return list(map({cell: _with_dashes(cell) for cell in set(cells)}.__getitem__, cells))

    def has_meaning(self, cell: str) -> bool:
        return super().has_meaning(_with_dashes(cell))

    def plain(self, value: float) -> float:
        return float(self.text(np.floor(value)).replace("-", ""))
