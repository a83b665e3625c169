"""The user's table with more columns, as CSV or Parquet."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute

from skyclust.base.threads import parallel_map, threads
from skyclust.table.cells import looks_numeric
from skyclust.table.frames import texts_of
from skyclust.table.source import Source

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def as_inert_cell(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text, where it would run a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and cell.strip() != "-" and not looks_numeric(cell) else cell


def _csv_cell(cell: str) -> str:
    inert = as_inert_cell(cell)
    return '"{}"'.format(inert.replace('"', '""')) if _NEEDS_QUOTES.search(inert) else inert


def _csv_cells(column: Any) -> Any:
    """Arrow's own writer puts quotes around every text, and most columns of a CSV file are numbers as text."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.string())
    if column.type != pa.string():
        column = pa.array(texts_of(column.to_pylist()), pa.string())
    with suppress(pa.ArrowInvalid):
        if compute.all(compute.is_finite(column.cast(pa.float64()))).as_py():
            return column
    distinct = column.unique()
    cells = pa.array([_csv_cell(cell) for cell in texts_of(distinct.to_pylist())], pa.string())
    return cells.take(compute.index_in(column, distinct))


def _as_arrow(column: Any) -> Any:
    if isinstance(column, np.ndarray):
        return pa.array(column, mask=np.isnan(column))
    return pa.array(column, pa.string()) if isinstance(column, list | tuple) else column


def _extended(source: Source, added: Mapping[str, np.ndarray]) -> Iterator[tuple[list[str], list[Any], Any]]:
    start = 0
    for batch in source.read(True):
        rows = slice(start, start := start + batch.n_rows)
        names = [f"{name} (input)" if name in added else name for name in batch.columns]
        columns = [*batch.columns.values(), *(values[rows] for values in added.values())]
        yield [*names, *added], list(map(_as_arrow, columns)), batch.metadata


def write_csv(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file, threads(None):
        for number, (names, columns, _) in enumerate(_extended(source, added)):
            lines = compute.binary_join_element_wise(*parallel_map(_csv_cells, columns), ",", null_handling="replace")
            file.write("\n".join([",".join(map(_csv_cell, names))] * (not number) + [*lines.to_pylist(), ""]))


def write_parquet(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    from pyarrow import parquet

    batches = (pa.table(columns, names, metadata=metadata) for names, columns, metadata in _extended(source, added))
    first = next(batches)
    repeating = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with path.open("wb") as file, parquet.ParquetWriter(file, first.schema, use_dictionary=repeating) as writer:
        writer.write_table(first)
        for batch in batches:
            writer.write_table(batch)
