"""The error for bad input, and checks that word it the same way everywhere."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral
from types import ModuleType


class InputError(ValueError):
    """The table or an option cannot be used. The message names the cause and the next step."""


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names for a message. `repr` keeps control characters out of the terminal."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def listed(words: Sequence[str]) -> str:
    return words[0] if len(words) == 1 else f"{', '.join(words[:-1])} and {words[-1]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if isinstance(value, str) and value in choices:
        return
    close = get_close_matches(str(value), list(choices), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    raise InputError(f"Unknown {what} {value!r}.{hint} Choose from {quoted(choices, most=40)}.")


def check_whole_number(option: str, value: object, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"This needs {module}. Install it with: pip install 'skyclust[{extra}]'") from error
