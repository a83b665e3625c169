"""The plain numbers of a long file, converted where they lie in its grid, to the same bits as Python's `float`."""

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, blocks
from skyclust.base.kernels import kernel
from skyclust.base.threads import parallel_map
from skyclust.io.cells import PLAIN_BLANKS
from skyclust.io.grid import MINUS, NINE, SPACE, ZERO, Bytes, Grid

_PLUS, _E, _LOWER_CASE = ord("+"), ord("e"), 32
_POWERS = np.array([float(10**power) for power in range(23)])
"""All the powers of ten that a float holds exactly."""
_MOST_DIGITS, _EXACT_INTEGERS = 19, 2**53
_LONGEST_BLANK = 7
_BLANKS = np.sort(
    [int.from_bytes(blank.encode()) for blank in {*PLAIN_BLANKS, "nan", "NaN"} if len(blank) <= _LONGEST_BLANK]
)
_HARD = np.inf
"""Marks a number that is too long or too far out for the arithmetic here."""
_CELLS_PER_TASK = 2**18


@kernel
def _halves(number: float) -> tuple[float, float]:
    """Veltkamp's split into two parts whose products are exact."""
    spread = number * (2.0**27 + 1)
    high = spread - (spread - number)
    return high, number - high


@kernel
def _scaled(digits: np.uint64, power: int) -> float:
    """digits * 10 ** power, correctly rounded, or _HARD."""
    if abs(power) >= _POWERS.size:
        return _HARD
    high, ten = np.float64(digits), _POWERS[abs(power)]
    # Clinger's case: both numbers are exact, so there is just one rounding.
    if digits <= np.uint64(_EXACT_INTEGERS):
        return high / ten if power < 0 else high * ten
    if power > 0:
        return _HARD
    # Otherwise the quotient is corrected by its remainder, which Dekker's product gives exactly.
    quotient = high / ten
    (a, b), (c, d), product = _halves(quotient), _halves(ten), quotient * ten
    error = ((a * c - product) + a * d + b * c) + b * d
    correction = ((high - product) - error + np.int64(digits - np.uint64(high))) / ten
    result = quotient + correction * (1 + 1e-9)
    return result if result == quotient + correction * (1 - 1e-9) else _HARD


@kernel
def _convert(
    text: Bytes, starts: Ints, firsts: Ints, counts: Ints, mark: int, is_plain: Bools, offset: int, out: Floats
) -> None:
    """Clears `is_plain` for a column with a cell that is neither a number nor a blank."""
    for row in range(firsts.size):
        for column in range(is_plain.size):
            value = np.nan
            if is_plain[column] and column < counts[row]:
                cell = firsts[row] + column
                start, end = np.int64(starts[np.uint64(cell)]), starts[np.uint64(cell + 1)] - 1
                while text[np.uint64(start)] == SPACE:
                    start += 1
                while end > start and text[np.uint64(end - 1)] == SPACE:
                    end -= 1
                is_negative = text[np.uint64(start)] == MINUS
                first = start + (is_negative | (text[np.uint64(start)] == _PLUS))
                digits, at, point, power = np.uint64(0), first, -1, 0
                while True:
                    digit = np.uint64(text[np.uint64(at)] - ZERO)
                    if digit < np.uint64(10):
                        digits = digits * np.uint64(10) + digit
                    elif text[np.uint64(at)] == mark and point < 0:
                        point = at
                    else:
                        break
                    at += 1
                n_digits, power = at - first - (point >= 0), (point + 1 - at) * (point >= 0)
                if at + 1 < end and text[at] | _LOWER_CASE == _E:
                    sign, exponent = -1 if text[at + 1] == MINUS else 1, 0
                    at += 1 + ((sign < 0 or text[at + 1] == _PLUS) and at + 2 < end)
                    while ZERO <= text[at] <= NINE:
                        exponent, at = min(exponent * 10 + text[at] - ZERO, 9999), at + 1
                    power += sign * exponent
                if n_digits and at == end:
                    while n_digits > _MOST_DIGITS and (text[first] == ZERO or text[first] == mark):
                        n_digits, first = n_digits - (text[first] == ZERO), first + 1
                    value = (_scaled(digits, power) if n_digits <= _MOST_DIGITS else _HARD) * (1 - 2 * is_negative)
                else:
                    code, is_blank = 0, False
                    for at in range(start, min(end, start + _LONGEST_BLANK + 1)):
                        code = code * 256 + text[at]
                    for blank in _BLANKS:
                        is_blank |= code == blank
                    if not is_blank:
                        is_plain[column] = False
            out[column, offset + row] = value


def plain_columns(grid: Grid, wanted: Bools, decimal: str | None) -> dict[int, Floats]:
    """Those of the wanted columns that hold only plain numbers and blanks. With no known mark, only whole numbers."""
    is_plain, out = wanted.copy(), np.empty((len(wanted), len(grid)))
    # No byte has this value, so that "1.234" is left for a reader that can weigh the evidence.
    mark = ord(decimal) if decimal else 256

    def convert(rows: slice) -> None:
        _convert(grid.text, grid.starts, grid.firsts[rows], grid.counts[rows], mark, is_plain, rows.start, out)

    parallel_map(convert, blocks(len(grid), max(1, _CELLS_PER_TASK // len(wanted))))
    columns = dict(zip(np.flatnonzero(is_plain).tolist(), out if is_plain.all() else out[is_plain], strict=True))
    for place, numbers in columns.items():
        for row in np.flatnonzero(np.isinf(numbers)).tolist():
            numbers[row] = float(grid.cell(row, place).replace(",", "."))
    return columns
