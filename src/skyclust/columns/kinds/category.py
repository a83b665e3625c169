"""Categories, and what they share with every other choice among levels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.columns.kind import Condition, Declined, Inspection, Reader, Summary, Variable, sql_is_among
from skyclust.io.cells import each_distinct, level_key

# Each level is a dimension, and rarer ones add cost without forming a cluster.
_MOST_LEVELS = 20
# A level names a cluster only if it is true of most members.
_TYPICAL = 0.7
_CODE = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]{1,2})?")


@dataclass(frozen=True)
class Choice(Variable):
    """Values that are codes of levels, which shares describe and sets of levels divide."""

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        known = [values[~np.isnan(values)].astype(int) for values in groups]
        by_group, summaries = [ratio(np.bincount(own, minlength=self.n_levels or 2), len(own)) for own in known], []
        for shares in by_group:
            top = int(shares.argmax())
            by_level = {self.text(code): share for code, share in enumerate(shares.tolist()) if share}
            text = f"{shares[top]:.0%} {self.text(top)}" if by_level else "blank"
            summaries.append(Summary(text, float(shares[top] - by_group[0][top]), shares=by_level))
        return summaries

    def trait(self, words: str, summary: Summary) -> tuple[float, str]:
        level, share = max((summary.shares or {"blank": 0.0}).items(), key=lambda pair: pair[1])
        return 2 * summary.contrast * (share >= _TYPICAL), f"{words} {level}"

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        codes = [float(code) for code in range(self.n_levels or 2)]
        sets: list[tuple[float, ...]] = [(code,) for code in codes]
        sets += [tuple(other for other in codes if other != code) for code in codes if 3 <= len(codes) <= 4]
        return [Condition(self, "in", levels) for levels in sets]


def _as_code(key: str) -> float:
    return float(key.replace(",", ".")) if _CODE.fullmatch(key) else np.nan


@dataclass(frozen=True)
class Category(Choice):
    levels: tuple[str, ...] = ()
    """Each in its commonest spelling. A cell's value is the position of its level."""
    pools_rare: bool = False
    """Whether all other levels share one more value."""

    role, holds, precedence = "category", "categories", 100

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return True

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        cells, counts, spellings = seen.reader.texts(seen.name), Counter[str](), dict[str, str]()
        for cell, count in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
            key = level_key(cell)
            counts[key] += count
            spellings.setdefault(key, " ".join(cell.split()))
        del counts[""]
        if len(counts) < 2:
            raise Declined("it is constant" if counts else "it is empty")
        ranked = sorted(counts, key=lambda level: (-counts[level], level))
        common = [level for level in ranked[:_MOST_LEVELS] if counts[level] > 1]
        covered = sum(counts[level] for level in common)
        if not common or (not seen.insist and 2 * covered < counts.total() and len(counts) > counts.total() / 10):
            raise Declined("nearly every cell is different, as in an ID or free text")
        if not seen.insist and 4 * counts.total() < len(cells) and len(counts) > 5:
            raise Declined("it is mostly blank, with assorted remarks")
        if (rare := len(counts) - len(common)) > 1:
            seen.notes.append(f"Column {seen.name!r} has {rare:,} rare categories, which count as one.")
        column = cls(seen.name, tuple(spellings[key] for key in sorted(common if rare > 1 else counts)), rare > 1)
        return column, column.read(seen.reader)

    def read(self, reader: Reader) -> Floats:
        known = {level_key(level): float(code) for code, level in enumerate(self.levels)} | {"": np.nan}
        unseen = len(self.levels) if self.pools_rare else np.nan
        # Spreadsheets and data frames turn the codes 07 and 7.0 into 7.
        by_number = {number: code for key, code in known.items() if not np.isnan(number := _as_code(key))}

        def code_of(cell: str) -> float:
            key = level_key(cell)
            return known[key] if key in known else by_number.get(_as_code(key), unseen)

        return each_distinct(code_of, reader.texts(self.name))

    @property
    def n_levels(self) -> int:
        return len(self.levels) + self.pools_rare

    def features(self, values: Floats) -> Floats:
        return values == np.arange(self.n_levels)

    def text(self, value: float) -> str:
        return self.levels[int(value)] if value < len(self.levels) else "(rare categories)"

    def sql(self, condition: Condition) -> str:
        if len(self.levels) not in condition.codes:
            return sql_is_among(self.name, list(map(self.text, condition.codes)))
        others = [level for code, level in enumerate(self.levels) if code not in condition.codes]
        return sql_is_among(self.name, [*others, ""], "NOT IN")

    def settings(self) -> dict[str, Any]:
        return {"levels": self.levels, "pools_rare": self.pools_rare}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, tuple(settings["levels"]), settings["pools_rare"])
