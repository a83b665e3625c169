"""Work on disk, in folders that only their owner can read: the steps, their results, and any file that was dropped."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from ast import literal_eval
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from platformdirs import user_state_path

from skyclust.api.result import Result
from skyclust.app.steps import Step
from skyclust.base.errors import InputError
from skyclust.base.files import replacing

MOST_KEPT = 20
_JOURNAL, _DROPPED, _VERSION = "steps.json", "dropped", 1


@dataclass(frozen=True)
class Journal:
    steps: tuple[Step, ...] = ()
    at: int = -1
    """The current step. Those after it have been undone."""
    chosen: int = 0


def _digest(path: Path) -> str:
    """Work belongs to a table's content, wherever the file is moved."""
    digest = hashlib.sha256()
    for part in sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]:
        with part.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


class Folder:
    """The work on one file."""

    def __init__(self, path: Path) -> None:
        self.path, self.key = path, path.name

    def read(self) -> Journal:
        """A journal that is missing, damaged or from a later release counts as empty."""
        with suppress(OSError, ValueError, LookupError, TypeError, SyntaxError):
            saved = json.loads((self.path / _JOURNAL).read_text("utf-8"))
            if saved["version"] == _VERSION:
                return Journal(tuple(Step(*literal_eval(one)) for one in saved["steps"]), saved["at"], saved["chosen"])
        return Journal()

    def write(self, journal: Journal) -> None:
        # JSON would turn the rows in a dict of examples into text.
        saved = vars(journal) | {"version": _VERSION, "steps": [repr(astuple(one)) for one in journal.steps]}
        with replacing(self.path / _JOURNAL) as temporary:
            temporary.write_text(json.dumps(saved), "utf-8")

    def snapshot(self, key: str) -> Path:
        return self.path / f"{key}.skyclust"

    def keep(self, key: str, result: Result, wanted: set[str]) -> None:
        """Save the result of a step, and drop those of abandoned steps. A step without one is run again."""
        with suppress(InputError, OSError):
            result.save(self.snapshot(key))
            for path in self.path.glob("*.skyclust"):
                if path.stem not in wanted:
                    path.unlink()

    @property
    def dropped(self) -> Path | None:
        return next((self.path / _DROPPED).glob("*"), None)

    def take(self, upload: Path) -> Path:
        """Move a dropped file in, in place of any earlier copy."""
        shutil.rmtree(self.path / _DROPPED, ignore_errors=True)
        return upload.parent.rename(self.path / _DROPPED) / upload.name

    def shrink(self) -> None:
        """Keep only the steps, which run again if the file is opened once more."""
        used = self.path.stat()
        shutil.rmtree(self.path / _DROPPED, ignore_errors=True)
        for snapshot in self.path.glob("*.skyclust"):
            snapshot.unlink()
        os.utime(self.path, ns=(used.st_atime_ns, used.st_mtime_ns))

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


class Store:
    def __init__(self) -> None:
        self.path = user_state_path("skyclust", appauthor=False) / "work"
        try:
            self.path.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot keep work in {str(self.path)!r}: {error.strerror}.") from error

    def folders(self) -> list[Folder]:
        """The one that was used last comes first."""
        return [Folder(path) for path in sorted(self.path.iterdir(), key=os.path.getmtime, reverse=True)]

    def folder_for(self, file: Path) -> Folder:
        try:
            path = self.path / _digest(file)
        except OSError as error:
            raise InputError(f"Cannot read {str(file)!r}: {error.strerror}.") from error
        path.mkdir(exist_ok=True)
        os.utime(path)
        for old in self.folders()[MOST_KEPT:]:
            old.shrink()
        return Folder(path)

    def place_for_upload(self, name: str) -> Path:
        """Under its own name as far as that is one plain name, in a new folder."""
        plain = re.sub(r'[\x00-\x1f\\/:*?"<>|]', "_", name).strip(". ").encode(errors="replace")[-150:]
        return Path(tempfile.mkdtemp(dir=self.path)) / (plain.decode(errors="ignore") or "table")
