"""Text and progress on a terminal."""

import json
import math
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

import click

from skyclust.base.phrases import inert

_STEPS = 100


def say(line: str = "", *, bold: bool = False, to_stderr: bool = False) -> None:
    encoding = (sys.stderr if to_stderr else sys.stdout).encoding or "utf-8"
    click.secho(inert(line).encode(encoding, "backslashreplace").decode(encoding), bold=bold or None, err=to_stderr)


def say_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    cells = [[inert(str(cell)) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        say("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(), bold=not number)


def say_notes(notes: Sequence[str]) -> None:
    if notes:
        say()
        say("Notes", bold=True)
    for note in notes:
        say(f"- {note}")


def _valid_json(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _valid_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_valid_json(item) for item in value]
    if hasattr(value, "tolist"):
        return _valid_json(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def say_json(document: object) -> None:
    click.echo(json.dumps(_valid_json(document), indent=1))


@contextmanager
def progress(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes each share of the work as it is done, from any thread."""
    lock, done, is_hidden = Lock(), 0.0, not sys.stderr.isatty()
    with click.progressbar(length=_STEPS, label=label, file=sys.stderr, show_eta=False, hidden=is_hidden) as bar:

        def advance(share: float) -> None:
            nonlocal done
            with lock:
                done = min(done + share, 1.0)
                bar.update(int(done * _STEPS) - bar.pos)

        yield advance
        advance(1.0)
