"""Hints as they are typed, where a row goes by the number that reports show: its line in the file."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skyclust.base.errors import InputError
from skyclust.io.table import Source


def take_hints(given: dict[str, Any], source: Source, is_log: bool) -> None:
    """Replace the typed hints in `given` with the arguments of `explore` and `refine`."""
    named, pairs = given.pop("named_rows"), {option: given[option] for option in ("together", "apart")}
    given |= dict.fromkeys(pairs)
    if named and given["examples"]:
        raise InputError("Give --examples or --example, not both.")
    if not named and not any(pairs.values()):
        return
    position = _finder(source, is_log)
    if wrong := [text for text in named if "=" not in text]:
        raise InputError(f"--example takes a row and its name, as in 5=Loyal, not {wrong[0]!r}.")
    for row, _, name in (text.partition("=") for text in named):
        given["examples"] = given["examples"] or {}
        if given["examples"].setdefault(position(row), name) != name:
            raise InputError(f"Row {row} has two names. Give it one.")
    for option, texts in pairs.items():
        if wrong := [text for text in texts if text.count(",") != 1]:
            raise InputError(f"--{option} takes two rows, as in 5,8, not {wrong[0]!r}.")
        given[option] = [tuple(map(position, text.split(","))) for text in texts] or None


def _finder(source: Source, is_log: bool) -> Callable[[str], int]:
    """A log is rolled up first, and its rows then count from 1."""
    places = np.arange(sum(batch.n_rows for batch in source.read(False)))
    numbers = places + 1 if is_log else source.row_numbers(places)

    def position(text: str) -> int:
        if not text.strip().isdecimal() or not len(found := np.flatnonzero(numbers == int(text))):
            span = f" They run from {numbers[0]} to {numbers[-1]}, as in the report." if len(numbers) else ""
            raise InputError(f"There is no row {text!r}.{span}")
        return int(found[0])

    return position
