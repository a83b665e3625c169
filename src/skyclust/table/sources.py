"""Paths, arrays and data frames, each read as a `Table`."""

import os
from typing import Any

import numpy as np

from skyclust.base.errors import InputError
from skyclust.table.table import Column, Table, default_names, distinct_names
from skyclust.table.text_files import read_text_file

TableLike = Any
"""A path, a NumPy array, a pandas or Polars frame, or the `Table` from `read_table`."""


def read_table(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Table:
    """Read a CSV or TSV file. Call this only to settle what skyclust would otherwise detect.

    Parameters
    ----------
    path : str or path
    delimiter : str, optional
        The character between cells.
    encoding : str, optional
        Needed for anything but UTF-8, UTF-16 and Windows-1252.
    decimal : {".", ","}, optional
        The decimal mark.
    """
    try:
        return read_text_file(os.fspath(path), delimiter, encoding, decimal)
    except OSError as error:
        raise InputError(f"Cannot read {os.fspath(path)!r}: {error.strerror or error}.") from error


def as_table(table: TableLike) -> Table:
    if isinstance(table, Table):
        return table
    if isinstance(table, str | os.PathLike):
        return read_table(table)
    return _from_frame(table) if hasattr(table, "columns") else _from_array(table)


def _as_text(cells: list[object]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in cells]


def _from_frame(native: Any) -> Table:
    import narwhals as nw

    try:
        frame = nw.from_native(native, eager_only=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use this {type(native).__name__} as a table: {error}") from error
    columns: list[Column] = []
    for series in frame.iter_columns():
        if series.dtype.is_numeric():
            columns.append(series.cast(nw.Float64).to_numpy())
        else:
            cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
            columns.append(_as_text([None if is_null else cell for cell, is_null in cells]))
    names = distinct_names([str(name) for name in frame.columns])
    return Table(dict(zip(names, columns, strict=True)), len(frame))


def _from_array(given: Any) -> Table:
    if hasattr(given, "toarray"):
        raise InputError("Sparse matrices are not supported. Pass matrix.toarray().")
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InputError("The rows of the table differ in length.") from error
    if array.ndim not in (1, 2):
        found = f"an array of shape {array.shape}" if array.ndim else f"a {type(given).__name__}"
        raise InputError(f"A table is a path, a data frame, or an array of rows and columns, not {found}.")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass the real and imaginary parts as columns.")
    if np.ma.is_masked(given):
        array = np.where(given.mask, np.nan, array)
    array = array[:, None] if array.ndim == 1 else array
    columns: list[Column]
    if array.dtype.kind in "biuf":
        columns = list(array.astype(np.float64, copy=False).T)
    else:
        columns = [_as_text(list(column)) for column in array.T]
    return Table(dict(zip(default_names(len(columns)), columns, strict=True)), len(array), has_names=False)
