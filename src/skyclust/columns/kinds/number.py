"""Numbers, and what they share with every other quantity."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse
from statistics import mode
from typing import Any, ClassVar, Self

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.phrases import percent, quoted
from skyclust.columns.codes import CODES, Codes, find_codes
from skyclust.columns.identifiers import counts_rows
from skyclust.columns.kind import (
    MOSTLY,
    Condition,
    Declined,
    Inspection,
    Reader,
    Summary,
    Trait,
    Variable,
    sql_name,
    sql_value,
)
from skyclust.columns.measures import Measure, factor, is_multiplier, is_no_answer, measure_in, signs_in
from skyclust.io.cells import each_distinct, is_blank, number_as_text
from skyclust.io.table import LARGEST, Cells

THRESHOLDS = 32
"""Even steps at which a rule may cut. Finer ones move its coverage by under 3%."""
# The default search seldom passes 40 clusters, and noise is one more.
_OUTLINED = 41
# Of the way from the table's median to its quartile: about ten rows in a hundred.
_NOTABLE = 0.4
# In standard deviations: the outer twelfth.
_EXTREME = 1.75
# With more values than a category usually has, one stray word is not one of them.
_MANY_VALUES = 20
_BARE = re.compile(r"[-+]?[\d.,]*(?:e[-+]?\d+)?", re.ASCII)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not at, `high`; as central as those allow."""
    coarsest = -math.ceil(math.log10(high - low))
    rounded = (round(value, digits) for digits in range(coarsest, coarsest + 17) for value in ((low + high) / 2, low))
    return next((value for value in rounded if low <= value < high), low) + 0.0


