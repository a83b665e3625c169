"""Parquet, .npy and JSON Lines files, whose cells come with types."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from skyclust.base.arrays import blocks
from skyclust.base.errors import InputError
from skyclust.io.delimited import Chunk, read_chunks
from skyclust.io.frames import arrow_column, from_array
from skyclust.io.table import MAX_ROWS, Cells, Table, check_columns, check_limit, distinct_names, rows_per_batch


def read_parquet(path: str, verbatim: bool) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        with pa.OSFile(path) as raw, parquet.ParquetFile(raw, buffer_size=2**20, pre_buffer=False) as file:
            check_limit("rows", file.metadata.num_rows, MAX_ROWS)
            check_columns(file.metadata.num_columns)
            schema, size = file.schema_arrow, rows_per_batch(file.metadata.num_columns)
            for batch in file.iter_batches(size) if file.metadata.num_rows else [schema.empty_table()]:
                columns = batch.columns if verbatim else map(arrow_column, batch.columns)
                named = dict(zip(distinct_names(schema.names), columns, strict=True))
                yield Table(named, batch.num_rows, metadata=schema.metadata)
    except pa.ArrowException as error:
        raise InputError(f"Cannot read {path!r} as Parquet: {error}") from error


def read_npy(path: str) -> Iterator[Table]:
    def mapped() -> np.ndarray:
        try:
            return np.lib.format.open_memmap(path, mode="r")
        except ValueError as error:
            raise InputError(f"Cannot read {path!r} as a .npy array of numbers or text: {error}") from error

    shape = mapped().shape
    if len(shape) not in (1, 2) or not shape[0]:
        yield from_array(mapped())
        return
    check_limit("rows", shape[0], MAX_ROWS)
    check_columns(shape[-1] if len(shape) == 2 else 1)
    # A fresh map for each batch lets go of the pages that were read.
    for rows in blocks(shape[0], rows_per_batch(int(np.prod(shape[1:])))):
        yield from_array(np.array(mapped()[rows]))


# Numbers stay text, so that long IDs reach the output whole.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)


def _text(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which no encoding can write.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _texts(values: tuple[Any, ...]) -> Cells:
    with suppress(TypeError):
        if "".join(values).isascii():
            return values
    return list(map(_text, values))


def _as_written(path: str, chunk: Chunk) -> Table:
    records: list[dict[str, Any]] = []
    for number, line in enumerate(chunk.text.split("\n"), chunk.lines_before + 1):
        if line.strip():
            try:
                records.append(_DECODER.decode(line))
            except (ValueError, RecursionError) as error:
                raise InputError(f"Line {number} of {path!r} is not JSON: {error}.") from error
            if not isinstance(records[-1], dict):
                raise InputError(f"Line {number} of {path!r} is not a JSON object of column names and values.")
    names = dict.fromkeys(chain.from_iterable(records))
    check_columns(len(names))
    columns = zip(*[list(map(record.get, names)) for record in records], strict=True)
    return Table(dict(zip(map(_text, names), map(_texts, columns), strict=True)), len(records))


def _typed(path: str, chunk: Chunk) -> Table:
    """Arrow is quick, but refuses a column of mixed types."""
    import pyarrow as pa
    from pyarrow import json as arrow_json

    with suppress(pa.ArrowException):
        parsed = arrow_json.read_json(pa.py_buffer(chunk.text.encode()))
        check_columns(parsed.num_columns)
        return Table(dict(zip(parsed.schema.names, map(arrow_column, parsed.columns), strict=True)), parsed.num_rows)
    return _as_written(path, chunk)


def read_json_lines(path: str, encoding: str | None, verbatim: bool) -> Iterator[Table]:
    """Each batch has only the columns that its own lines name."""
    for chunk in read_chunks(path, encoding):
        yield replace((_as_written if verbatim else _typed)(path, chunk), delimiter=",")
