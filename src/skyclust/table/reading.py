"""Any path, array or data frame as a source of rows."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from skyclust.base.errors import InputError, check_choice
from skyclust.table import typed_files
from skyclust.table.frames import from_array, from_dask, from_frame
from skyclust.table.json_lines import read_json_lines
from skyclust.table.source import Source, in_memory
from skyclust.table.table import Table
from skyclust.table.text_files import read_delimited
from skyclust.table.workbooks import read_workbook

TableLike = Any
"""A path, a NumPy array, a pandas, Polars or Dask frame, or what `read_table` returns."""


def file_format(path: str | os.PathLike[str]) -> str:
    suffix = Path(os.fspath(path).lower().removesuffix(".gz")).suffix
    formats = {
        ".parquet": "parquet",
        ".pq": "parquet",
        ".npy": "npy",
        ".jsonl": "jsonl",
        ".ndjson": "jsonl",
        ".json": "jsonl",
    }
    return (formats | dict.fromkeys([".xlsx", ".xlsm"], "xlsx")).get(suffix, "csv")


@dataclass(frozen=True)
class _FileReader:
    name: str
    location: str
    delimiter: str | None
    encoding: str | None
    decimal: str | None
    date_order: str | None
    sheet: str | None

    def __call__(self, verbatim: bool) -> Iterator[Table]:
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
    name = os.fspath(path)
    if decimal is not None:
        check_choice("decimal mark", decimal, [".", ","])
    if date_order is not None:
        check_choice("date order", date_order, ["dmy", "mdy"])
    read = _FileReader(name, os.path.abspath(name), delimiter, encoding, decimal, date_order, sheet)
    first = list(islice(read(False), 2))
    if len(first) == 1 and file_format(name) not in ("parquet", "jsonl"):
        return in_memory(first[0], read.location)
    if not os.path.isfile(name):
        raise InputError(f"{name!r} is too long to read from a pipe. Save it as a file.")
    return Source(read, read.location)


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
