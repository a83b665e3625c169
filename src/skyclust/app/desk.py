"""Answers the live page's requests, one at a time on a thread of its own, whatever carries them."""

import logging
import tempfile
import zipfile
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event
from typing import Any

from skyclust.api.export import REPORT, RESULT, SCRIPT, export_writers
from skyclust.api.first_run import is_compiling
from skyclust.api.result import Result
from skyclust.app import views
from skyclust.app.session import Session
from skyclust.app.steps import COLUMN_OPTIONS, Step, field_of, position_in, settings_in, step_for
from skyclust.app.store import Journal
from skyclust.base.errors import InputError, check_choice
from skyclust.base.threads import Cancelled, cancellable
from skyclust.io.sources import READING_OPTIONS
from skyclust.model.sql import DIALECTS
from skyclust.report.layout import Data
from skyclust.report.memo import Memo
from skyclust.report.pages import write_page

Request = Mapping[str, Any]
Answer = Data | bytes
BUNDLE = "export.zip"


@dataclass
class _Task:
    cancelled: Event = field(default_factory=Event)
    share: float = 0.0

    def advance(self, share: float) -> None:
        self.share = min(self.share + share, 1.0)


class Desk:
    def __init__(self) -> None:
        self.session: Session | None = None
        self._worker, self._task = ThreadPoolExecutor(1), _Task()
        self._memo, self._shortlist, self._version = Memo(), dict[str, Any](), 0
        self._failed: tuple[Step, str] | None = None
        """A first search that did not succeed, and why."""

    def close(self) -> None:
        self._task.cancelled.set()
        self._worker.shutdown(cancel_futures=True)
        if self.session:
            self.session.close()

    def ask(self, request: Request) -> Future[Answer]:
        if request.get("kind") not in ("progress", "cancel"):
            return self.submit(lambda: self._answer(request))
        if request["kind"] == "cancel":
            self._task.cancelled.set()
        answer = Future[Answer]()
        answer.set_result({"share": self._task.share, "isFirstRun": is_compiling()})
        return answer

    def submit(self, work: Callable[[], Answer | None]) -> Future[Answer]:
        """Work that has no answer of its own is answered with the view."""
        return self._worker.submit(self._attempt, work)

    def _attempt(self, work: Callable[[], Answer | None]) -> Answer:
        self._task = _Task()
        try:
            with cancellable(self._task.cancelled):
                answer = work()
            return answer or {"view": self._view()}
        except (Cancelled, Exception) as error:
            return {"view": self._view(), "error": self._cause(error), "isCancelled": isinstance(error, Cancelled)}

    def _cause(self, error: BaseException) -> str:
        if isinstance(error, Cancelled):
            return "The search was stopped."
        if isinstance(error, MemoryError):
            return "There is not enough memory for this table. Use fewer of its rows or columns."
        if isinstance(error, InputError):
            return str(error)
        logging.getLogger("skyclust").error("A step failed.", exc_info=error)
        return f"This step failed with an error in skyclust ({type(error).__name__}: {error})."

    def begin(self, session: Session, first: Step) -> None:
        """Go on where the session's journal ends, or else take its first step."""
        self.session, self._failed, self._shortlist, self._memo = session, None, {}, Memo()
        self._version += 1
        self._take(session, first, is_resumed=bool(session.journal.steps))

    def _take(self, session: Session, step: Step, is_resumed: bool = False) -> None:
        try:
            advance, at = self._task.advance, session.journal.at
            self._show(
                session, *(session.prepare_return(at, advance) if is_resumed else session.prepare(step, advance))
            )
        except (Cancelled, Exception) as error:
            if session.result is not None:
                raise
            self._failed = session.since_search[0] if is_resumed else step, self._cause(error)

    def _show(self, session: Session, journal: Journal, result: Result) -> None:
        """A step counts only once its page is made, so that one which fails or is cancelled changes nothing."""
        shortlist = views.shortlist_of(result, self._memo)
        session.commit(replace(journal, chosen=journal.chosen * (journal.chosen < len(shortlist["results"]))), result)
        self._shortlist, self._failed, self._version = shortlist, None, self._version + 1

    def _view(self) -> Data:
        if (session := self.session) is None:
            return {"version": self._version, "work": None}
        file = session.origin.saved or session.origin.table
        work: Data = {"name": file and Path(file.shown).name}
        if session.result is None:
            step, problem = self._failed or (Step("start", ""), "")
            work |= views.settings_of(session, step) | {"problem": problem}
        else:
            work |= views.settings_of(session, session.since_search[0]) | views.progress_of(session, session.result)
        return {"version": self._version, "work": work | {"shortlist": self._shortlist or None}}

    def _answer(self, request: Request) -> Answer | None:
        kind, session = field_of(request, "kind", str), self.session
        if kind == "view":
            return None
        if request.get("version") != self._version or session is None:
            raise InputError("The work was changed in another window, and this page has now caught up. Try again.")
        if kind == "explore":
            reading, columns = (
                settings_in(request, "reading", READING_OPTIONS),
                settings_in(request, "options", COLUMN_OPTIONS),
            )
            self._take(session, session.search_step(reading, columns))
            return None
        if (result := session.result) is None:
            raise InputError("There is no result yet.")
        match kind:
            case "return":
                at = position_in(request, "step", len(session.journal.steps))
                self._show(session, *session.prepare_return(at, self._task.advance))
            case "choose":
                session.commit(replace(session.journal, chosen=position_in(request, "clustering", len(result))), result)
                return {"chosen": session.journal.chosen}
            case "candidates":
                return {"candidates": views.candidates_of(result)}
            case "map":
                return {"map": views.map_of(result, position_in(request, "candidate", len(result.candidates)))}
            case "file":
                return _file(request, result, session)
            case _:
                self._take(session, step_for(request, result))
        return None


def _file(request: Request, result: Result, session: Session) -> bytes:
    """One of the files that the commands write, or all of those that `export` does."""
    chosen, name = result[position_in(request, "clustering", len(result))], field_of(request, "name", str)
    dialect, include_rows = field_of(request, "dialect", str), field_of(request, "includeRows", bool)
    check_choice("dialect", dialect, DIALECTS)
    exported = export_writers(chosen, session.table(session.since_search[0].reading), dialect, include_rows)
    others = {RESULT: result.save, REPORT: lambda path: write_page(path, result.html(include_rows=include_rows))}
    check_choice("file", name, [BUNDLE, *exported, *others])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        if name == BUNDLE:
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
                for part, write in exported.items():
                    with suppress(*[InputError] * (part == SCRIPT)):
                        write(Path(folder, part))
                        bundle.write(Path(folder, part), part)
        else:
            (exported | others)[name](path)
        return path.read_bytes()
