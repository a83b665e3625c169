"""The user's table with more columns, as CSV or Parquet."""

import codecs
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from skyclust.base.arrays import Bools, Ints, blocks
from skyclust.base.errors import InputError
from skyclust.base.kernels import kernel
from skyclust.base.threads import parallel_map, threads
from skyclust.io.arrow import arrow_texts, in_one_piece, pandas_metadata
from skyclust.io.cells import looks_numeric
from skyclust.io.grid import COMMA, CR, LF, MINUS, NINE, POINT, QUOTE, ZERO, Bytes, Packed, packed_arrow
from skyclust.io.matrix import Matrix
from skyclust.io.table import Source, Table, as_text
from skyclust.io.values import Moments, texts_of

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
# The first bytes of the signs above, and of every kind of space in UTF-8.
_MAY_START_FORMULA = np.isin(np.arange(256), [*range(33), *b"=+-@\xc2\xe1\xe2\xe3"])
_APOSTROPHE = ord("'")
_CELLS_PER_PIECE = 2**17
"""Rows are put together column by column, in pieces that stay in the processor's cache."""
_OTHER_SCHEMAS = (b"org.apache.spark", b"parquet.avro", b"avro", b"huggingface", b"iceberg")
"""Programs that find a schema of their own in a Parquet file would not see the added columns."""


