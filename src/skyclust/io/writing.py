"""The user's table with more columns, as CSV or Parquet."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.base.arrays import blocks
from skyclust.base.threads import parallel_map, threads
from skyclust.io.cells import looks_numeric
from skyclust.io.frames import in_one_piece, texts_of
from skyclust.io.table import Source, Table

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_SURELY_INERT = r"^(?:[0-9\pL]|-[0-9]+(?:[.,][0-9]+)?$|$)"
_FEW_CELLS = 150_000
_ROWS_PER_PIECE = 16_384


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
    """`_csv_cell` for a long column. Arrow's own writer would put quotes around numbers that came as text."""
    import pyarrow as pa
    from pyarrow import compute

    column = in_one_piece(_as_arrow(column))
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return column.cast(pa.string())
    if column.type != pa.string():
        column = pa.array(texts_of(column.to_pylist()), pa.string())
    with suppress(pa.ArrowInvalid):
        # A cast that fails is slow, so a few cells go first.
        if all(compute.all(compute.is_finite(part.cast(pa.float64()))).as_py() for part in (column[:500], column)):
            return column
    is_doubtful = compute.invert(compute.match_substring_regex(column, _SURELY_INERT).fill_null(True))
    if is_doubtful.true_count:
        inert = pa.array(map(as_inert_cell, column.filter(is_doubtful).to_pylist()), pa.string())
        column = compute.replace_with_mask(column, is_doubtful, inert)
    needs_quotes = compute.match_substring_regex(column, _NEEDS_QUOTES.pattern)
    if not needs_quotes.true_count:
        return column
    quoted = compute.binary_join_element_wise('"', compute.replace_substring(column, '"', '""'), '"', "")
    return compute.if_else(needs_quotes, quoted, column)


def _csv_rows(own: list[Any], added: list[np.ndarray]) -> Iterator[bytes]:
    """Pieces of UTF-8, each to be followed by a line break."""
    # A small file is all text already, and loading Arrow would take longer than writing it.
    if len(own) * len(own[0]) <= _FEW_CELLS and all(isinstance(column, list | tuple) for column in own):
        columns = [*map(_csv_cells, own), *(np.char.lower(values.astype(str)).tolist() for values in added)]
        return map(str.encode, map(",".join, zip(*columns, strict=True)))
    import pyarrow as pa
    from pyarrow import compute

    columns = parallel_map(_arrow_csv_cells, [*own, *added])

    def joined(rows: slice) -> bytes:
        lines = compute.binary_join_element_wise(*(column[rows] for column in columns), ",", null_handling="replace")
        lines = in_one_piece(lines)
        return compute.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()

    return iter(parallel_map(joined, blocks(len(columns[0]), _ROWS_PER_PIECE)))


def _batches(source: Source, added: Mapping[str, np.ndarray]) -> Iterator[tuple[list[str], Table, list[np.ndarray]]]:
    """The names of all columns, a batch, and its part of the added columns."""
    start = 0
    for batch in source.read(True):
        rows = slice(start, start := start + batch.n_rows)
        names = [f"{name} (input)" if name in added else name for name in batch.columns]
        yield [*names, *added], batch, [values[rows] for values in added.values()]


def write_csv(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    with path.open("wb") as file, threads(None):
        for number, (names, batch, more) in enumerate(_batches(source, added)):
            header = [] if number else [",".join(_csv_cells(names)).encode()]
            for piece in chain(header, _csv_rows(list(batch.columns.values()), more)):
                file.writelines([piece, b"\n"])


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
