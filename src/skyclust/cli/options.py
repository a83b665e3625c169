"""Options that several commands share, and the running command as it could be typed again."""

import re
from collections.abc import Callable, Collection
from typing import Any

import click
from click.core import ParameterSource

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _split_commas(_: object, __: object, values: tuple[str, ...]) -> list[str] | None:
    return [part.strip() for value in values for part in value.split(",")] or None


def _read_pairs(_: object, __: object, values: tuple[str, ...]) -> dict[str, str]:
    if wrong := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{wrong[0]!r} is not of the form NAME=VALUE.")
    return {name: setting for name, _, setting in (value.rpartition("=") for value in values)}


def _read_counts(_: object, __: object, text: str | None) -> list[int] | range | None:
    if text is None:
        return None
    if ends := re.fullmatch(r"(\d+)\s*(?:-|:|\.\.)\s*(\d+)", text):
        return range(int(ends[1]), int(ends[2]) + 1)
    if re.fullmatch(r"\d+(?:,\d+)*", text):
        return [int(part) for part in text.split(",")]
    raise click.BadParameter(f"{text!r} is neither a number, a range such as 2-8, nor a list such as 3,5.")


def name(flag: str, help: str, default: str | None = None, metavar: str = "NAME") -> Decorator:
    return click.option(flag, default=default, metavar=metavar, help=help)


def names(flag: str, help: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="NAMES", callback=_split_commas, help=help)


def pairs(flag: str, target: str, metavar: str, help: str) -> Decorator:
    return click.option(flag, target, multiple=True, metavar=metavar, callback=_read_pairs, help=help)


reading = together(
    name("--delimiter", "The character between cells, if it is misjudged.", metavar="CHAR"),
    name("--encoding", "Needed beyond UTF-8, UTF-16 and Windows-1252."),
    name("--decimal", "The decimal mark: . or ,", metavar="MARK"),
    name("--date-order", "Whether 01/02/2024 has the day or the month first.", metavar="dmy|mdy"),
    name("--sheet", "The sheet of a workbook. [default: the largest visible]"),
    click.option("--header", type=click.IntRange(0), metavar="N", help="How many rows the header has; 0 for none."),
    click.option("--skip", type=click.IntRange(0), metavar="N", help="How many lines stand above the table."),
    click.option("--transpose", is_flag=True, help="The samples are in columns."),
)
columns = together(
    click.option("--exclude", multiple=True, metavar="COLUMNS", help="These describe, but shape nothing."),
    click.option("--columns", multiple=True, metavar="COLUMNS", help="Use only these, even IDs. A1:O5 is a range."),
    pairs(
        "--role",
        "roles",
        "COLUMN=ROLE",
        "number, category, boolean, date, ordinal, tags, text, vector, time, latitude, longitude, name or ignore.",
    ),
)
hints = together(
    name("--examples", "A column in which you wrote the group of a few rows.", metavar="COLUMN"),
    click.option("--example", "named_rows", multiple=True, metavar="ROW=NAME", help="Name a row, by its number."),
    click.option("--together", multiple=True, metavar="ROW,ROW", help="Two rows that share a cluster."),
    click.option("--apart", multiple=True, metavar="ROW,ROW", help="Two rows that do not."),
)
n_clusters = click.option("--n-clusters", metavar="K|A-B", callback=_read_counts, help="A number, or a range.")
indices = names("--indices", "Validity indices.")
max_results = click.option("--max-results", type=int, help="The most clusterings to return. [default: 5]")
seed = click.option("--seed", "random_state", type=int, default=0, help="Fixes every random choice. [default: 0]")
n_jobs = click.option("--n-jobs", type=int, help="Cores to use; -1 is all, and -2 all but one. [default: all]")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace earlier output even if it was edited.")
no_rows = click.option("--no-rows", is_flag=True, help="Leave the rows of the table out of the report.")
study = together(
    click.argument("folder"),
    name("--out", "Results, and the cache that a rerun resumes from.", metavar="DIR"),
    name("--labels", "The true labels; label2, ... count too. [default: label]", "label", "COLUMN"),
    click.option("--max-rows", type=click.IntRange(20), help="Cut each table to this many random rows."),
    names("--only", "Only these tables or subfolders."),
    seed,
    n_jobs,
    as_json,
)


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
