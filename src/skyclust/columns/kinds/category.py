"""Categories, and what they share with every other choice among levels."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.base.phrases import percent
from skyclust.columns.identifiers import is_named_as_key
from skyclust.columns.kind import Condition, Declined, Inspection, Reader, Summary, Trait, Variable, sql_is_among
from skyclust.io.cells import each_distinct, level_key

# Each level is a dimension, and rarer ones add cost without forming a cluster.
MOST_LEVELS = 20
RARE = "(rare categories)"
"""Stands for all other levels. It tells a reader nothing, so names and rules do without it."""
# A level names a cluster only if it is true of most members.
_TYPICAL = 0.7
_REGIONS = frozenset({"emea", "apac", "latam", "europe", "asia", "africa", "oceania", "anz", "mea"})
_CODE = re.compile(r"-?[0-9]{1,15}(?:[.,][0-9]{1,2})?")


def level_summaries(variable: Variable, n_codes: int, groups: Sequence[Floats]) -> list[Summary]:
    known = [values[~np.isnan(values)].astype(int) for values in groups]
    by_group, summaries = [ratio(np.bincount(own, minlength=n_codes), len(own)) for own in known], []
    for shares in by_group:
        top = int(shares.argmax())
        by_level = {variable.text(code): share for code, share in enumerate(shares.tolist()) if share}
        text = f"{percent(shares[top])} {variable.text(top)}" if by_level else "blank"
        summaries.append(Summary(text, float(shares[top] - by_group[0][top]), shares=by_level))
    return summaries


@dataclass(frozen=True)
class Choice(Variable):
    """Values that are codes of levels, which shares describe and sets of levels divide."""

    @property
    def n_codes(self) -> int:
        return self.n_levels or 2

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        return level_summaries(self, self.n_codes, groups)

    def trait(self, words: str, summary: Summary, overall: Summary) -> Trait:
        level, share = max((summary.shares or {"": 0.0}).items(), key=lambda pair: pair[1])
        return Trait(max(2 * summary.contrast, 0.0), f"{words} {level}") if share >= _TYPICAL else Trait(0.0, "")

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        codes = [float(code) for code in range(self.n_codes)]
        sets: list[tuple[float, ...]] = [(code,) for code in codes]
        sets += [tuple(other for other in codes if other != code) for code in codes if 3 <= len(codes) <= 4]
        return [Condition(self, "in", levels) for levels in sets]


def _as_code(key: str) -> float:
    return float(key.replace(",", ".")) if _CODE.fullmatch(key) else np.nan


def _fingerprint(key: str) -> int:
    """Short, so that it tells a new level from a known one and yet gives no text away."""
    return zlib.crc32(key.encode(errors="replace")) % 2**20


def count_of_region_na(seen: Inspection) -> int:
    """Among codes of regions or countries, NA is North America or Namibia."""
    others = [spelling for spelling, _ in seen.levels.values()]
    are_codes = all(re.fullmatch("[A-Z]{2,5}", other) for other in others) and any(len(other) == 2 for other in others)
    is_answer = {"no", "yes"} <= seen.levels.keys() and len(others) < 4
    is_region = (are_codes and not is_answer) or not _REGIONS.isdisjoint(seen.levels)
    return sum(cell.strip() == "NA" for cell in seen.reader.texts(seen.name)) if is_region else 0


@dataclass(frozen=True)
class Category(Choice):
    levels: tuple[str, ...] = ()
    """Each in its commonest spelling. A cell's value is the position of its level."""
    pools_rare: bool = False
    """Whether all other levels share one more value."""
    rare: frozenset[int] | None = None
    """Fingerprints of those other levels, if they are known."""

    role, holds, precedence, is_open = "category", "categories", 100, True

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return True

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        n_na, n_rows = count_of_region_na(seen), seen.reader.table.n_rows
        levels = seen.levels | ({"na": ("NA", n_na)} if n_na else {})
        counts = Counter({key: count for key, (_, count) in levels.items()})
        if len(counts) < 2:
            raise Declined("it is constant" if counts else "it is empty")
        ranked = sorted(counts, key=lambda level: (-counts[level], level))
        common = [level for level in ranked[:MOST_LEVELS] if counts[level] > 1]
        covered = sum(counts[level] for level in common)
        if not common or (not seen.insist and 2 * covered < counts.total() and len(counts) > counts.total() / 10):
            seen.is_key = True
            raise Declined("nearly every cell is different, as in an ID or free text")
        if not seen.insist and len(counts) > MOST_LEVELS and is_named_as_key(seen.name):
            raise Declined("it is a key with many values")
        if not seen.insist and 4 * counts.total() < n_rows and (len(counts) > 5 or len(common) < len(counts) / 2):
            raise Declined("it is mostly blank, with assorted remarks")
        # A level that stands alone in many words is somebody's remark, which no saved result may hold.
        rare = ranked[len(common) :]
        is_pooled = len(rare) > 1 or any(key.count(" ") > 3 for key in rare)
        if is_pooled:
            seen.notes.append(f"Column {seen.name!r} has {len(rare):,} rare categories, which count as one.")
        spellings = tuple(levels[key][0] for key in sorted(common if is_pooled else counts))
        column = cls(seen.name, spellings, is_pooled, frozenset(map(_fingerprint, rare)) if is_pooled else None)
        return column, column.read(seen.reader)

    def read(self, reader: Reader) -> Floats:
        known = {level_key(level): float(code) for code, level in enumerate(self.levels)} | {"": np.nan}
        unseen = len(self.levels) if self.pools_rare else np.nan
        # Spreadsheets and data frames turn the codes 07 and 7.0 into 7.
        by_number = {number: code for key, code in known.items() if not np.isnan(number := _as_code(key))}

        def code_of(cell: str) -> float:
            key = level_key(cell)
            if not key and cell.strip() in self.levels:
                return self.levels.index(cell.strip())
            return known[key] if key in known else by_number.get(_as_code(key), unseen)

        return each_distinct(code_of, reader.texts(self.name))

    def unread(self, reader: Reader, values: Floats) -> Bools:
        is_unread = super().unread(reader, values)
        if (rare := self.rare) is not None:
            rows = np.flatnonzero(values == len(self.levels))
            is_unread[rows] = [_fingerprint(level_key(cell)) not in rare for cell in reader.texts_at(self.name, rows)]
        return is_unread

    @property
    def n_levels(self) -> int:
        return len(self.levels) + self.pools_rare

    def features(self, values: Floats) -> Floats:
        return values == np.arange(self.n_levels)

    def text(self, value: float) -> str:
        return self.levels[int(value)] if value < len(self.levels) else RARE

    def sql(self, condition: Condition) -> str:
        if len(self.levels) not in condition.codes:
            return sql_is_among(self.name, list(map(self.text, condition.codes)))
        others = [level for code, level in enumerate(self.levels) if code not in condition.codes]
        return sql_is_among(self.name, [*others, ""], "NOT IN")

    def settings(self) -> dict[str, Any]:
        return {"levels": self.levels, "pools_rare": self.pools_rare, "rare": self.rare and sorted(self.rare)}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(
            name, tuple(settings["levels"]), settings["pools_rare"], settings["rare"] and frozenset(settings["rare"])
        )
