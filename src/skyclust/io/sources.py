"""Any path, array or frame as a source of rows. A file is parsed once if it fits, and otherwise streamed."""

import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
from scipy.sparse import issparse

from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.io.arrow import parquet_files, read_feather, read_parquet, read_parquet_folder
from skyclust.io.delimited import read_delimited
from skyclust.io.frames import from_array, from_dask, from_frame, read_npy
from skyclust.io.matrix import Matrix
from skyclust.io.records import json_kind, read_json, read_json_lines
from skyclust.io.sparse import from_anndata, from_sparse, read_h5ad
from skyclust.io.statistical import PACKAGES, is_arff, read_arff, read_package
from skyclust.io.streams import Stream
from skyclust.io.table import Cells, Source, Table, check_columns, in_memory
from skyclust.io.transposing import transposed
from skyclust.io.values import Moments
from skyclust.io.workbooks import read_workbook

_KEPT_BYTES = 320 * 2**20
_CELLS_WEIGHED = 200
_START_BYTES = 2**20


class _Format(NamedTuple):
    name: str
    options: tuple[str, ...] = ()
    """Those that bear on it, beyond the decimal mark and the order of dates, which bear on text in any format."""
    keeps_cells: bool = False
    """Whether a single batch has all that the copy with labels needs."""


_FORMATS = {
    "text": _Format("delimited text", ("delimiter", "encoding", "header", "skip"), True),
    "workbook": _Format("a workbook", ("sheet", "header", "skip"), True),
    "arff": _Format("an ARFF file", ("encoding",), True),
    "json": _Format("JSON", ("encoding",)),
    "jsonl": _Format("JSON Lines", ("encoding",)),
    "parquet": _Format("Parquet"),
    "folder": _Format("a folder of Parquet files"),
    "feather": _Format("Feather"),
    "npy": _Format("a .npy array of numbers or text", (), True),
    "h5ad": _Format("an AnnData file", (), True),
} | {kind: _Format(name, ("encoding",)) for kind, name in PACKAGES.items()}
_DAMAGE = (ValueError, LookupError, EOFError, RecursionError, NotImplementedError, OverflowError, ParseError)
"""What the libraries raise for a damaged file, beside errors of their own."""


@dataclass(frozen=True)
class _Options:
    delimiter: str | None
    encoding: str | None
    decimal: str | None
    date_order: str | None
    sheet: str | None
    header: int | None
    skip: int | None


