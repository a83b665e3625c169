"""Runs the pieces of a study through joblib, keeping each finished piece so that a rerun resumes."""

import csv
import gc
import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np

from skyclust import __version__
from skyclust.base.errors import InputError
from skyclust.base.files import make_folder, replacing
from skyclust.base.threads import count_threads
from skyclust.io.writing import as_inert_cell
from skyclust.study.tables import Labelled

Row = dict[str, Any]
CACHE = "skyclust-cache"


class Piece(NamedTuple):
    function: Callable[..., list[Row]]
    labelled: Labelled
    settings: tuple[str | int, ...]

    def key(self) -> str:
        digest = hashlib.sha256(repr((__version__, self.labelled.group, self.labelled.name, self.settings)).encode())
        for column in (*self.labelled.table.columns.values(), self.labelled.truths):
            digest.update(column.tobytes() if isinstance(column, np.ndarray) else repr(column).encode())
        return digest.hexdigest()[:24]


def _run(piece: Piece) -> list[Row]:
    try:
        rows = piece.function(piece.labelled, *piece.settings)
    except InputError as error:
        rows = [{"error": f"{piece.settings[0]}: {error}"}]
    # A search leaves cycles of large arrays, which joblib would take for a leak.
    gc.collect()
    return [{"group": piece.labelled.group, "table": piece.labelled.name} | row for row in rows]


def claim_folder(out: Path) -> None:
    """A study writes many files, so it takes only a folder that is empty or already its own."""
    if out.is_dir() and any(out.iterdir()) and not (out / CACHE).is_dir():
        raise InputError(f"{str(out)!r} holds files that no study wrote. Choose another --out.")
    make_folder(out / CACHE)


def run_pieces(
    pieces: Sequence[Piece], out: Path, n_jobs: int | None, on_progress: Callable[[float], None]
) -> list[Row]:
    """Only this process touches the cache, so workers need no shared disk. Failures go to failures.csv."""
    claim_folder(out)
    paths = [out / CACHE / f"{piece.key()}.json" for piece in pieces]
    missing = [(piece, path) for piece, path in zip(pieces, paths, strict=True) if not path.exists()]
    on_progress(1 - len(missing) / len(pieces))
    parallel = joblib.Parallel(-1 if n_jobs is None else count_threads(n_jobs), return_as="generator", batch_size=1)
    for rows, (_, path) in zip(parallel(joblib.delayed(_run)(piece) for piece, _ in missing), missing, strict=True):
        with replacing(path) as temporary:
            temporary.write_text(json.dumps(rows))
        on_progress(1 / len(pieces))
    rows = [row for path in paths for row in json.loads(path.read_text())]
    failures = [row for row in rows if "error" in row]
    write_rows(out / "failures.csv", failures)
    if len(failures) == len(rows):
        raise InputError(f"Every table failed. The first, {rows[0]['table']!r}, with {rows[0]['error']}")
    return [row for row in rows if "error" not in row]


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    def cell(value: object) -> object:
        return as_inert_cell(value) if isinstance(value, str) else f"{value:.6g}" if isinstance(value, float) else value

    if not rows:
        path.unlink(missing_ok=True)
        return
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(name for row in rows for name in row)))
        writer.writeheader()
        writer.writerows({name: cell(value) for name, value in row.items()} for row in rows)


def grouped(rows: Sequence[Row], *names: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[name] for name in names), []).append(row)
    return groups
