"""Columns of 0 and 1 that together spell out one category, as one-hot encoders write them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.columns.kind import Column, Condition, Fitted, Reader, Variable
from skyclust.columns.kinds.boolean import Boolean
from skyclust.columns.kinds.category import Category

_BREAK = re.compile(r"[_=:. ]")
_NONE = "(none of these)"
# Without names to go by, all pairs of columns are compared.
_MOST_UNNAMED = 200


def _spell_a_category(flags: Bools, must_be_full: bool) -> bool:
    """No row has two. If some have none, as when the first level was dropped, chance must not explain that."""
    per_row, shares = flags.sum(axis=1), flags.mean(axis=0)
    overlaps_by_chance = len(flags) * (shares.sum() ** 2 - shares @ shares) / 2
    return (
        flags.shape[1] > 1
        and per_row.max() == 1
        and (per_row.min() == 1 or not must_be_full)
        and overlaps_by_chance >= 5
    )


def _starts(name: str) -> list[str]:
    return [name[: found.end()] for found in _BREAK.finditer(name)]


def _groups(flags: dict[str, Bools]) -> Iterator[list[str]]:
    """First those with a common start to their names, then any that cover every row."""
    by_start, left = defaultdict(list), set(flags)
    for name in sorted(flags):
        for start in _starts(name):
            by_start[start].append(name)
    for start in sorted(by_start, key=len):
        names = by_start[start]
        if left.issuperset(names) and _spell_a_category(np.column_stack([flags[name] for name in names]), False):
            left -= set(names)
            yield names
    commonest_first = sorted(left, key=lambda name: (-flags[name].sum(), name)) if len(left) <= _MOST_UNNAMED else []
    for first in commonest_first:
        names, covered = [first], flags[first].copy()
        for name in commonest_first if first in left else ():
            if name in left and not (covered & flags[name]).any():
                names.append(name)
                covered |= flags[name]
        if covered.all() and _spell_a_category(np.column_stack([flags[name] for name in names]), True):
            left -= set(names)
            yield sorted(names)


@dataclass(frozen=True)
class Spelt(Category):
    flags: tuple[str, ...] = ()

    def sql(self, condition: Condition) -> str:
        def test(flag: str, code: float) -> str:
            return Condition(Boolean(flag), "in", (code,)).sql

        none = " AND ".join(test(flag, 0.0) for flag in self.flags)
        tests = [test(self.flags[int(code)], 1.0) if code < len(self.flags) else none for code in condition.codes]
        return f"({' OR '.join(tests)})"


@dataclass(frozen=True)
class Indicators(Column):
    """It goes by the name of its first column."""

    flags: tuple[str, ...] = ()
    title: str = ""
    levels: tuple[str, ...] = ()

    kind, role, holds = "indicators", "category", "the levels of one category"
    is_open = True

    @classmethod
    def combine(cls, fitted: list[Fitted], fixed: set[str]) -> list[Fitted]:
        values = {one.name: own for one, own in fitted if type(one) is Boolean and one.name not in fixed}
        taken, combined = {column.name for column, _ in fitted}, list[Fitted]()
        for flags in _groups({name: own == 1 for name, own in values.items()}):
            start = max(
                (start for start in _starts(flags[0]) if all(flag.startswith(start) for flag in flags)), default=""
            )
            title = start.rstrip("_=:. ") or " / ".join(flags[:3])
            levels = [flag.removeprefix(start) for flag in flags]
            read = np.column_stack([values[flag] for flag in flags])
            levels += [_NONE] * bool((read.sum(axis=1) == 0).any())
            column = cls(flags[0], tuple(flags), f"{start}*" if title in taken else title, tuple(levels))
            combined.append((column, column._codes(read)))
            taken.add(column.title)
        used = {name for column, _ in combined for name in column.roles}
        return [one for one in fitted if one[0].name not in used] + combined

    @property
    def roles(self) -> dict[str, str]:
        return dict.fromkeys(self.flags, self.role)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return (Spelt(self.title, self.levels, flags=self.flags),)

    def _codes(self, flags: Floats) -> Floats:
        none = np.where((flags.sum(axis=1) == 0) & (len(self.levels) > len(self.flags)), len(self.flags), np.nan)
        return np.where((flags == 1).sum(axis=1) == 1, (flags == 1).argmax(axis=1), none)

    def read(self, reader: Reader) -> Floats:
        return self._codes(np.column_stack([Boolean(flag, True).read(reader) for flag in self.flags]))

    def features(self, values: Floats) -> Floats:
        return self.variables[0].features(values)

    def settings(self) -> dict[str, Any]:
        return {"flags": self.flags, "title": self.title, "levels": self.levels}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, tuple(settings["flags"]), settings["title"], tuple(settings["levels"]))
