"""The user's table with more columns, as CSV or Parquet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.base.threads import parallel_map, threads
from skyclust.table.cells import looks_numeric
from skyclust.table.frames import texts_of
from skyclust.table.source import Source
from skyclust.table.table import Table

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def as_inert_cell(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text, where it would run a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and cell.strip() != "-" and not looks_numeric(cell) else cell


def _csv_cell(cell: str) -> str:
    inert = as_inert_cell(cell)
    return '"{}"'.format(inert.replace('"', '""')) if _NEEDS_QUOTES.search(inert) else inert


def _csv_cells(cells: Sequence[str]) -> list[str]:
    written = {cell: _csv_cell(cell) for cell in set(cells)}
    return [written[cell] for cell in cells]


def _as_arrow(column: Any) -> Any:
    import pyarrow as pa

    if isinstance(column, np.ndarray):
        return pa.array(column, mask=np.isnan(column))
    return pa.array(column, pa.string()) if isinstance(column, list | tuple) else column


def _arrow_csv_cells(column: Any) -> Any:
    """Arrow's own writer puts quotes around every text, and most columns of a CSV file are numbers as text."""
    import pyarrow as pa
    from pyarrow import compute

    column = _as_arrow(column)
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.string())
    with suppress(pa.ArrowInvalid):
        if column.type == pa.string() and compute.all(compute.is_finite(column.cast(pa.float64()))).as_py():
            return column
    return pa.array(_csv_cells(texts_of(column.to_pylist())), pa.string())


def _csv_lines(own: list[Any], added: list[np.ndarray]) -> list[str]:
    # A small file is all text already, and loading Arrow would take longer than writing it.
    if all(isinstance(column, list | tuple) for column in own):
        columns = [*map(_csv_cells, own), *(np.char.lower(values.astype(str)).tolist() for values in added)]
        return list(map(",".join, zip(*columns, strict=True)))
    from pyarrow import compute

    columns = parallel_map(_arrow_csv_cells, [*own, *added])
    return compute.binary_join_element_wise(*columns, ",", null_handling="replace").to_pylist()


def _batches(source: Source, added: Mapping[str, np.ndarray]) -> Iterator[tuple[list[str], Table, list[np.ndarray]]]:
    """The names of all columns, a batch, and its part of the added columns."""
    start = 0
    for batch in source.read(True):
        rows = slice(start, start := start + batch.n_rows)
        names = [f"{name} (input)" if name in added else name for name in batch.columns]
        yield [*names, *added], batch, [values[rows] for values in added.values()]


def write_csv(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file, threads(None):
        for number, (names, batch, more) in enumerate(_batches(source, added)):
            header = [] if number else [",".join(_csv_cells(names))]
            file.write("\n".join([*header, *_csv_lines(list(batch.columns.values()), more), ""]))


def write_parquet(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    batches = (
        pa.table(list(map(_as_arrow, [*batch.columns.values(), *more])), names, metadata=batch.metadata)
        for names, batch, more in _batches(source, added)
    )
    first = next(batches)
    repeating = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    with path.open("wb") as file, parquet.ParquetWriter(file, first.schema, use_dictionary=repeating) as writer:
        writer.write_table(first)
        for batch in batches:
            writer.write_table(batch)
