"""Typed values, such as dates, lists and yes or no, as the text that a CSV file would hold."""

import datetime as dt
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np


def clock(length: dt.timedelta) -> str:
    """As HH:MM:SS, where the hours may pass 23."""
    minutes, microseconds = divmod(abs(length) // dt.timedelta(microseconds=1), 60_000_000)
    seconds = f"{microseconds / 1e6:09.6f}".rstrip("0").removesuffix(".")
    return f"{'-' * (length.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds}"


def text_of(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bool | np.bool_):
        return "true" if cell else "false"
    if isinstance(cell, dt.timedelta):
        return clock(cell)
    if isinstance(cell, list | tuple | np.ndarray) and all(isinstance(item, str) for item in cell):
        return ";".join(cell)
    return "" if cell is None else str(cell)


def texts_of(cells: Iterable[object]) -> list[str]:
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        seconds = cells.astype("datetime64[s]")
        has_empty_fractions = cells.dtype > seconds.dtype and np.array_equal(seconds, cells, equal_nan=True)
        distinct, places = np.unique(seconds if has_empty_fractions else cells, return_inverse=True)
        texts = ["" if text == "NaT" else text.replace("T", " ") for text in np.datetime_as_string(distinct).tolist()]
        return np.array(texts, object)[places].tolist()
    return list(map(text_of, cells))


class Moments(Sequence[str]):
    """Typed dates, which become text only if it is asked for. A log is rolled up without."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values

    @cached_property
    def _texts(self) -> list[str]:
        return texts_of(self.values)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Any) -> Any:
        return self._texts[rows] if isinstance(rows, int | np.integer) else Moments(self.values[rows])

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)


def level_texts(levels: Iterable[object]) -> list[str]:
    """A code is the same level whether it is stored as 7 or as 7.0."""
    return [text_of(level).removesuffix(".0") if isinstance(level, float) else text_of(level) for level in levels]


def in_seconds(lengths: np.ndarray) -> np.ndarray:
    return lengths / np.timedelta64(1, "s")


def loses_digits(whole_numbers: np.ndarray) -> bool:
    """Whether two long keys could have become one float."""
    return bool((np.abs(whole_numbers) >= 2**53).any())
