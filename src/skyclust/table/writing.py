"""The user's table with more columns, as CSV or Parquet."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.table.cells import looks_numeric
from skyclust.table.reading import file_format
from skyclust.table.source import Source
from skyclust.table.table import Column, as_text
from skyclust.table.typed_files import parquet_batches

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NOT_PLAIN = re.compile(r"\0(?:[\s=+@]|-(?![\d.]+(?:e[-+]?\d+)?\0))")


def as_inert_cell(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text, where it would run a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and cell.strip() != "-" and not looks_numeric(cell) else cell


def _inert(column: Column) -> Sequence[str]:
    if isinstance(column, np.ndarray) or not _NOT_PLAIN.search("\0".join(["", *column, ""])):
        return as_text(column)
    cells = {cell: as_inert_cell(cell) for cell in set(column)}
    return [cells[cell] for cell in column]


def _names(own: Sequence[str], added: Mapping[str, Any]) -> list[str]:
    return [f"{name} (input)" if name in added else name for name in own] + list(added)


def write_csv(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer, start = csv.writer(file), 0
        for number, batch in enumerate(source.read(True)):
            if not number:
                writer.writerow(map(as_inert_cell, _names(list(batch.columns), added)))
            rows = slice(start, start := start + batch.n_rows)
            columns = [*map(_inert, batch.columns.values()), *(values[rows].tolist() for values in added.values())]
            writer.writerows(zip(*columns, strict=True))


def _arrow_batches(source: Source) -> Iterator[Any]:
    import pyarrow as pa

    if source.path and file_format(source.path) == "parquet":
        with parquet_batches(source.path) as batches:
            yield from batches
    else:
        for batch in source.read(True):
            kinds = [
                pa.float64() if isinstance(column, np.ndarray) else pa.string() for column in batch.columns.values()
            ]
            yield pa.record_batch(list(map(pa.array, batch.columns.values(), kinds)), list(batch.columns))


def write_parquet(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    writer, start = None, 0
    with path.open("wb") as file:
        for batch in _arrow_batches(source):
            rows = slice(start, start := start + batch.num_rows)
            columns = [*batch.columns, *(pa.array(values[rows]) for values in added.values())]
            extended = pa.table(columns, _names(batch.schema.names, added), metadata=batch.schema.metadata)
            if writer is None:
                repeating = [field.name for field in extended.schema if not pa.types.is_floating(field.type)]
                writer = parquet.ParquetWriter(file, extended.schema, use_dictionary=repeating)
            writer.write_table(extended)
        if writer is not None:
            writer.close()
