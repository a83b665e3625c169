"""Numbers that stand for "no answer". Each is a code only if it lies well clear of the column's real values."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats

_NINES = [10**digits - 1 for digits in range(3, 13)]
_LONG = [*_NINES, *(n - 1 for n in _NINES[:4]), *(n - 2 for n in _NINES[:4]), 777, 888, 7777, 8888, 999.9, 9999.9]
_SHORT = [66, 77, 88, 97, 98, 99]
CODES = np.array([*_LONG, *_SHORT, 8, 9, 999.99, 9999.99, -1, -7, -8, -9, -99.9, -99.99, *np.negative(_LONG + _SHORT)])
_CODE_SET = frozenset(CODES.tolist())
# Rating scales end by 10.
_SHORT_SCALE = 10


class Codes(NamedTuple):
    """The codes up to `below`, and from `above` on, mean no answer."""

    below: float = -np.inf
    above: float = np.inf

    def blanked(self, values: Floats) -> Floats:
        rows = np.flatnonzero((values <= self.below) | (values >= self.above))
        if len(rows) and len(rows := rows[np.isin(values[rows], CODES)]):
            values = values.copy()
            values[rows] = np.nan
        return values


def _beside(real: Floats, is_nine_common: bool) -> Codes:
    low, high = float(real.min()), float(real.max())
    is_scale = max(-low, high) <= _SHORT_SCALE and not (real % 1).any()
    # Prices end in 9 too, so a long code must be three times any real value, or twice from five digits on.
    above = max(777.0, 3 * high if high < 33_333 else 2 * high)
    if is_scale:
        above = 8.0 if is_nine_common and low == 1 and high <= 5 else 66.0
    if low < 0:
        return Codes(-66.0 if is_scale else min(-99.0, 3 * low), above)
    # -1 is a value in a scale around 0, and in a measure that comes near it.
    is_clear = low >= 1 or high >= 4 if is_scale else low + 1 > 0.15 * (high - low) and low >= 1
    return Codes(-1.0 if is_clear else -7.0 if is_scale or low + 7 > high - low else -66.0, above)


def find_codes(known: Floats) -> Codes:
    """`known` has no blank."""
    if float(known.min()) not in _CODE_SET and float(known.max()) not in _CODE_SET:
        return _beside(known, False)
    distinct, counts = np.unique(known, return_counts=True)
    real, is_code = distinct[~np.isin(distinct, CODES)], np.isin(distinct, CODES)
    if len(real) < 2 or np.mean(np.isin(real % 10, (9, 9.9, 9.99)) & (real > 10)) > 0.5:
        return Codes()
    if distinct[0] < 0 and counts[0] == 1 and real[0] - distinct[0] < 0.1 * np.ptp(real):
        # One value just below the rest is their tail, whatever it spells.
        real = np.union1d(real, distinct[:1])
    # A count can reach 9 once, but a rating from 1 to 5 has all its steps and skips 6 and 7.
    is_nine_common = len(real) >= 3 and counts[~is_code].min() >= 3 and counts[distinct == 9].sum() >= 3
    while True:
        codes = _beside(real, bool(is_nine_common))
        if len(kept := distinct[~np.isnan(codes.blanked(distinct))]) <= len(real):
            return codes
        # What looked like a code is real, and may bring others within reach.
        real = kept
