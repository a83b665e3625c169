"""Names and numbers as they stand in a sentence."""

from collections.abc import Iterable, Sequence


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names for a message. `repr` keeps control characters out of the terminal."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
