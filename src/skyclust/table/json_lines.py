"""JSON Lines: one object of column names and values on each line."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from skyclust.base.errors import InputError
from skyclust.table.arrow_columns import arrow_column
from skyclust.table.limits import check_columns
from skyclust.table.table import Column, Table
from skyclust.table.text_chunks import Chunk, read_chunks

# Numbers stay text, so that long IDs reach the output whole.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)


def _text(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    # JSON can spell half of a surrogate pair, which no encoding can write.
    return text if text.isascii() else text.encode(errors="replace").decode()


def _texts(values: tuple[Any, ...]) -> Column:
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
