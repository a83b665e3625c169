"""A desk that opens files: the one that the command was given, those dropped on the page, and the example."""

import os
import zipfile
from dataclasses import replace
from pathlib import Path

from skyclust.app.desk import Answer, Desk, Request
from skyclust.app.page import ASSETS
from skyclust.app.session import Input, Origin, Session
from skyclust.app.steps import Step, field_of
from skyclust.app.store import Folder, Store
from skyclust.base.errors import InputError
from skyclust.persistence.container import MANIFEST
from skyclust.report.layout import Data

MOST_UPLOAD_BYTES = 10**9
_EXAMPLE = ASSETS / "penguins.csv"


def _is_saved_result(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as packed:
            return MANIFEST in packed.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


class FileDesk(Desk):
    def __init__(self, given: str | None) -> None:
        super().__init__()
        self.store = Store()
        self._openable: dict[str, Input] = {}
        """By the key of its folder. Started on one file, the page learns nothing of earlier work on others."""
        if given is None:
            dropped = {folder.key: path for folder in self.store.folders() if (path := folder.dropped)}
            self._openable = {key: Input(path, path.name) for key, path in dropped.items()}
        elif not (os.path.isfile(given) or os.path.isdir(given)):
            raise InputError(f"There is no file {given!r}.")
        else:
            self.submit(lambda: self._open(Input(Path(given).absolute(), given)))

    def _open(self, file: Input, folder: Folder | None = None, first: Step | None = None) -> None:
        folder = folder or self.store.folder_for(file.path)
        self._openable[folder.key] = file
        if _is_saved_result(file.path):
            self.begin(Session(Origin(saved=file), folder), Step("start", "Open the result"))
        else:
            self.begin(Session(Origin(table=file), folder), first or Step("explore", "Search the table"))

    def receive(self, upload: Path, is_for_result: bool) -> None:
        """Open a dropped file, or add it to a saved result as its table."""
        session = self.session
        if not is_for_result:
            self._leave()
            folder = self.store.folder_for(upload)
            return self._open(Input(folder.take(upload), upload.name), folder)
        if session is None or session.origin.saved is None:
            raise InputError("Only a saved result can be given its table.")
        # Its folder has no journal, so it is never offered as work of its own.
        table = Input(self.store.folder_for(upload).take(upload), upload.name)
        with_table = Session(replace(session.origin, table=table), session.folder)
        ready = with_table.prepare_return(session.journal.at, self._task.advance)
        self._show(with_table, *ready)
        session.close()
        self.session = with_table

    def _cause(self, error: BaseException) -> str:
        """A dropped file goes by its own name, and not by that of its copy."""
        cause = super()._cause(error)
        for folder in self.store.folders():
            if copy := folder.dropped:
                cause = cause.replace(repr(str(copy)), repr(copy.name))
        return cause

    def _view(self) -> Data:
        recent = [
            {"key": folder.key, "name": Path(file.shown).name, "nSteps": journal.at + 1}
            for folder in (self.store.folders() if self.session is None or self.session.result is None else ())
            if (file := self._openable.get(folder.key)) and file.path.exists() and (journal := folder.read()).steps
        ]
        return super()._view() | {"files": {"recent": recent, "mostBytes": MOST_UPLOAD_BYTES}}

    def _leave(self) -> None:
        if self.session:
            self.session.close()
            if self.session.folder and not self.session.journal.steps:
                self.session.folder.remove()
        self.session, self._shortlist, self._version = None, {}, self._version + 1

    def _answer(self, request: Request) -> Answer | None:
        match request.get("kind"):
            case "example":
                self._leave()
                first = Step("explore", "Search the table", {"exclude": ["species"]})
                self._open(Input(_EXAMPLE, str(_EXAMPLE)), first=first)
            case "leave":
                self._leave()
            case "resume" | "forget" as kind:
                if (file := self._openable.get(key := field_of(request, "key", str))) is None:
                    raise InputError("That work is no longer kept.")
                self._leave()
                if kind == "resume":
                    self._open(file)
                else:
                    Folder(self.store.path / key).remove()
            case _:
                return super()._answer(request)
        return None
