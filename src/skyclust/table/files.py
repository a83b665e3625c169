"""A file of any format as a source of rows: parsed once if it is small enough to keep, and otherwise streamed."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from skyclust.base.errors import InputError
from skyclust.table import typed_files
from skyclust.table.json_lines import read_json_lines
from skyclust.table.limits import check_columns
from skyclust.table.source import Source, in_memory
from skyclust.table.table import Column, Table
from skyclust.table.text_files import read_delimited
from skyclust.table.workbooks import read_workbook

_KEPT_BYTES = 320 * 2**20
_CELLS_WEIGHED = 200
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".npy": "npy", ".xlsx": "xlsx", ".xlsm": "xlsx"}
_FORMATS |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl")


def file_format(path: str | os.PathLike[str]) -> str:
    return _FORMATS.get(Path(os.fspath(path).lower().removesuffix(".gz")).suffix, "csv")


@dataclass(frozen=True)
class File:
    name: str
    location: str
    delimiter: str | None
    encoding: str | None
    decimal: str | None
    date_order: str | None
    sheet: str | None

    def batches(self, verbatim: bool) -> Iterator[Table]:
        # Messages use the name as typed, for as long as the working directory lets it find the file.
        path = self.name if os.path.abspath(self.name) == self.location else self.location
        readers = {
            "csv": lambda: read_delimited(path, self.delimiter, self.encoding, self.decimal, verbatim),
            "jsonl": lambda: read_json_lines(path, self.encoding, verbatim),
            "xlsx": lambda: iter([read_workbook(path, self.sheet)]),
            "parquet": lambda: typed_files.read_parquet(path, verbatim),
            "npy": lambda: typed_files.read_npy(path),
        }
        try:
            for batch in readers[file_format(path)]():
                yield replace(batch, decimal=self.decimal, date_order=self.date_order)
        except (OSError, EOFError) as error:
            raise InputError(f"Cannot read {path!r}: {getattr(error, 'strerror', None) or error}.") from error

    def stamp(self) -> tuple[int, int] | None:
        status = os.stat(self.location) if os.path.isfile(self.location) else None
        return status and (status.st_size, status.st_mtime_ns)


@dataclass(frozen=True)
class _OpenFile:
    file: File
    stamp: tuple[int, int] | None
    names: list[str]
    kept: list[Table] | None

    def __call__(self, verbatim: bool) -> Iterator[Table]:
        for batch in self._reread(verbatim) if verbatim or self.kept is None else self.kept:
            if list(batch.columns) != self.names:
                blank = [""] * batch.n_rows
                batch = replace(batch, columns={name: batch.columns.get(name, blank) for name in self.names})
            yield batch

    def _reread(self, verbatim: bool) -> Iterator[Table]:
        for batch in self.file.batches(verbatim):
            if self.file.stamp() != self.stamp:
                raise InputError(f"{self.file.name!r} changed while it was in use, so labels would not fit its rows.")
            yield batch


def _bytes_per_cell(column: Column) -> float:
    if isinstance(column, np.ndarray):
        return 8
    strings = {id(cell): cell for cell in column[:_CELLS_WEIGHED]}
    return 8 + sum(map(sys.getsizeof, strings.values())) / _CELLS_WEIGHED


def open_file(file: File) -> Source:
    stamp, batches, kind = file.stamp(), file.batches(False), file_format(file.name)
    leading, size = list[Table](), 0.0
    while (size <= _KEPT_BYTES or len(leading) < 2) and (batch := next(batches, None)):
        leading.append(batch)
        size += batch.n_rows * sum(map(_bytes_per_cell, batch.columns.values()))
    if not leading:
        raise InputError(f"{file.name!r} is empty.")
    # These formats lose nothing that the copy with labels needs.
    if len(leading) == 1 and kind not in ("parquet", "jsonl"):
        return in_memory(leading[0], file.location)
    if stamp is None:
        raise InputError(f"{file.name!r} is too long to read from a pipe. Save it as a file.")
    # In JSON Lines, a column may first appear on any line.
    named = chain(leading, batches if kind == "jsonl" else ())
    names = list(dict.fromkeys(name for batch in named for name in batch.columns))
    check_columns(len(names))
    return Source(_OpenFile(file, stamp, names, leading if size <= _KEPT_BYTES else None), file.location)
