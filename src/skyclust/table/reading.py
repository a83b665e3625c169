"""Any path, array or data frame as a source of rows."""

import os
from typing import Any

from skyclust.base.errors import check_choice
from skyclust.table.dask_frames import from_dask
from skyclust.table.files import File, open_file
from skyclust.table.frames import from_array, from_frame
from skyclust.table.source import Source, in_memory
from skyclust.table.table import Table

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