def _is_formula(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and cell.strip(" -") != "" and not looks_numeric(cell)


def as_inert_cell(cell: str) -> str:
    """A spreadsheet shows a cell that starts with an apostrophe as text, where it would run a formula."""
    return f"'{cell}" if _is_formula(cell) else cell


@kernel
def _inspect(text: Bytes, offsets: Ints, n_quotes: Ints, is_doubtful: Bools) -> None:
    """The quotes that each cell gains, and whether it may be a formula. A plain negative number is none."""
    for row in range(n_quotes.size):
        start, end = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        inner = breaks = others = 0
        for at in range(start, end):
            byte = text[at]
            inner += byte == QUOTE
            breaks += (byte == COMMA) | (byte == LF) | (byte == CR)
            others += ((byte < ZERO) | (byte > NINE)) & (byte != POINT) & (byte != COMMA)
        n_quotes[row] = inner + 2 if inner or breaks else 0
        is_doubtful[row] = end > start and _MAY_START_FORMULA[text[start]] and (text[start] != MINUS or others > 1)


@kernel
def _place(text: Bytes, offsets: Ints, n_quotes: Ints, is_formula: Bools, end: int, cursors: Ints, out: Bytes) -> None:
    """Write each cell, and `end` after it, at its row's cursor."""
    for row in range(cursors.size):
        to, is_quoted = cursors[row], n_quotes[row] > 0
        out[to] = QUOTE
        to += is_quoted
        out[to] = _APOSTROPHE
        to += is_formula[row]
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            out[np.uint64(to)] = text[at]
            to += 1
            if text[at] == QUOTE:
                out[to] = QUOTE
                to += 1
        out[to] = QUOTE
        to += is_quoted
        out[to] = end
        cursors[row] = to + 1


def _packed(column: Any) -> Packed:
    if isinstance(column, Packed):
        return column
    if isinstance(column, list | tuple | Moments):
        return Packed.of(list(column))
    if isinstance(column, np.ndarray) and column.dtype.kind in "OU":
        return Packed.of(texts_of(column.tolist()))
    if isinstance(column, np.ndarray) and column.dtype.kind != "f":
        values, places = np.unique(column, return_inverse=True)
        spelt = np.char.lower(values.astype(str)).astype(bytes)
        letters = spelt[places].view(np.uint8)
        return Packed(letters[letters > 0], np.append(0, np.cumsum(np.char.str_len(spelt)[places])))
    import pyarrow as pa

    column = in_one_piece(_as_arrow(column))
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind in (pa.string(), pa.large_string()):
        return packed_arrow(column.cast(pa.large_string()).fill_null(""))
    # Moments with a time zone are written in UTC.
    zone = "Z" if getattr(kind, "tz", None) else ""
    return Packed.of([cell and cell + zone for cell in arrow_texts(column)])


def _csv_cells(given: Any) -> tuple[Packed, Ints, Bools]:
    column = _packed(given)
    n_quotes, is_formula = np.empty(len(column.offsets) - 1, np.int64), np.empty(len(column.offsets) - 1, bool)
    _inspect(column.text, column.offsets, n_quotes, is_formula)
    doubtful = np.flatnonzero(is_formula)
    cells = list(map(column.cell, doubtful.tolist()))
    formulas = set(filter(_is_formula, set(cells)))
    is_formula[doubtful] = [cell in formulas for cell in cells]
    return column, n_quotes, is_formula


def csv_rows(given: Sequence[Any]) -> Bytes:
    """Columns of any kind as lines of UTF-8."""
    columns = parallel_map(_csv_cells, given)
    sizes = sum(np.diff(cells.offsets) + n_quotes + is_formula + 1 for cells, n_quotes, is_formula in columns)
    ends = np.cumsum(sizes)
    out, cursors = np.empty(ends[-1] if len(ends) else 0, np.uint8), ends - sizes

    def place(rows: slice) -> None:
        for number, ((text, offsets), n_quotes, is_formula) in enumerate(columns, 1):
            end, own = LF if number == len(columns) else COMMA, offsets[rows.start : rows.stop + 1]
            _place(text, own, n_quotes[rows], is_formula[rows], end, cursors[rows], out)

    parallel_map(place, blocks(len(ends), max(500, _CELLS_PER_PIECE // len(columns))))
    return out


def _output_names(own: Sequence[str], added: Sequence[str]) -> list[str]:
    """A column of the input makes way for an added one of the same name."""
    names, taken = [], {*own, *added}
    for name in own:
        stem, number = name, 1
        while name in added or (name != stem and name in taken):
            name, number = f"{stem} (input{f' {number}' * (number > 1)})", number + 1
        names.append(name)
    return [*names, *added]


def _batches(source: Source, added: Mapping[str, np.ndarray]) -> Iterator[tuple[list[str], Table, list[np.ndarray]]]:
    """The names of all columns, a batch, and its part of the added columns."""
    start = 0
    for batch in source.read(True):
        # A matrix would fill a file of labels with zeros.
        batch = replace(batch, columns={n: own for n, own in batch.columns.items() if not isinstance(own, Matrix)})
        rows = slice(start, start := start + batch.n_rows)
        if any(len(values) < start for values in added.values()):
            raise InputError("The table has more rows than when it was labelled.")
        yield _output_names(list(batch.columns), list(added)), batch, [values[rows] for values in added.values()]


def _write_rows(file: IO[bytes], source: Source, added: Mapping[str, np.ndarray], is_marked: bool) -> bool:
    """Gives up at the first letter beyond ASCII, unless the file is marked as UTF-8."""
    for number, (names, batch, more) in enumerate(_batches(source, added)):
        header = [] if number else [csv_rows([[name] for name in names])]
        more = [as_text(values) if values.dtype.kind == "f" else values for values in more]  # type: ignore[misc]
        for piece in [*header, csv_rows([*batch.columns.values(), *more])]:
            if not is_marked and piece.max(initial=0) > 127:
                return False
            file.write(piece.data)
    return True


def write_csv(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    """Excel needs a byte order mark to show accents. Some programs trip on one, so plain ASCII goes without."""
    with path.open("wb") as file, threads(None):
        if not _write_rows(file, source, added, is_marked=False):
            file.seek(0)
            file.write(codecs.BOM_UTF8)
            _write_rows(file, source, added, is_marked=True)


def _as_arrow(column: Any) -> Any:
    import pyarrow as pa

    if isinstance(column, Packed):
        return column.to_arrow().cast(pa.string())
    if isinstance(column, np.ndarray) and column.dtype.kind in "OU":
        return pa.array(column.tolist(), pa.string())
    if isinstance(column, np.ndarray):
        return pa.array(column, mask=np.isnan(column))
    return pa.array(list(column), pa.string()) if isinstance(column, list | tuple | Moments) else column


def _fitting_metadata(batch: Table, names: list[str]) -> dict[bytes, bytes]:
    """pandas would try to turn every name back into what the input's names were: numbers, dates or tuples."""
    metadata = {key: value for key, value in (batch.metadata or {}).items() if not key.startswith(_OTHER_SCHEMAS)}
    if pandas := pandas_metadata(metadata):
        renamed = dict(zip(batch.columns, names, strict=False))
        index = [renamed.get(name, name) if isinstance(name, str) else name for name in pandas.get("index_columns", [])]
        for column in pandas.get("columns", []):
            if (name := renamed.get(column.get("field_name"))) is not None:
                column |= {"field_name": name} | ({} if name in index else {"name": name})
        metadata[b"pandas"] = json.dumps(pandas | {"index_columns": index, "column_indexes": []}).encode()
    return metadata


def write_parquet(path: Path, source: Source, added: Mapping[str, np.ndarray]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    tables = (
        pa.table(
            list(map(_as_arrow, [*batch.columns.values(), *more])), names, metadata=_fitting_metadata(batch, names)
        )
        for names, batch, more in _batches(source, added)
    )
    first = next(tables)
    repeating = [field.name for field in first.schema if not pa.types.is_floating(field.type)]
    try:
        with path.open("wb") as file, parquet.ParquetWriter(file, first.schema, use_dictionary=repeating) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"Parquet cannot hold a column of this table: {error}.") from error
