"""The parser of delimited text. A quote counts only where it opens and closes a cell, and never swallows rows."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.kernels import kernel
from skyclust.io.grid import CR, LF, MINUS, NINE, POINT, QUOTE, SPACE, TAB, ZERO, Bytes, Grid
from skyclust.io.table import MAX_LINE_CHARACTERS

_BACKSLASH = ord("\\")
# Ways to read a row. The first is RFC 4180; the others are tried where it does not give the table's width.
_STANDARD, _ONE_LINE, _INNER_QUOTES, _NO_QUOTES, _TAB_RUNS = range(5)
_UNCLOSED, _CUT_OFF = -1, -2


class Dialect(NamedTuple):
    delimiter: int
    """One byte."""
    gap: int = 0
    """If not 0, cells are parted by runs of blanks that hold a tab or at least this many spaces."""
    width: int = 0
    """The usual number of cells in a row, if known."""


@kernel
def _ends_cell(data: Bytes, at: int, delimiter: int, gap: int) -> bool:
    start = at
    while data[at] == SPACE and (gap or delimiter != SPACE):
        at += 1
    if gap and (data[at] == TAB or at - start >= gap):
        return True
    return data[at] == LF or data[at] == CR or (not gap and data[at] == delimiter)


@kernel
def _closing_quote(data: Bytes, opening: int, delimiter: int, gap: int, reading: int, is_last: bool) -> int:
    at = opening + 1
    while at < data.size:
        if data[at] == QUOTE:
            if reading == _INNER_QUOTES:
                if data[at - 1] != _BACKSLASH and _ends_cell(data, at + 1, delimiter, gap):
                    return at
            elif data[at + 1] == QUOTE:
                at += 1
            else:
                return at if _ends_cell(data, at + 1, delimiter, gap) else _UNCLOSED
        elif (data[at] == LF or data[at] == CR) and (reading != _STANDARD or at - opening > MAX_LINE_CHARACTERS):
            return _UNCLOSED
        at += 1
    return _UNCLOSED if is_last else _CUT_OFF


@kernel
def _read_row(
    data: Bytes, at: int, delimiter: int, gap: int, reading: int, is_last: bool, text: Bytes, starts: Ints, first: int
) -> tuple[int, int, int]:
    """Write a row's cells from number `first` on. Returns the next row's place, the cells, and the lines."""
    cell, out, lines = first, np.int64(starts[first]), 1
    stop = SPACE if gap else delimiter
    while True:
        while gap and (data[at] == SPACE or data[at] == TAB):
            at += 1
        if gap and cell > first and (data[at] == LF or data[at] == CR):
            break
        opening, closing = at, _UNCLOSED
        while data[np.uint64(opening)] == SPACE and stop != SPACE:
            opening += 1
        if data[np.uint64(opening)] == QUOTE and reading != _NO_QUOTES:
            closing = _closing_quote(data, opening, delimiter, gap, reading, is_last)
            if closing == _CUT_OFF:
                return _CUT_OFF, 0, 0
            # Each later quote of the line would search to its end again.
            if closing == _UNCLOSED and reading == _INNER_QUOTES:
                reading = _NO_QUOTES
        if closing >= 0:
            at = opening + 1
            while at < closing:
                is_escape = data[at] == QUOTE or (data[at] == _BACKSLASH and reading == _INNER_QUOTES)
                if is_escape and data[at + 1] == QUOTE and at + 1 < closing:
                    at += 1
                lines += data[at] == LF or (data[at] == CR and data[at + 1] != LF)
                text[out] = data[at]
                at, out = at + 1, out + 1
            at += 1
            while data[at] == SPACE and stop != SPACE:
                at += 1
        else:
            while True:
                byte = data[np.uint64(at)]
                if byte == stop or byte <= CR:
                    if byte == LF or byte == CR or (not gap and byte == stop):  # noqa: SIM109
                        break
                    if gap and _ends_cell(data, at, delimiter, gap):
                        break
                text[np.uint64(out)] = byte
                at, out = at + 1, out + 1
        text[np.uint64(out)] = 0
        cell, out = cell + 1, out + 1
        starts[np.uint64(cell)] = out
        if data[np.uint64(at)] == LF or data[np.uint64(at)] == CR:
            break
        if not gap:
            at += 1
            while reading == _TAB_RUNS and data[at] == TAB:
                at += 1
    is_pair = data[at] == CR and at + 1 < data.size and data[at + 1] == LF
    return at + 1 + is_pair, cell - first, lines


@kernel
def _is_number(text: Bytes, starts: Ints, cell: int) -> bool:
    for at in range(starts[cell], starts[cell + 1] - 1):
        if not (ZERO <= text[at] <= NINE or text[at] == POINT or text[at] == MINUS):
            return False
    return starts[cell + 1] - starts[cell] > 1


@kernel
def _spans_rows(
    data: Bytes, at: int, end: int, delimiter: int, gap: int, width: int, text: Bytes, starts: Ints, first: int
) -> bool:
    """Whether the lines of a quoted span are rows of the table, but for the odd ragged one."""
    fitting = others = numbered = 0
    starts_with_number = False
    while at < end:
        for reading in (_ONE_LINE, _NO_QUOTES):
            following, count, _ = _read_row(data, at, delimiter, gap, reading, at >= 0, text, starts, first)
            if count == width:
                break
        at = following
        starts_with_number |= fitting + others == 0 and _is_number(text, starts, first)
        fitting += count == width
        others += count != width and starts[first + count] - starts[first] > 1
        numbered += ZERO <= text[starts[first]] <= NINE or text[starts[first]] == MINUS
    # As in 7,"Mill Lane / Leeds, UK": the second line has the table's width, but no number where one belongs.
    return fitting > 1 and 10 * others <= fitting and not (starts_with_number and numbered == 1)


@kernel
def _read_rows(
    data: Bytes, delimiter: int, gap: int, width: int, is_last: bool, text: Bytes, starts: Ints, rows: Ints
) -> tuple[int, int]:
    """Row r of `rows` gets that row's first cell and the lines before it. Returns the rows and bytes that were read."""
    at = row = first = line = 0
    starts[0] = rows[0, 0] = rows[0, 1] = 0
    while at < data.size and row + 1 < len(rows):
        reading = np.int64(_STANDARD)
        end, count, lines = _read_row(data, at, delimiter, gap, reading, is_last, text, starts, first)
        if end == _CUT_OFF:
            break
        if lines > 1 and width > 1:
            if _spans_rows(data, at, end, delimiter, gap, width, text, starts, first):
                reading = np.int64(_ONE_LINE)
            end, count, lines = _read_row(data, at, delimiter, gap, reading, is_last, text, starts, first)
        if width and count != width and end - at > 2:
            for other in range(_ONE_LINE, _TAB_RUNS + 1 if delimiter == TAB else _NO_QUOTES):
                if _read_row(data, at, delimiter, gap, other, is_last, text, starts, first)[1] == width:
                    reading = other
                    break
            end, count, lines = _read_row(data, at, delimiter, gap, reading, is_last, text, starts, first)
        at, row, first, line = end, row + 1, first + count, line + lines
        rows[row, 0], rows[row, 1] = first, line
    return row, at


def split(
    block: bytes, dialect: Dialect, lines_before: int = 0, is_last: bool = True, most_rows: int | None = None
) -> tuple[Grid, int, int]:
    """The rows of text that ends with a line break, and the bytes and lines that they take.

    A row is left over if it has an open quote that text after this block might close.
    """
    data = np.frombuffer(block, np.uint8)
    text, starts = np.empty(len(data) + 1, np.uint8), np.empty(len(data) + 2, np.int32)
    rows = np.empty(((most_rows or np.count_nonzero(data <= CR)) + 1, 2), np.int32)
    n_rows, used = _read_rows(data, *dialect, is_last, text, starts, rows)
    firsts, lines = np.ascontiguousarray(rows[: n_rows + 1].T, np.int64)
    starts = starts[: firsts[-1] + 1]
    grid = Grid(text[: starts[-1]], starts, firsts[:-1], np.diff(firsts), lines[:-1] + lines_before + 1)
    return grid, used, int(lines[-1])
