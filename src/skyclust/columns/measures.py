"""A number as people write it in a cell: with a unit, as a bound or a range, or with a footnote mark."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from skyclust.io.cells import is_blank, level_key, looks_numeric

_NO_ANSWERS = frozenset(
    {"unknown", "unk", "refused", "declined", "skipped", "no answer", "no response", "not answered", "no data"}
    | {"dont know", "do not know", "dk", "not sure", "unsure", "can't say", "no opinion"}
    | {"rather not say", "does not apply", "not available", "not stated", "not recorded", "not reported"}
)
# Statistical offices write a colon, dots or stars for a figure that they lack or withhold.
_WITHHELD = re.compile(r":(?: ?[a-z]{1,3})?|[.*…]+")
_SIGNS = {"$": "$", "USD": "$", "€": "€", "EUR": "€", "£": "£", "GBP": "£", "¥": "¥", "₹": "₹", "CHF": "CHF", "%": "%"}
_MULTIPLIERS = {"k": 1e3, "million": 1e6, "bn": 1e9}
_FAMILIES = (
    {"mg": 1e-3, "g": 1.0, "kg": 1e3, "t": 1e6, "oz": 28.349523125, "lb": 453.59237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344},
    {"ml": 1e-3, "cl": 1e-2, "l": 1.0},
    {"s": 1.0, "ms": 1e-3, "min": 60.0, "h": 3600.0, "day": 86_400.0, "week": 604_800.0}
    | {"month": 2_629_800.0, "year": 31_557_600.0},
    {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
)
_SYNONYMS = {"sec": "s", "second": "s", "minute": "min", "hr": "h", "hour": "h", "d": "day", "yr": "year"}
_SYNONYMS |= {"gram": "g", "kilo": "kg", "pound": "lb", "mile": "mi", "inch": "in", "inche": "in", "feet": "ft"}

_NUMERAL = r"[-+\N{MINUS SIGN}]?[$€£¥₹]? ?[.,]?\d(?:[\d.,' ]{0,30}\d)?"
_UNIT = r"[%$€£¥₹]|(?:°|[^\W\d_])[^\W\d_]{0,7}[²³]?(?:/[^\W\d_]{1,5}[²³23]?)?"
_BELOW, _ABOVE = r"<|under|below|less than|fewer than|younger than", r">|over|above|more than|older than"
_AT = r"<=|>=|≤|≥|~|≈|at least|at most|up to|about|around|approx\.?|ca\."
_OPEN_END = r"\+|(?:or|and|&) (?:more|over|above|up|older|higher|less|fewer|under|below|younger|lower)"
_MEASURE = re.compile(
    rf"(?:(?P<at>{_AT})|(?P<below>{_BELOW})|(?P<above>{_ABOVE}))? ?(?P<low>{_NUMERAL})"
    rf"(?:(?: ?(?P<low_unit>{_UNIT}))?? ?(?:[-\N{{EN DASH}}\N{{EM DASH}}]|to) ?(?P<high>{_NUMERAL}))?(?P<plus>\+)?"
    rf"(?:(?P<space> ?)(?P<unit>{_UNIT})\.?(?: old)?)??(?P<open> ?(?:{_OPEN_END}))?"
    r"(?P<mark> ?(?:[*†‡]+|\([a-z]\)|\[\w{1,2}\]))?",
    re.IGNORECASE,
)


class Measure(NamedTuple):
    low: str
    high: str
    """The same as `low`, unless the cell is a range."""
    unit: str = ""
    side: int = 0
    """-1 or 1 if the value lies strictly below or above the number."""
    is_exact: bool = True

    def value(self, low: float, high: float, decimal: str) -> float:
        """A range stands for its middle, and a strict bound lies half a step of its last digit beyond its number."""
        if low >= high and self.low != self.high:
            return math.nan
        return (low + high) / 2 + (self.side and self.side * 0.5 / 10 ** len(self.low.partition(decimal)[2]))


def is_no_answer(cell: str) -> bool:
    """Among numbers or ordered answers. In a category, these words are levels."""
    key = level_key(cell).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    key = re.sub(r"^(not applicable|prefer not to|don't know)\b.*", r"unknown", key)
    return is_blank(cell) or _NO_ANSWERS.issuperset(re.split(" ?/ ?", key)) or bool(_WITHHELD.fullmatch(cell.strip()))


def _unit(written: str, is_multiplier: bool) -> str:
    unit = written.casefold()
    if written.upper() in _SIGNS or (is_multiplier and unit == "m"):
        return "" if unit != "m" else "million"
    unit = unit.removesuffix("s") if len(unit) > 2 and "/" not in unit else unit
    return "kelvin" if unit == "k" and not is_multiplier else _SYNONYMS.get(unit, unit)


@lru_cache(2**12)
def measure_in(cell: str) -> Measure | None:
    if looks_numeric(cell):
        return Measure(cell, cell)
    found = _MEASURE.fullmatch(" ".join(cell.split())) if len(cell) < 80 else None
    if found is None or not looks_numeric(found["low"]) or not looks_numeric(found["high"] or "0"):
        return None
    written = found["unit"] or found["low_unit"] or ""
    # 5k and $5m are sums, but 5 K and 5m are a temperature and a length.
    is_multiplier = not found["space"] and (written in ("k", "K", "M") or bool(signs_in(cell)))
    is_exact = not any(found[part] for part in ("at", "below", "above", "high", "plus", "open", "mark"))
    side = bool(found["above"]) - bool(found["below"])
    return Measure(found["low"], found["high"] or found["low"], _unit(written, is_multiplier), side, is_exact)


def signs_in(text: str) -> set[str]:
    """The currencies, or the percent sign."""
    return {sign for written, sign in _SIGNS.items() if written in text}


def is_multiplier(unit: str) -> bool:
    return unit in _MULTIPLIERS


def factor(unit: str, main: str) -> float:
    """What turns a number in one unit into the column's main one; NaN if nothing does."""
    if unit in ("", main) or unit in _MULTIPLIERS:
        return _MULTIPLIERS.get(unit, 1.0)
    if not main:
        # Among bare numbers, a few letters are a flag, as in "12.3 p" for provisional.
        return 1.0 if len(unit) <= 3 or any(unit in family for family in _FAMILIES) else math.nan
    return next((family[unit] / family[main] for family in _FAMILIES if {unit, main} <= family.keys()), math.nan)
