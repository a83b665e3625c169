"""A session as the plain data that the live page renders."""

from collections import defaultdict
from contextlib import suppress
from typing import Any

from skyclust.api.export import labels_name
from skyclust.api.result import Result
from skyclust.app.session import Session
from skyclust.app.steps import COLUMN_OPTIONS, Step
from skyclust.base.errors import InputError
from skyclust.base.threads import threads
from skyclust.columns.identifiers import IGNORE, NAME
from skyclust.columns.kind import KINDS
from skyclust.io.table import Source, as_text
from skyclust.report.candidates import candidate_map, candidates_data
from skyclust.report.layout import Data
from skyclust.report.memo import Memo
from skyclust.report.shortlist import results_data

# Nobody sets more columns one by one.
_MOST_COLUMNS, _SAMPLE_ROWS, _SAMPLES, _LONGEST_SAMPLE = 500, 40, 3, 24


def shortlist_of(result: Result, memo: Memo) -> Data:
    with threads(result._exploration.n_jobs):
        return results_data(result._exploration, True, memo)


def candidates_of(result: Result) -> Data:
    with threads(result._exploration.n_jobs):
        return candidates_data(result._exploration, True)


def map_of(result: Result, candidate: int) -> Data:
    return candidate_map(result._exploration.pool, candidate, True)


def _columns(table: Source, result: Result | None) -> list[Data]:
    head, roles = table.head(), result.roles if result else {}
    head, columns = head.take(slice(None, None, head.n_rows // _SAMPLE_ROWS + 1)), []
    for name, cells in list(head.columns.items())[:_MOST_COLUMNS]:
        samples = [cell[:_LONGEST_SAMPLE] for cell in dict.fromkeys(as_text(cells)) if cell.strip()]
        columns.append({"name": name, "samples": samples[:_SAMPLES], "role": roles.get(name, "")})
    return columns


def settings_of(session: Session, step: Step) -> Data:
    """What the columns are, and how they were read and used in the search that `step` made or tried."""
    options, table, columns = (
        session.result.options if step.method == "start" and session.result else step.arguments,
        None,
        [],
    )
    with suppress(InputError):
        table = session.table(step.reading)
        columns = _columns(table, session.result) if table else []
    return {
        "columns": columns,
        "nColumns": len(table.head().columns) if columns and table else 0,
        "options": {key: options[key] for key in COLUMN_OPTIONS if key in options},
        "reading": step.reading if session.origin.table and not session.origin.saved else None,
        "roles": [*dict.fromkeys(kind.role for kind in KINDS.values()), NAME, IGNORE],
        "labelsFile": table and labels_name(table),
    }


def progress_of(session: Session, result: Result) -> dict[str, Any]:
    """The steps so far, and the examples."""
    journal, by_name = session.journal, defaultdict(list)
    for row, name in result.examples.items():
        by_name[name].append(row)
    return {
        "history": [step.label for step in journal.steps],
        "at": journal.at,
        "chosen": journal.chosen,
        "python": session.python(),
        "examples": list(by_name.items()),
        "toName": result.rows_to_name,
    }
