"""Any path, array or frame as a source of rows. A file is parsed once if it fits, and otherwise streamed."""

import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.base.errors import InputError, check_choice
from skyclust.io.delimited import read_delimited
from skyclust.io.formats import read_json_lines, read_npy, read_parquet
from skyclust.io.frames import from_array, from_dask, from_frame
from skyclust.io.table import Cells, Source, Table, check_columns, in_memory
from skyclust.io.workbooks import read_workbook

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
            "parquet": lambda: read_parquet(path, verbatim),
            "npy": lambda: read_npy(path),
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


def _bytes_per_cell(column: Cells) -> float:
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


TableLike = Any
"""A path, a NumPy array, a pandas, Polars or Dask frame, or what `read_table` returns."""


def read_table(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
) -> Source:
    """Open a file as a table. Call this only to settle what skyclust would otherwise detect.

    Parameters
    ----------
    path : str or path
        CSV or TSV (gzipped too), xlsx, Parquet, JSON Lines or .npy, told apart by the name's ending.
    delimiter : str, optional
        The character between cells.
    encoding : str, optional
        Needed for anything but UTF-8, UTF-16 and Windows-1252.
    decimal : {".", ","}, optional
        The decimal mark.
    date_order : {"dmy", "mdy"}, optional
        Whether 01/02/2024 has the day or the month first.
    sheet : str, optional
        The sheet of a workbook. By default, the one with the most cells.
    """
    if decimal is not None:
        check_choice("decimal mark", decimal, [".", ","])
    if date_order is not None:
        check_choice("date order", date_order, ["dmy", "mdy"])
    return open_file(File(os.fspath(path), os.path.abspath(path), delimiter, encoding, decimal, date_order, sheet))


def as_source(table: TableLike) -> Source:
    if isinstance(table, Source):
        return table
    if isinstance(table, Table):
        return in_memory(table)
    if isinstance(table, str | os.PathLike):
        return read_table(table)
    if hasattr(type(table), "to_delayed") and hasattr(table, "columns"):
        return from_dask(table)
    return in_memory(from_frame(table) if hasattr(table, "columns") else from_array(table))
