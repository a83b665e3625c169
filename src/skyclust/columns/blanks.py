"""Filling blanks so that they invent nothing: each gets a draw from the values of similar rows."""

import math
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, as_floats
from skyclust.base.kernels import kernel

# Every row with a blank is compared with every donor, so these bound the cost of labelling.
_MOST_DONORS, _MOST_DONOR_CELLS = 256, 200_000
# The donors that a column draws on: enough for a spread if it is nearly full, and more the emptier it is.
_FEWEST_NEAR, _MOST_NEAR = 8, 48


@kernel
def _fill(values: Floats, donors: Floats, weights: Floats, is_code: Bools, shares: Floats, is_smooth: Bools) -> None:
    """`donors` has one variable a row."""
    gaps, near = np.empty(donors.shape[1], np.float64), np.empty(_MOST_NEAR + 1, np.int64)
    for i in range(values.shape[0]):
        for j in range(gaps.size):
            gaps[j] = 0.0
        for c in range(values.shape[1]):
            value, weight, category = values[i, c], weights[c], is_code[c]
            if not np.isnan(value):
                for j in range(gaps.size):
                    step = (donors[c, j] - value) * weight
                    gap = (2.0 if step != 0.0 else 0.0) if category else step * step
                    # Two random rows differ by 2 on average, so that is the guess for a donor's blank.
                    gaps[j] += 2.0 if np.isnan(step) else gap
        # The row's own distances seed its draws, so neither other rows nor a change of unit alter them.
        seed = 0.0
        for j in range(gaps.size):
            seed += min(gaps[j], 1e4)
        state = np.uint64(seed * 1e3 + 0.37)
        for c in range(values.shape[1]):
            if not np.isnan(values[i, c]):
                continue
            count, wanted = 0, _FEWEST_NEAR + int(shares[c] * (_MOST_NEAR - _FEWEST_NEAR))
            for j in range(gaps.size):
                if not np.isnan(donors[c, j]) and (count < wanted or gaps[j] < gaps[near[count - 1]]):
                    place, count = count, min(count + 1, wanted)
                    while place > 0 and gaps[near[place - 1]] > gaps[j]:
                        near[place], place = near[place - 1], place - 1
                    near[place] = j
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
            state = (state ^ (state >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
            first, second = (state >> np.uint64(48)) / 65536.0, ((state >> np.uint64(32)) & np.uint64(65535)) / 65536.0
            third = ((state >> np.uint64(16)) & np.uint64(65535)) / 65536.0
            value = donors[c, near[int(first * shares[c] * count)]] if count else 0.0
            if is_smooth[c] and shares[c] > 0.0 and count > 1:
                mean = square = 0.0
                for place in range(count):
                    offset = donors[c, near[place]] - value
                    mean, square = mean + offset / count, square + offset * offset / count
                normal = math.sqrt(-2 * math.log(1.0 - second)) * math.cos(2 * math.pi * third)
                # The emptier the column, the less of the donor and the more of a bell curve with the same spread.
                value += mean * (1 - math.sqrt(1 - shares[c] ** 2))
                value += shares[c] * math.sqrt(max(square - mean * mean, 0.0)) * normal
            values[i, c] = value


@dataclass(frozen=True)
class Donors:
    values: Floats
    weights: Floats
    """One over each variable's spread."""
    blank_shares: Floats
    """At 0, a blank gets the nearest donor's value."""
    is_smooth: Bools
    """Whether a variable has values between those of its donors."""

    def fill(self, values: Floats, n_levels: Ints) -> None:
        if len(incomplete := np.flatnonzero(np.isnan(values).any(axis=1))):
            rows, donors = as_floats(values[incomplete]), as_floats(self.values.T)
            _fill(rows, donors, as_floats(self.weights), n_levels > 0, as_floats(self.blank_shares), self.is_smooth)
            values[incomplete] = rows


def choose_donors(sample: Floats, weights: Floats, is_smooth: Bools) -> Donors:
    """Half are the fullest rows, and half are any, so that a group that always lacks a column has donors too."""
    known, count = ~np.isnan(sample), int(np.clip(_MOST_DONOR_CELLS // sample.shape[1], 16, _MOST_DONORS))
    is_donor = np.arange(len(sample)) < count // 2
    is_donor[count // 2 + np.argsort(-known[count // 2 :].sum(axis=1), kind="stable")[: count // 2]] = True
    for column in np.argsort(known[is_donor].sum(axis=0), kind="stable"):
        wanted = _MOST_NEAR if is_donor.sum() < 4 * count else 1
        if np.count_nonzero(known[is_donor, column]) >= _MOST_NEAR:
            break
        is_donor[np.flatnonzero(known[:, column])[:wanted]] = True
    return Donors(sample[is_donor], weights, 1 - known.mean(axis=0), is_smooth)
