"""A call as it could be typed again."""

import inspect
from collections.abc import Callable
from typing import Any

_NO_EFFECT = ("self", "table", "n_jobs", "on_progress")


def describe_call(function: Callable[..., object], given: dict[str, Any]) -> str:
    """A call with its seed and every other option that is not at its default."""
    shown = []
    for name, parameter in inspect.signature(function).parameters.items():
        value = given.get(name)
        is_default = value is parameter.default or (isinstance(value, str | float) and value == parameter.default)
        if name == "random_state" or (name in given and name not in _NO_EFFECT and not is_default):
            text = getattr(value, "__name__", None) or repr(value)
            shown.append(f"{name}={'...' if name == 'labelings' or ' at 0x' in text else text}")
    return f"{function.__name__}({', '.join(['table'] * (function.__name__ == 'explore') + shown)})"
