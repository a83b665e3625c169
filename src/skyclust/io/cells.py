"""What the text of a cell means: a blank, a number or a category."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

import numpy as np

from skyclust.base.arrays import Floats

_BLANKS = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "null", "none", "nil", "<na>", "nat", "missing", "(blank)", "\\n"}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "?"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"}
)
PLAIN_BLANKS = frozenset({"", "NA", "N/A", "n/a", "NULL", "null", "#N/A", "-", "?"})
"""The commonest of those as programs write them, which a quick parser can be told of."""
_CURRENCIES = "USD|EUR|GBP|CHF"
_DECORATION = re.compile(rf"[$€£¥₹%\s'\N{{RIGHT SINGLE QUOTATION MARK}}]|^(?:{_CURRENCIES})|(?:{_CURRENCIES})$")
_LEADING_WORDS = (*_CURRENCIES.split("|"), "INF")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_MINUS = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"})


@cache
def _number_pattern(decimal: str) -> re.Pattern[str]:
    point, group = re.escape(decimal), "," if decimal == "." else r"\."
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}})"
    return re.compile(rf"[-+]?(?:(?:{whole}(?:{point}\d*)?|{point}\d+)(?:e[-+]?\d+)?|inf(?:inity)?)", re.I | re.A)


def is_blank(cell: str) -> bool:
    return cell.strip().casefold() in _BLANKS


def parse_number(cell: str, decimal: str) -> float:
    """The number in a cell, with any thousands marks, currency or percent sign; NaN if there is none."""
    if decimal == "." and _PLAIN.fullmatch(cell):
        return float(cell)
    if cell[:1].isalpha() and cell[:3].upper() not in _LEADING_WORDS and cell.isascii():
        return np.nan
    text = _DECORATION.sub("", cell if cell.isascii() else cell.translate(_FULL_WIDTH)).translate(_MINUS)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if not _number_pattern(decimal).fullmatch(text):
        return np.nan
    return float(text.replace(",", "") if decimal == "." else text.replace(".", "").replace(",", "."))


def looks_numeric(cell: str) -> bool:
    return not (math.isnan(parse_number(cell, ".")) and math.isnan(parse_number(cell, ",")))


def plain_numbers(cells: Sequence[str], decimal: str) -> Floats:
    """Raises ValueError unless each cell is a blank or a number as programs write them."""
    # Python would read 1_2 as twelve.
    if "_" in (joined := "".join(cells)) or (decimal == "," and "." in joined):
        raise ValueError("not plain numbers")
    pointed = [cell.replace(",", ".") for cell in cells] if decimal == "," else cells
    return np.array(["nan" if cell in PLAIN_BLANKS else cell for cell in pointed], dtype=np.float64)


def each_distinct(meaning: Callable[[str], float], cells: Sequence[str]) -> Floats:
    """The meaning of each cell, worked out once for all its copies."""
    meanings = {cell: meaning(cell) for cell in set(cells)}
    return np.fromiter(map(meanings.__getitem__, cells), np.float64, len(cells))


def parse_numbers(cells: Sequence[str], decimal: str) -> Floats:
    with suppress(ValueError):
        return plain_numbers(cells, decimal)
    return each_distinct(lambda cell: parse_number(cell, decimal), cells)


def level_key(cell: str) -> str:
    """One spelling for each category, whatever its letter case, spacing or Unicode form; empty if blank."""
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    # In a column of words, "none" is an answer.
    return "" if key in _BLANKS and key != "none" else key.removesuffix(".")


def number_as_text(number: float) -> str:
    return "" if number != number else repr(float(number)).removesuffix(".0")
