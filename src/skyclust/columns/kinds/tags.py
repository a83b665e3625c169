"""Several options in one cell. Each option is a yes or no of its own."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.columns.kind import (
    Column,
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
from skyclust.columns.kinds.boolean import Flag
from skyclust.io.cells import each_distinct, level_key

_SEPARATORS = ";|\n,"
# Forms offer no more, and each is a dimension.
_MOST_OPTIONS = 50


def _options_in(cell: str, separator: str) -> dict[str, str]:
    """Their spellings, by their keys. Python and JSON put brackets and quotes around a list."""
    parts = cell.split(separator)
    if cell.startswith("[") and cell.endswith("]"):
        parts = [part.strip().strip("'\"") for part in cell[1:-1].split(separator)]
    return {key: " ".join(part.split()) for part in parts if (key := level_key(part))}


def _trade_places(lists: list[dict[str, str]]) -> bool:
    """Whether most options that come last in one list come earlier in another, as after "tick any three"."""
    last = {key for options in lists for key in list(options)[-1:]}
    return 2 * len(last & {key for options in lists for key in list(options)[:-1]}) > len(last)


def _separator(cells: Iterable[str]) -> str:
    return max(_SEPARATORS, key=lambda mark: sum(mark in cell for cell in cells) * (1.0 if mark == "," else 3.0))


@dataclass(frozen=True)
class Option(Flag):
    source: str = ""
    option: str = ""
    separator: str = ";"

    blank_is_no = True

    def trait(self, words: str, summary: Summary, overall: Summary) -> Trait:
        trait = super().trait("", summary, overall)
        return Trait(
            trait.strength, trait.text and f"{'with' if trait.text.endswith('yes') else 'without'} {self.option}"
        )

    def words(self, condition: Condition) -> str:
        return f"{self.source} {'has' if condition.codes[0] else 'lacks'} {self.option}"

    def sql(self, condition: Condition) -> str:
        mark, cell = sql_value(self.separator), f"LOWER(COALESCE(CAST({sql_name(self.source)} AS TEXT), ''))"
        for noise in " []'\"":
            cell = f"REPLACE({cell}, {sql_value(noise)}, '')"
        bare = re.sub(r"([!%_])", r"!\1", re.sub(r"[ \[\]'\"]", "", self.option))
        pattern = f"LOWER({sql_value(f'%{self.separator}{bare}{self.separator}%')})"
        return f"({mark} || {cell} || {mark}) {'' if condition.codes[0] else 'NOT '}LIKE {pattern} ESCAPE '!'"


@dataclass(frozen=True)
class Tags(Column):
    options: tuple[str, ...] = ()
    separator: str = ";"

    kind, role, holds, precedence, is_flag, is_open = "tags", "tags", "lists of options", 18, True, True

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        separator = "" if seen.is_all_numbers else _separator(seen.spread)
        if not separator or seen.share(lambda cell: separator in cell) < 0.05:
            return False
        lists = [_options_in(cell, separator) for cell in seen.spread]
        uses = sorted(Counter(key for options in lists for key in options).values(), reverse=True)
        # Options recombine in lists of any length. The parts of "Paris, France", or of a sentence, do not.
        shared = sum(count for count in uses[:_MOST_OPTIONS] if count > 1)
        is_varied = len(set(map(len, lists))) > 1 or _trade_places(lists)
        return is_varied and len(lists) > min(len(uses), _MOST_OPTIONS) and shared > 0.7 * sum(uses)

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        cells, counts, spellings = Counter(seen.reader.texts(seen.name)), Counter[str](), dict[str, str]()
        separator = _separator(seen.spread)
        for cell, count in sorted(cells.items(), key=lambda item: (-item[1], item[0])):
            for key, spelling in _options_in(cell, separator).items():
                counts[key] += count
                spellings.setdefault(key, spelling)
        # What one person typed under "other" is no option.
        common = [key for key in sorted(counts, key=lambda key: (-counts[key], key)) if 1 < counts[key] < cells.total()]
        if not common:
            raise Declined("no option in it is chosen by some rows and not by others")
        column = cls(seen.name, tuple(spellings[key] for key in sorted(common[:_MOST_OPTIONS])), separator)
        return column, column.read(seen.reader)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(Option(f"{self.name}: {option}", self.name, option, self.separator) for option in self.options)

    def _keys_in(self, cell: str) -> Iterable[str]:
        return _options_in(cell, self.separator if self.separator in cell else _separator([cell.replace(",", "")]))

    def read(self, reader: Reader) -> Floats:
        cells, keys = reader.texts(self.name), list(map(level_key, self.options))
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        ticked = np.array([[key in own for key in keys] for own in map(self._keys_in, places)], float)
        return ticked.reshape(-1, len(keys))[[places[cell] for cell in cells]]

    def unread(self, reader: Reader, values: Floats) -> Bools:
        keys = set(map(level_key, self.options))
        return each_distinct(lambda cell: not keys.issuperset(self._keys_in(cell)), reader.texts(self.name)) > 0

    def settings(self) -> dict[str, Any]:
        return {"options": self.options, "separator": self.separator}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, tuple(settings["options"]), settings["separator"])
