"""JSON Lines: one object of column names and values on each line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from skyclust.base.errors import InputError
from skyclust.table.limits import check_columns
from skyclust.table.table import Column, Table
from skyclust.table.text_chunks import Chunk, read_chunks
from skyclust.table.typed_files import arrow_column


def _text(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which no encoding can write.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _as_written(path: str, chunk: Chunk) -> Table:
    records: list[dict[str, Any]] = []
    for number, line in enumerate(chunk.text.split("\n"), chunk.lines_before + 1):
        if line.strip():
            try:
                # Numbers stay text, so that long IDs reach the output whole.
                records.append(json.loads(line, parse_float=str, parse_int=str))
            except (ValueError, RecursionError) as error:
                raise InputError(f"Line {number} of {path!r} is not JSON: {error}.") from error
            if not isinstance(records[-1], dict):
                raise InputError(f"Line {number} of {path!r} is not a JSON object of column names and values.")
    names = dict.fromkeys(name for record in records for name in record)
    check_columns(len(names))
    return Table({_text(name): [_text(record.get(name)) for record in records] for name in names}, len(records))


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
    # A column may first appear on any line.
    names = dict.fromkeys(name for chunk in read_chunks(path, encoding) for name in _typed(path, chunk).columns)
    for chunk in read_chunks(path, encoding):
        part = (_as_written if verbatim else _typed)(path, chunk)
        blank: Column = [""] * part.n_rows
        yield Table({name: part.columns.get(name, blank) for name in names}, part.n_rows, delimiter=",")
