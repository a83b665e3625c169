"""Columns with two values: yes or no, 1 or 0, two words, or a box that is ticked or blank. All weigh the same."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.phrases import percent
from skyclust.columns.codes import Codes
from skyclust.columns.kind import Column, Condition, Declined, Inspection, Reader, Summary, sql_is_among, sql_name
from skyclust.columns.kinds.category import Category, Choice, count_of_region_na
from skyclust.columns.measures import is_no_answer
from skyclust.io.cells import each_distinct, is_blank, level_key, number_as_text, parse_number

_TRUTH = dict.fromkeys(["true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui"], 1.0)
_TRUTH |= dict.fromkeys(["false", "no", "n", "f", "0", "falsch", "nein", "faux", "non"], 0.0)
_BESIDE_A_FLAG = Codes(-1.0, 8.0)


@dataclass(frozen=True)
class Flag(Choice):
    is_flag = True

    def text(self, value: float) -> str:
        return "yes" if value else "no"

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        """Always the share of yes, so that clusters compare at a glance."""
        return [
            replace(one, text=f"{percent(one.shares.get('yes', 0.0))} yes") if one.shares else one
            for one in super().summaries(groups, mean, spread)
        ]


@dataclass(frozen=True)
class Boolean(Flag):
    in_digits: bool = False
    """Whether it was written as 1 and 0."""

    kind, role, holds, precedence, is_number = "boolean", "boolean", "yes or no", 10, True

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if not seen.is_all_numbers:
            return all(level_key(cell) in _TRUTH for cell in seen.spread)
        return not seen.literal and seen.few_numbers == {0.0, 1.0}

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        column = cls(seen.name, seen.few_numbers == {0.0, 1.0})
        return column, column.read(seen.reader)

    def read(self, reader: Reader) -> Floats:
        def meaning(cell: str) -> float:
            return _TRUTH.get(level_key(cell), parse_number(cell, ".") if self.in_digits else np.nan)

        cells = reader.cells(self.name)
        if self.in_digits and isinstance(cells, np.ndarray):
            values = cells
        else:
            values = each_distinct(meaning, reader.texts(self.name))
        # A count that was never above 1 in the search can be so later.
        return np.clip(_BESIDE_A_FLAG.blanked(values), 0, 1).round()

    def plain(self, value: float) -> float | str:
        return value if self.in_digits else self.text(value)

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        def as_number(summary: Summary, known: Floats) -> Summary:
            quartiles = tuple(np.quantile(known, [0.25, 0.5, 0.75]).tolist())
            return replace(summary, mean=float(known.mean()), quartiles=quartiles)

        pairs = zip(super().summaries(groups, mean, spread), groups, strict=True)
        return [as_number(one, own[~np.isnan(own)]) if self.in_digits and one.shares else one for one, own in pairs]

    def sql(self, condition: Condition) -> str:
        words = [word for word, code in _TRUTH.items() if code in condition.codes]
        return sql_is_among(
            self.name, [word for word in words if not self.in_digits or word in ("true", "false", "0", "1")]
        )

    def settings(self) -> dict[str, Any]:
        return {"in_digits": self.in_digits}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, settings["in_digits"])


@dataclass(frozen=True)
class Pair(Category):
    """Two words."""

    kind, role, holds, precedence, is_flag = "pair", "boolean", "one of two words", 25, True
    features = Column.features

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return len(seen.spread) < 10 and len(seen.levels) == 2 and not count_of_region_na(seen)

    @property
    def n_levels(self) -> int:
        return 0


@dataclass(frozen=True)
class Tick(Flag):
    """A box in a form, which holds its option or nothing."""

    option: str = ""

    kind, role, holds, precedence, blank_is_no = "tick", "boolean", "ticked or blank", 5, True

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if seen.is_all_numbers:
            # Forms number their options from 1.
            if seen.literal or len(seen.few_numbers) != 1 or min(seen.few_numbers) not in range(1, 31):
                return False
        elif (
            len(seen.spread) > 5
            or len(seen.levels) != 1
            or count_of_region_na(seen)
            or len(max(seen.spread, key=len)) > 100
        ):
            return False
        cells = seen.reader.texts(seen.name)
        n_blank = int(each_distinct(is_blank, cells).sum())
        # A remark made once is no option, and a constant with a gap or two is no box.
        return min(n_blank, len(cells) - n_blank) >= max(3, len(cells) // 100)

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        options = [*map(number_as_text, seen.few_numbers), *(spelling for spelling, _ in seen.levels.values())]
        if not options:
            raise Declined("it is empty")
        column = cls(seen.name, options[0])
        return column, column.read(seen.reader)

    def read(self, reader: Reader) -> Floats:
        option = level_key(self.option)

        def meaning(cell: str) -> float:
            if level_key(cell).removesuffix(".0") == option:
                return 1.0
            return 0.0 if is_no_answer(cell) else _TRUTH.get(level_key(cell), np.nan)

        return each_distinct(meaning, reader.texts(self.name))

    def sql(self, condition: Condition) -> str:
        ticked = sql_is_among(self.name, [self.option])
        return ticked if condition.codes[0] else f"({sql_name(self.name)} IS NULL OR NOT {ticked})"

    def settings(self) -> dict[str, Any]:
        return {"option": self.option}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, settings["option"])
