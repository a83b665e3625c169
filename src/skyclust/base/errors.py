"""The error for bad input, and checks that word it the same way everywhere."""

import math
from collections.abc import Collection
from difflib import get_close_matches
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType

from skyclust.base.phrases import quoted


class InputError(ValueError):
    """The table or an option cannot be used. The message names the cause and the next step."""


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


def check_positive(option: str, value: object, kind: str = "number") -> None:
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{option} must be a positive {kind}, not {value!r}.")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"This needs {module}. Install it with: pip install 'skyclust[{extra}]'") from error