@contextmanager
def _reading(name: str, kind: str | None = None) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(
            f"There is not enough memory to read {name!r}. Close other programs, or pass a part of it."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot read {name!r}: {error.strerror or error}.") from error
    except BaseException as error:
        is_theirs = type(error).__module__.lstrip("_").startswith(("pyarrow", "python_calamine", "pyo3", "tokenize"))
        is_damage = isinstance(error, (*_DAMAGE, zlib.error, lzma.LZMAError, zipfile.BadZipFile))
        # Delimited text is parsed here, so any other error is ours.
        if not (is_theirs or is_damage) or (kind == "text" and isinstance(error, ValueError | LookupError)):
            raise
        what = f" as {_FORMATS[kind].name}" if kind else ""
        raise InputError(f"Cannot read {name!r}{what}: {str(error).rstrip('.')}.") from error


class _File:
    def __init__(self, name: str, options: _Options) -> None:
        with _reading(name):
            self.stream = Stream(name)
            self.kind, self._encoding, self._options = self.stream.kind, "", options
            self._first_stamp = self._stamp()
            if self.kind == "text":
                self._encoding = options.encoding or self.stream.detect_encoding()
                start = next(self.stream.blocks(self._encoding, _START_BYTES, 0), b"").decode()
                self.kind = "arff" if is_arff(start) else json_kind(start, name) or "text"
        self.format = _FORMATS[self.kind]
        for option in ("delimiter", "encoding", "sheet", "header", "skip"):
            if getattr(options, option) is not None and option not in self.format.options:
                raise InputError(f"--{option} would have no effect, since {name!r} is {self.format.name}.")

    def _stamp(self) -> list[tuple[int, int]]:
        paths = parquet_files(self.stream.path) if self.kind == "folder" else [self.stream.path]
        return [(status.st_size, status.st_mtime_ns) for status in map(os.stat, paths)]

    def _read(self, verbatim: bool) -> Iterator[Table]:
        stream, encoding, given = self.stream, self._encoding, self._options
        match self.kind:
            case "text":
                layout = given.delimiter, given.decimal, given.header, given.skip
                return read_delimited(stream, encoding, *layout, verbatim)
            case "workbook":
                return read_workbook(stream.path, given.sheet, given.header, given.skip)
            case "arff":
                return read_arff(stream, encoding)
            case "json" | "jsonl":
                return (read_json if self.kind == "json" else read_json_lines)(stream, encoding, verbatim)
            case "parquet" | "feather":
                return (read_parquet if self.kind == "parquet" else read_feather)(stream.path, verbatim)
            case "folder":
                return read_parquet_folder(stream.path, stream.name, verbatim)
            case "h5ad":
                return read_h5ad(stream.path)
            case "npy":
                return read_npy(stream.path)
        return read_package(stream, given.encoding, verbatim)

    def batches(self, verbatim: bool) -> Iterator[Table]:
        given, name = self._options, self.stream.name
        is_a_guess = self._encoding and not given.encoding and not self._encoding.lower().startswith(("utf", "ascii"))
        notes = [f"The file was read as {self._encoding}. If letters look wrong, use --encoding."] if is_a_guess else []
        with _reading(name, self.kind):
            for batch in self._read(verbatim):
                if self._stamp() != self._first_stamp:
                    raise InputError(f"{name!r} changed while it was in use, so labels would not fit its rows.")
                yield replace(batch, decimal=given.decimal, date_order=given.date_order, notes=notes + batch.notes)
                notes = []


@dataclass(frozen=True)
class _OpenFile:
    file: _File
    names: list[str]
    kept: list[Table] | None

    def __call__(self, verbatim: bool) -> Iterator[Table]:
        for batch in self.file.batches(verbatim) if verbatim or self.kept is None else self.kept:
            if list(batch.columns) != self.names:
                blank = [""] * batch.n_rows
                batch = replace(batch, columns={name: batch.columns.get(name, blank) for name in self.names})
            yield batch


def _bytes_per_cell(column: Cells) -> float:
    if isinstance(column, np.ndarray | Moments):
        return 8
    if isinstance(column, Matrix):
        return 8 * column.values.shape[1]
    strings = {id(cell): cell for cell in column[:_CELLS_WEIGHED]}
    return 8 + sum(map(sys.getsizeof, strings.values())) / _CELLS_WEIGHED


def _open(name: str, options: _Options) -> Source:
    file, path = _File(name, options), os.path.abspath(name)
    batches, leading, size = file.batches(False), list[Table](), 0.0
    while (size <= _KEPT_BYTES or len(leading) < 2) and (batch := next(batches, None)):
        leading.append(batch)
        size += batch.n_rows * sum(map(_bytes_per_cell, batch.columns.values()))
    if len(leading) == 1 and file.format.keeps_cells:
        return in_memory(leading[0], path)
    # In JSON Lines, a column may first appear on any line.
    named = chain(leading, batches if file.kind == "jsonl" else ())
    names = list(dict.fromkeys(name for batch in named for name in batch.columns))
    check_columns(len(names))
    kept = leading if size <= _KEPT_BYTES or len(leading) == 1 else None
    return Source(_OpenFile(file, names, kept), path, is_typed=file.kind in ("parquet", "folder", "feather"))


READING_OPTIONS = ("delimiter", "encoding", "decimal", "date_order", "sheet", "header", "skip", "transpose")
TableLike = Any
"""A path, a dense or sparse array, AnnData, a pandas, Polars, Arrow or Dask frame, or what `read_table` returns."""


def read_table(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    header: int | None = None,
    skip: int | None = None,
    transpose: bool = False,
) -> Source:
    """Open a file as a table. Call this only to settle what skyclust would otherwise detect.

    Parameters
    ----------
    path : str or path
        Delimited text, a workbook, Parquet or a folder of it, Feather, JSON, ARFF, .npy, .h5ad, or a file of SPSS,
        Stata or SAS, told apart by content, and compressed or not. "-" is standard input.
    delimiter : str, optional
        The character between cells. A space stands for any run of spaces and tabs.
    encoding : str, optional
        Needed for anything but UTF-8, UTF-16 and Windows-1252.
    decimal : {".", ","}, optional
        The decimal mark.
    date_order : {"dmy", "mdy"}, optional
        Whether 01/02/2024 has the day or the month first.
    sheet : str, optional
        The sheet of a workbook. By default, the visible one with the most cells.
    header : int or bool, optional
        How many rows the header has. Unlike in pandas, 0 or False means that there is none.
    skip : int, optional
        How many lines stand above the table.
    transpose : bool, default False
        For samples in columns. The header then names the rows, and the first column names the columns.

    Returns
    -------
    table
        What `explore`, `choose_k`, `score` and `predict` take in place of a path.

    Examples
    --------
    >>> import skyclust
    >>> table = skyclust.read_table("examples/penguins.csv", delimiter=",", header=1)
    >>> skyclust.explore(table)[0].labels.shape
    (344,)
    """
    if decimal is not None:
        check_choice("decimal mark", decimal, [".", ","])
    if date_order is not None:
        check_choice("date order", date_order, ["dmy", "mdy"])
    if header is not None:
        header = int(header) if isinstance(header, bool) else check_whole_number("header", header, 0)
    if skip is not None:
        skip = check_whole_number("skip", skip, 0)
    source = _open(os.fspath(path), _Options(delimiter, encoding, decimal, date_order, sheet, header, skip))
    return in_memory(transposed(source), source.path) if transpose else source


def as_source(table: TableLike) -> Source:
    if isinstance(table, Source):
        return table
    if isinstance(table, Table):
        return in_memory(table)
    if isinstance(table, str | os.PathLike):
        return read_table(table)
    if issparse(table):
        return in_memory(from_sparse(table))
    if type(table).__module__.startswith("anndata"):
        return in_memory(from_anndata(table))
    # Asking a lazy frame for its columns would run its query.
    is_frame = hasattr(type(table), "columns") or hasattr(table, "columns")
    if is_frame and hasattr(type(table), "to_delayed"):
        return from_dask(table)
    return in_memory(from_frame(table) if is_frame else from_array(table))
