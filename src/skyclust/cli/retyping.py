"""The running command as it could be typed again."""

from collections.abc import Collection

import click
from click.core import ParameterSource


def _texts(value: object) -> list[str]:
    if isinstance(value, range):
        return [f"{value[0]}-{value[-1]}"]
    if isinstance(value, list):
        return [",".join(map(str, value))]
    if isinstance(value, dict):
        return [f"{name}={setting}" for name, setting in value.items()]
    return list(map(str, value)) if isinstance(value, tuple) else [str(value)]


def typed_words(only: Collection[str] | None = None) -> list[str]:
    """The arguments and options that were given, and the seed in any case."""
    context, words = click.get_current_context(), []
    for parameter in context.command.params:
        name = str(parameter.name)
        was_typed = context.get_parameter_source(name) == ParameterSource.COMMANDLINE
        if not (was_typed or name == "random_state") or (only is not None and name not in only):
            continue
        value = context.params[name]
        if isinstance(parameter, click.Argument):
            words.append(value)
        elif isinstance(value, bool):
            words.append(parameter.opts[0] if value else parameter.secondary_opts[0])
        else:
            words += [word for text in _texts(value) for word in (parameter.opts[0], text)]
    return words
