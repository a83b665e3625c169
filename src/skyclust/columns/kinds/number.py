"""Numbers, and what they share with every other quantity."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.columns.kind import MOSTLY, Condition, Declined, Inspection, Reader, Summary, Variable
from skyclust.io.cells import looks_numeric, number_as_text
from skyclust.io.table import LARGEST

THRESHOLDS = 32
"""Even steps at which a rule may cut. Finer ones move its coverage by under 3%."""
# The default search seldom passes 40 clusters, and noise is one more.
_OUTLINED = 41
# In standard deviations: about where people see a shift in a histogram, and where it is the outer twelfth.
_NOTABLE, _EXTREME = 0.4, 1.75
# With more values than a category usually has, one stray word is not one of them.
_MANY_VALUES = 20
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|index|idx|no|nr|number|row)\.?$|^id[\W_]|^unnamed)|[a-z]I[dD]$")


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not at, `high`; as central as those allow."""
    coarsest = -int(np.ceil(np.log10(max(abs(low), abs(high)))))
    rounded = (round(value, digits) for digits in range(coarsest, coarsest + 17) for value in ((low + high) / 2, low))
    return next((value for value in rounded if low <= value < high), low)


@dataclass(frozen=True)
class Quantity(Variable):
    """Values with an order, which quartiles describe and thresholds divide."""

    grades: ClassVar[tuple[str, str, str]] = ("low", "medium", "high")

    def decimals(self, spread: float) -> int:
        """Enough to show a tenth of the spread."""
        return 1 - int(np.floor(np.log10(spread)))

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        return [self._summary(np.sort(values[~np.isnan(values)]), mean, spread) for values in groups]

    def _summary(self, known: Floats, mean: float, spread: float) -> Summary:
        if not len(known):
            return Summary("blank", 0.0)
        places = np.array([0.25, 0.5, 0.75]) * (len(known) - 1)
        low, median, high = np.interp(places, np.arange(len(known)), known).tolist()
        decimals = self.decimals(spread or abs(median) or 1.0)
        shown = [self.text(round(value, decimals)) for value in (median, low, high)]
        contrast = (low + 2 * median + high) / 4 - mean
        text = shown[0] if shown[1] == shown[2] else "{} ({} to {})".format(*shown)
        return Summary(text, contrast / spread if spread else 0.0, float(known.mean()), (low, median, high))

    def trait(self, words: str, summary: Summary) -> tuple[float, str]:
        size = abs(summary.contrast)
        grade = self.grades[1 if size < _NOTABLE else 2 if summary.contrast > 0 else 0]
        return min(size, 2.0), f"{'very ' if size > _EXTREME else ''}{grade} {words}"

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        known = np.flatnonzero(~np.isnan(values))
        order = known[np.argsort(values[known], kind="stable")]
        ordered, owners = values[order], labels[order]
        # Besides even steps, cut where each of the larger clusters starts and ends.
        firsts, lasts = (np.unique(side, return_index=True)[1][:_OUTLINED] for side in (owners, owners[::-1]))
        places = np.concatenate([np.arange(1, THRESHOLDS) * len(order) // THRESHOLDS, firsts, len(order) - lasts])
        above = np.unique(np.searchsorted(ordered, ordered[places[places < len(order)]]))
        cuts = [_roundest(float(ordered[place - 1]), float(ordered[place])) for place in above[above > 0]]
        return [Condition(self, operator, (cut,)) for cut in cuts for operator in ("<=", ">")]


def _is_identifier(name: str, numbers: Floats, share_seen: float) -> bool:
    """Whole numbers that count the rows, or that a name such as 'customer_id' gives away."""
    if len(numbers) < 10 or numbers[0] % 1 or (numbers % 1).any():
        return False
    n_distinct = len(np.unique(numbers))
    if _ID_NAME.search(name) and n_distinct > max(_MANY_VALUES, len(numbers) / 5):
        return True
    return n_distinct >= 0.95 * len(numbers) and float(np.ptp(numbers)) * share_seen < 1.05 * n_distinct


@dataclass(frozen=True)
class Number(Quantity):
    role, holds, precedence = "number", "numbers", 20

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        # One word used throughout, such as "unknown", is a way of writing a blank.
        n_words = sum(not looks_numeric(cell) for cell in seen.spread)
        return n_words <= (len(seen.spread) > _MANY_VALUES) or seen.share(looks_numeric) >= MOSTLY

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        column, values = super().fit(seen)
        share_seen = seen.reader.table.n_rows / seen.reader.table.n_represented
        if not seen.insist and _is_identifier(seen.name, values[np.abs(values) < LARGEST], share_seen):
            raise Declined("it looks like an ID or a row counter")
        return column, values

    def read(self, reader: Reader) -> Floats:
        return reader.numbers(self.name)

    def text(self, value: float) -> str:
        return number_as_text(value + 0.0)

    def plain(self, value: float) -> float:
        return value
