"""Times of day, in hours on a circle, so that 23:30 lies next to 00:30."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.columns.kind import MOSTLY, Condition, Inspection, Reader, Summary, Trait, sql_name, sql_value, words_in
from skyclust.columns.kinds.number import Quantity
from skyclust.io.cells import each_distinct, looks_numeric, number_as_text, parse_number

_CLOCK = re.compile(r"(?:.*\d[ t])??(\d\d?)(?:[:h](\d\d)(?::(\d\d(?:\.\d+)?))?)? ?(?:([ap])\.?m\.?)?z?", re.ASCII)
_HOUR_NAME = re.compile(r"(?!.*\b(?:per|by|an|each|km|mile|kilowatt) hour)(?:.*\bhour\b.*|hr|hourofday|time of day)")
_TURN = 2 * np.pi / 24


def _hours(cell: str) -> float:
    if (found := _CLOCK.fullmatch(cell.strip().lower())) is None or not (found[2] or found[4]):
        return parse_number(cell, ".")
    hour, minutes = int(found[1]), int(found[2] or 0)
    if minutes >= 60 or (found[4] and hour > 12):
        return np.nan
    return (hour % 12 + 12 * (found[4] == "p") if found[4] else hour) + minutes / 60 + float(found[3] or 0) / 3600


def _around(values: Floats) -> Floats:
    """The values on a line through their mean direction."""
    middle = np.angle(np.nansum(np.exp(1j * _TURN * values))) / _TURN % 24
    return values + 24 * np.round((middle - values) / 24)


@dataclass(frozen=True)
class Time(Quantity):
    in_hours: bool = False
    """Whether it was written as a number."""

    kind, role, holds, precedence, is_number = "time", "time", "times of day", 13, False

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if not seen.is_all_numbers:
            return seen.share(lambda cell: len(cell) < 16 and not looks_numeric(cell) and _hours(cell) <= 24) >= MOSTLY
        if seen.literal or not _HOUR_NAME.fullmatch(words_in(seen.name)):
            return False
        known = (hours := seen.reader.numbers(seen.name))[~np.isnan(hours)]
        # A count of hours that stays under 13 is as well read on a line.
        return (
            len(known) > 0 and known.min() >= 0 and 12 < known.max() <= 24 and (seen.name != "HR" or known.max() == 23)
        )

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        column = cls(seen.name, seen.is_all_numbers)
        return column, column.read(seen.reader)

    def read(self, reader: Reader) -> Floats:
        cells = reader.cells(self.name)
        hours = cells if isinstance(cells, np.ndarray) else each_distinct(_hours, cells)
        return np.where((hours >= 0) & (hours <= 24), hours, np.nan)

    def features(self, values: Floats) -> Floats:
        return np.hstack([np.cos(_TURN * values), np.sin(_TURN * values)]) / _TURN

    def text(self, value: float) -> str:
        if self.in_hours:
            return number_as_text(round(value if 0 <= value <= 24 else value % 24, 6))
        minutes, seconds = divmod(round(value * 3600) % 86_400, 60)
        return f"{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")

    def plain(self, value: float) -> float | str:
        return value if self.in_hours else self.text(value)

    def decimals(self, spread: float) -> int:
        return 1

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        """A cluster's contrast is how much more its times gather than the table's do, around its own middle."""
        summaries = []
        for values, summary in zip(groups, super().summaries(list(map(_around, groups)), mean, spread), strict=True):
            if summary.mean is not None and summary.quartiles is not None:
                own, overall = (np.nanmean(np.cos(_TURN * (times - summary.mean))) for times in (values, groups[0]))
                quartiles = tuple(hour % 24 for hour in summary.quartiles)
                summary = replace(
                    summary, contrast=2 * float(own - overall), mean=summary.mean % 24, quartiles=quartiles
                )
            summaries.append(summary)
        return summaries

    def trait(self, words: str, summary: Summary, overall: Summary) -> Trait:
        text = f"{words} around {self.text(round(2 * summary.quartiles[1]) / 2)}" if summary.quartiles else ""
        return Trait(float(np.clip(summary.contrast, 0, 2)), text)

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        cuts = super().conditions(values, labels)
        # A cluster that spans midnight is what lies outside two cuts.
        hours = sorted({round(one.codes[0]) + 0.5 * self.in_hours for one in cuts})
        return cuts + [Condition(self, "outside", (a, b)) for a in hours for b in hours if a < 12 < b and b - a > 8]

    def words(self, condition: Condition) -> str:
        if condition.operator != "outside":
            return super().words(condition)
        return f"{self.name} is from {self.text(condition.codes[1])} to {self.text(condition.codes[0])}"

    def sql(self, condition: Condition) -> str:
        def test(operator: str, hour: float) -> str:
            if self.in_hours:
                return f"{sql_name(self.name)} {operator} {sql_value(hour)}"
            written = f"TRIM(CAST({sql_name(self.name)} AS TEXT))"
            padded = f"CASE WHEN SUBSTR({written}, 2, 1) = ':' THEN '0' || {written} ELSE NULLIF({written}, '') END"
            return f"{padded} {operator} {sql_value((self.text(hour) + ':00')[:8])}"

        if condition.operator != "outside":
            return test(condition.operator, condition.codes[0])
        return f"({test('<=', condition.codes[0])} OR {test('>', condition.codes[1])})"

    def settings(self) -> dict[str, Any]:
        return {"in_hours": self.in_hours}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, settings["in_hours"])
