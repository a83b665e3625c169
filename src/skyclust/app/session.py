"""The steps taken on one table, any of which can be returned to."""

import hashlib
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import Any

from skyclust.api.explore import explore
from skyclust.api.result import Result, load
from skyclust.app.steps import COLUMN_OPTIONS, Step, python_call
from skyclust.app.store import Folder, Journal
from skyclust.base.errors import InputError
from skyclust.io.sources import read_table
from skyclust.io.table import Source

Progress = Callable[[float], None]
# The results of older steps are read from disk again.
_IN_MEMORY = 6
_HINTS = ("examples", "together", "apart")


@dataclass(frozen=True)
class Input:
    """A file, and what the Python that repeats the work calls it."""

    path: Path
    shown: str


@dataclass(frozen=True)
class Origin:
    """What a session starts from: a table in a file, a saved result, or a result in a notebook with its source."""

    table: Input | None = None
    saved: Input | None = None
    result: Result | None = None
    source: Source | None = None


def _keys(steps: tuple[Step, ...]) -> list[str]:
    """One for each step, which follows from all that led to it."""
    chain = accumulate(steps, lambda key, step: hashlib.sha256(f"{key}{step}".encode()).hexdigest()[:24], initial="")
    return list(chain)[1:]


class Session:
    def __init__(self, origin: Origin, folder: Folder | None = None) -> None:
        self.origin, self.folder, self.journal = origin, folder, folder.read() if folder else Journal()
        self.result: Result | None = None
        self._results: dict[str, Result] = {}
        self._read: tuple[Mapping[str, Any], Source] | None = None
        self._saver = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._saver.shutdown()

    def table(self, reading: Mapping[str, Any]) -> Source | None:
        if self.origin.table is None:
            return self.origin.source
        if self._read is None or self._read[0] != reading:
            self._read = reading, read_table(self.origin.table.path, **reading)
        return self._read[1]

    @property
    def since_search(self) -> tuple[Step, ...]:
        return _since_search(self.journal.steps[: self.journal.at + 1])

    def search_step(self, reading: Mapping[str, Any], columns: Mapping[str, Any]) -> Step:
        """A new search, with the other options of this one. Hints hold as long as they mean the same rows."""
        if self.result is None:
            return Step("explore", "Search the table", columns, reading=reading)
        options = self.result.options
        is_same = reading == self.since_search[0].reading and columns.get("group_by") == options.get("group_by")
        kept = {
            key: own for key, own in options.items() if key not in COLUMN_OPTIONS and (is_same or key not in _HINTS)
        }
        return Step("explore", "Change the columns", {**columns, **kept}, reading=reading)

    def _run(self, step: Step, before: Result | None, on_progress: Progress) -> tuple[Result, int]:
        if step.method == "explore":
            if (table := self.table(step.reading)) is None:
                raise InputError("A new search needs the table. Add it first.")
            return explore(table, on_progress=on_progress, **step.arguments), 0
        if step.method == "start":
            saved = self.origin.saved
            if not isinstance(result := load(saved.path, self.table({})) if saved else self.origin.result, Result):
                raise InputError("This file holds one model and no search. Open the table, or the saved result.")
            return result, 0
        assert before is not None, "only a search or a given result can come first"
        return step.after(before)

    def _known(self, key: str, steps: tuple[Step, ...]) -> Result | None:
        if key not in self._results and self.folder and self.folder.snapshot(key).exists():
            table = self.table(_since_search(steps)[0].reading)
            with suppress(InputError):
                return load(self.folder.snapshot(key), table)
        return self._results.get(key)

    def _result_of(self, steps: tuple[Step, ...], on_progress: Progress) -> Result:
        """From the latest step whose result is at hand."""
        keys, first = _keys(steps), len(steps) - 1
        while (result := self._known(keys[first], steps[: first + 1])) is None and not steps[first].starts_afresh:
            first -= 1
        for step in steps[first + (result is not None) :]:
            result = self._run(step, result, on_progress)[0]
        assert result is not None
        return result

    def prepare(self, step: Step, on_progress: Progress) -> tuple[Journal, Result]:
        """What a step would lead to. Nothing changes until that is committed."""
        steps = (*self.journal.steps[: self.journal.at + 1], step)
        result, chosen = self._run(step, self.result, on_progress)
        return Journal(steps, len(steps) - 1, chosen), result

    def prepare_return(self, at: int, on_progress: Progress) -> tuple[Journal, Result]:
        result = self._result_of(self.journal.steps[: at + 1], on_progress)
        return replace(self.journal, at=at, chosen=self.journal.chosen * (self.journal.chosen < len(result))), result

    def commit(self, journal: Journal, result: Result) -> None:
        keys = _keys(journal.steps)
        if self.folder:
            self.folder.write(journal)
            if journal.steps[journal.at].method != "rename" and not self.folder.snapshot(keys[journal.at]).exists():
                self._saver.submit(self.folder.keep, keys[journal.at], result, set(keys))
        others = [(key, own) for key, own in self._results.items() if key in keys and key != keys[journal.at]]
        self._results = dict([*others[1 - _IN_MEMORY if self.folder else 0 :], (keys[journal.at], result)])
        self.journal, self.result = journal, result

    def python(self) -> str:
        """It ends with the current `result`."""
        (first, *later), table, saved = self.since_search, self.origin.table, self.origin.saved
        lines = ["import skyclust", ""]
        if table:
            lines.append(f"table = {python_call('skyclust.read_table', repr(table.shown), **first.reading)}")
        if first.method == "explore":
            lines.append(first.python())
        elif saved:
            lines.append(f"result = {python_call('skyclust.load', repr(saved.shown), *['table'] * bool(table))}")
        else:
            lines = ["# From the result that the widget was made of:"]
        return "\n".join([*lines, *(step.python() for step in later)])


def _since_search(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    return steps[max((place for place, step in enumerate(steps) if step.starts_afresh), default=0) :]
