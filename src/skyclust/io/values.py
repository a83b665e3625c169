"""Typed values, such as dates, lists and yes or no, as the text that a CSV file would hold."""

import datetime as dt
from collections.abc import Iterable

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
        texts = np.datetime_as_string(seconds if has_empty_fractions else cells).tolist()
        return ["" if text == "NaT" else text.replace("T", " ") for text in texts]
    return list(map(text_of, cells))


def level_texts(levels: Iterable[object]) -> list[str]:
    """A code is the same level whether it is stored as 7 or as 7.0."""
    return [text_of(level).removesuffix(".0") if isinstance(level, float) else text_of(level) for level in levels]


def in_seconds(lengths: np.ndarray) -> np.ndarray:
    return lengths / np.timedelta64(1, "s")


def loses_digits(whole_numbers: np.ndarray) -> bool:
    """Whether two long keys could have become one float."""
    return bool((np.abs(whole_numbers) >= 2**53).any())
