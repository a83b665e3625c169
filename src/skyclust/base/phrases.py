"""Names and numbers as they stand in a sentence."""

import math
import re
from collections.abc import Iterable, Sequence

# Control characters, and those that reorder text, must not act on a terminal or in a comment.
_ACTIVE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def inert(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names for a message. `repr` keeps control characters out of the terminal."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def shortened(text: str, most: int) -> str:
    """On one line, and with a mark where it was cut."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most and len(text) <= 4 * most else f"{line[: most - 3].rstrip()}..."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def significant(value: float, digits: int = 3) -> str:
    """All the whole digits, and decimals only up to so many significant ones."""
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value + 0.0:.{digits}g}"
    return repr(round(float(value), max(0, digits - 1 - math.floor(math.log10(abs(value)))))).removesuffix(".0")


def percent(share: float) -> str:
    """Rounding must not turn a few into none, or almost all into all."""
    if 0 < share < 0.0095 or 0.9905 < share < 1:
        return "<0.1%" if share < 0.00095 else ">99.9%" if share > 0.99905 else f"{share:.1%}"
    return f"{share:.0%}"