@dataclass(frozen=True)
class Quantity(Variable):
    """Values with an order, which quartiles describe and thresholds divide."""

    grades: ClassVar[tuple[str, str, str]] = ("low", "medium", "high")
    is_number = True

    def decimals(self, spread: float) -> int:
        """Enough to show a tenth of the spread."""
        return max(0, 1 - int(np.floor(np.log10(spread))))

    def rounded(self, value: float, spread: float) -> float:
        return round(value, self.decimals(spread))

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        return [self._summary(np.sort(values[~np.isnan(values)]), mean, spread) for values in groups]

    def _summary(self, known: Floats, mean: float, spread: float) -> Summary:
        if not len(known):
            return Summary("blank", 0.0)
        places = np.array([0.25, 0.5, 0.75]) * (len(known) - 1)
        low, median, high = np.interp(places, np.arange(len(known)), known).tolist()
        shown = [self.text(self.rounded(value, spread or abs(median) or 1.0)) for value in (median, low, high)]
        text = shown[0] if shown[1] == shown[2] else "{} ({} to {})".format(*shown)
        if low == high and known[0] < known[-1]:
            text = f"{shown[0]} ({percent(float(np.mean(known == median)))} of rows)"
        contrast = (low + 2 * median + high) / 4 - mean
        return Summary(text, contrast / spread if spread else 0.0, float(known.mean()), (low, median, high))

    def trait(self, words: str, summary: Summary, overall: Summary) -> Trait:
        """Grades go by medians and quartiles, since a long tail drags the mean away from most rows."""
        if summary.quartiles is None or overall.quartiles is None:
            return Trait(0.0, "")
        (low, median, high), middle = summary.quartiles, overall.quartiles[1]
        side, strength = int(np.sign(median - middle)), min(abs(summary.contrast), 2.0)
        if low == high:
            return Trait(max(strength, _NOTABLE * abs(side)), f"{words} {self.text(self.rounded(median, 1.0))}")
        quartile = overall.quartiles[1 + side]
        if not side or abs(median - middle) < _NOTABLE * abs(quartile - middle):
            return Trait(0.0, f"{self.grades[1]} {words}")
        is_extreme = side * summary.contrast > _EXTREME and side * ((low if side > 0 else high) - quartile) > 0
        return Trait(max(strength, _NOTABLE), f"{'very ' * is_extreme}{self.grades[1 + side]} {words}", side)

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        known = np.flatnonzero(~np.isnan(values))
        order = known[np.argsort(values[known], kind="stable")]
        ordered, owners = values[order], labels[order]
        # Besides even steps, cut where each of the larger clusters starts and ends.
        firsts, lasts = (np.unique(side, return_index=True)[1][:_OUTLINED] for side in (owners, owners[::-1]))
        places = np.concatenate([np.arange(1, THRESHOLDS) * len(order) // THRESHOLDS, firsts, len(order) - lasts])
        above = np.unique(np.searchsorted(ordered, ordered[places[places < len(order)]]))
        cuts = [_roundest(float(ordered[place - 1]), float(ordered[place])) for place in above[above > 0]]
        return [Condition(self, operator, (cut,)) for cut in cuts for operator in ("<=", ">")]


def _measures(cells: Cells) -> dict[str, Measure]:
    """Those of the distinct cells that are more than bare numbers."""
    wordy = [] if isinstance(cells, np.ndarray) else filterfalse(_BARE.fullmatch, dict.fromkeys(cells))
    return {cell: measure for cell in wordy if (measure := measure_in(cell))}


def _main_unit(counts: Mapping[str, int]) -> str:
    """Of cells with these counts. It is none if most are bare."""
    units = Counter[str]()
    for cell, count in counts.items():
        if measure := measure_in(cell):
            units[measure.unit] += count
    named = sorted((-count, unit) for unit, count in units.items() if unit and not is_multiplier(unit))
    return named[0][1] if named and -sum(count for count, _ in named) >= units[""] else ""


@dataclass(frozen=True)
class Number(Quantity):
    units: tuple[str, ...] | None = ("",)
    """Units and currencies that the search saw, the main unit first. None reads only exact numbers, in any one unit."""
    codes: Codes = Codes()  # noqa: RUF009
    has_two_values: bool = False

    role, holds, precedence = "number", "numbers", 20

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if seen.is_all_numbers:
            return True
        main = _main_unit(seen.spread)

        def is_number(cell: str) -> bool:
            measure = measure_in(cell)
            return measure is not None and not np.isnan(factor(measure.unit, main))

        answers = {cell: count for cell, count in seen.spread.items() if not is_no_answer(cell)}
        numbers = {cell: count for cell, count in answers.items() if is_number(cell)}
        n_ranges = sum(measure.low != measure.high for measure in _measures(list(numbers)).values())
        if len(numbers) < 2 or (n_ranges > _MANY_VALUES and 2 * n_ranges > len(numbers)):
            return len(numbers) == len(answers) < 2 and len(numbers) > 0
        # One word used throughout is a way of writing a blank.
        has_one_word = len(answers) == len(numbers) + 1 > _MANY_VALUES
        return has_one_word or sum(numbers.values()) >= MOSTLY * sum(answers.values())

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        cells = seen.reader.cells(seen.name)
        measures = _measures(cells)
        signs, others = signs_in(" ".join(measures)), {measure.unit for measure in measures.values()}
        if len(signs) > 1 and not seen.insist:
            raise Declined(f"it mixes {quoted(sorted(signs))}")
        column = cls(
            seen.name, tuple(dict.fromkeys([_main_unit(seen.spread) if measures else "", *sorted(others | signs)]))
        )
        values = column._parse(seen.reader, measures)
        is_known = np.abs(values) < LARGEST
        if not len(known := values if is_known.all() else values[is_known]):
            return column, values
        if not seen.insist and not measures and counts_rows(seen, known):
            seen.is_key = True
            raise Declined("it looks like an ID or a row counter")
        codes = find_codes(known)
        real = known if (blanked := codes.blanked(known)) is known else blanked[~np.isnan(blanked)]
        is_flag = not seen.literal and len(set(real[:20].tolist())) <= 2 and len(np.unique(real)) == 2
        return replace(column, codes=codes, has_two_values=is_flag), values if real is known else codes.blanked(values)

    @property
    def is_flag(self) -> bool:  # type: ignore[override]
        return self.has_two_values

    def _parse(self, reader: Reader, measures: dict[str, Measure]) -> Floats:
        if all(measure.low == cell for cell, measure in measures.items()):
            return reader.numbers(self.name)
        cells = reader.texts(self.name)
        parts = {cell: measures.get(cell) or Measure(cell, cell) for cell in dict.fromkeys(cells)}
        numbers, mark = reader.numerals.parse(self.name, [end for part in parts.values() for end in part[:2]])
        pairs = list(zip(parts.items(), numbers.reshape(-1, 2).tolist(), strict=True))
        if self.units is None:
            main = mode(parts[cell].unit for cell in cells if not is_blank(cell))
            meanings = {cell: low if one.is_exact and one.unit == main else np.nan for (cell, one), (low, _) in pairs}
        else:
            meanings = {
                cell: one.value(low, high, mark) * factor(one.unit, self.units[0]) for (cell, one), (low, high) in pairs
            }
        return each_distinct(meanings.__getitem__, cells)

    def read(self, reader: Reader) -> Floats:
        return self.codes.blanked(self._parse(reader, _measures(reader.cells(self.name))))

    def check(self, reader: Reader) -> None:
        own = [unit for unit in self.units or () if unit and not is_multiplier(unit)]
        if own and (self.units and (self.units[0] or signs_in("".join(own)))):
            measures = _measures(reader.cells(self.name))
            found = signs_in(" ".join(measures)) | {measure.unit for measure in measures.values()}
            if other := sorted(unit for unit in found if unit and unit not in own and not is_multiplier(unit)):
                raise InputError(
                    f"Column {self.name!r} is in {quoted(other, 3)}, but the clusters were found in {own[0]!r}. "
                    "Convert it, or explore this table afresh."
                )

    def has_meaning(self, cell: str) -> bool:
        measure = measure_in(cell)
        return is_no_answer(cell) or (
            measure is not None and measure.is_exact and measure.unit in (self.units or ("",))
        )

    def text(self, value: float) -> str:
        return number_as_text(value + 0.0)

    def plain(self, value: float) -> float:
        return value

    def rounded(self, value: float, spread: float) -> float:
        """To three significant digits at least, however wide the column's spread."""
        return round(value, max(self.decimals(spread), self.decimals(abs(value) / 10) if value else 0))

    def spellings(self, reader: Reader) -> frozenset[float]:
        """The codes for no answer that occur. All possible ones would bury each test."""
        values = self._parse(reader, _measures(reader.cells(self.name)))
        return frozenset(values[np.isnan(self.codes.blanked(values)) & ~np.isnan(values)].tolist())

    def sql(self, condition: Condition) -> str:
        possible = CODES if self.written is None else np.array(sorted(self.written))
        passing = possible[condition.holds(possible)]
        if not len(codes := passing[np.isnan(self.codes.blanked(passing))]):
            return super().sql(condition)
        return f"({super().sql(condition)} AND {sql_name(self.name)} NOT IN ({', '.join(map(sql_value, codes))}))"

    def settings(self) -> dict[str, Any]:
        limits = [None if np.isinf(limit) else limit for limit in self.codes]
        return {"units": self.units, "codes_below": limits[0], "codes_above": limits[1], "is_flag": self.has_two_values}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        codes = Codes(settings["codes_below"] or -np.inf, settings["codes_above"] or np.inf)
        return cls(name, settings["units"] and tuple(settings["units"]), codes, settings["is_flag"])
