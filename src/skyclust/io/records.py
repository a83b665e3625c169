"""JSON: a record on each line, or one document that holds the table."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.io.arrow import arrow_column
from skyclust.io.flat_records import flat_columns
from skyclust.io.grid import LF, Grid
from skyclust.io.layout import Body
from skyclust.io.streams import Stream, check_cells, check_line
from skyclust.io.table import (
    MAX_CELL_CHARACTERS,
    MAX_JSON_BYTES,
    Cells,
    Table,
    check_columns,
    check_filled,
    check_limit,
    distinct_names,
)
from skyclust.io.values import text_of

_FIRST_CHUNK, _LATER_CHUNKS = 2**20, 2**24


class _Number(str):
    """Numbers stay as they were written, so that long IDs reach the output whole."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


def _as_json(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_json(key)}: {_as_json(item)}' for key, item in value.items())}}}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def _text(value: object, verbatim: bool = False) -> str:
    is_options = isinstance(value, list) and not verbatim and all(type(item) is str for item in value)
    text = _as_json(value) if isinstance(value, list | dict) and not is_options else text_of(value)
    # JSON can spell half of a surrogate pair, which no encoding can write.
    return str(text) if text.isascii() else text.encode(errors="replace").decode()


def _texts(values: Sequence[Any], verbatim: bool) -> Cells:
    with suppress(TypeError):
        if "".join(values).isascii():
            return list(map(str, values))
    return [_text(value, verbatim) for value in values]


def _from_records(records: list[dict[str, Any]], verbatim: bool) -> Table:
    keys = dict.fromkeys(chain.from_iterable(records))
    check_columns(len(keys))
    check_filled(len(records), len(keys), sum(map(len, records)), "The records must share their keys.")
    columns = (_texts([record.get(key) for record in records], verbatim) for key in keys)
    return Table(dict(zip(distinct_names(list(map(_text, keys))), columns, strict=True)), len(records))


def _from_lines(name: str, text: bytes, lines_before: int, verbatim: bool) -> Table:
    records, lines = list[dict[str, Any]](), list[int]()
    for number, line in enumerate(text.splitlines(), lines_before + 1):
        if line.strip():
            check_line(line)
            try:
                records.append(_DECODER.decode(line.decode()))
            except ValueError as error:
                raise InputError(f"Line {number} of {name!r} is not JSON: {error}.") from error
            if not isinstance(records[-1], dict):
                raise InputError(f"Line {number} of {name!r} is not a JSON object of column names and values.")
            check_cells(records[-1].values() if len(line) > MAX_CELL_CHARACTERS else (), number)
            lines.append(number)
    return replace(_from_records(records, verbatim), lines=np.array(lines, np.int64))


def _typed(text: bytes, lines_before: int) -> Table | None:
    """Arrow is quick, but refuses a column of mixed types, and cannot say on which line a row was."""
    import pyarrow as pa
    from pyarrow import json as arrow_json

    n_lines, first = int(np.count_nonzero(np.frombuffer(text, np.uint8) == LF)), text[: text.find(b"\n")]
    # With keys that differ from line to line, Arrow would fill out every row before any limit is checked.
    keys = set(re.findall(rb'"[^"]*"(?=\s*:)', text[:50_000] + text[-50_000:]))
    if len(keys) > 20 * (first.count(b":") + 5) or b"[" * 50 in text:
        return None
    with suppress(pa.ArrowException):
        parsed = arrow_json.read_json(pa.py_buffer(text))
        check_columns(parsed.num_columns)
        if parsed.num_rows == n_lines:
            columns = dict(zip(distinct_names(parsed.schema.names), map(arrow_column, parsed.columns), strict=True))
            return Table(columns, n_lines, lines=lines_before + 1 + np.arange(n_lines))
    return None


def _as_written(text: bytes, lines_before: int) -> Table | None:
    if (found := flat_columns(text)) is None:
        return None
    columns: dict[str, Any] = dict(zip(distinct_names(list(map(_text, found))), found.values(), strict=True))
    n_lines = len(next(iter(found.values())).offsets) - 1
    return Table(columns, n_lines, lines=lines_before + 1 + np.arange(n_lines))


def read_json_lines(stream: Stream, encoding: str, verbatim: bool) -> Iterator[Table]:
    """Each batch has only the columns that its own lines name."""
    lines = 0
    for text, _ in stream.whole_lines(encoding, _FIRST_CHUNK, _LATER_CHUNKS):
        table = (_as_written if verbatim else _typed)(text, lines) or _from_lines(stream.name, text, lines, verbatim)
        yield replace(table, delimiter=",")
        lines += text.count(b"\n")


def _all_are(kind: type, values: Any) -> bool:
    return len(values) > 0 and all(isinstance(value, kind) for value in values)


def _from_document(document: Any, name: str, verbatim: bool) -> Table:
    if isinstance(document, list) and _all_are(dict, document):
        return _from_records(document, verbatim)
    if isinstance(document, list) and _all_are(list, document):
        grid = Grid.of([[_text(value, verbatim) for value in row] for row in document], 1)
        return Body(grid, None, 0, "item").first_table(True)
    if isinstance(document, dict):
        values = list(document.values())
        # pandas writes the names and rows apart, or each column by its index; others write each column as a list.
        if all(isinstance(document.get(key), list) for key in ("columns", "data")) and _all_are(list, document["data"]):
            names = distinct_names(list(map(_text, document["columns"])))
            if all(len(row) == len(names) for row in document["data"]):
                return _from_records([dict(zip(names, row, strict=True)) for row in document["data"]], verbatim)
        tables = [key for key, value in document.items() if isinstance(value, list) and _all_are(dict, value)]
        if len(tables) > 1:
            raise InputError(f"{name!r} holds several tables: {quoted(tables)}. Save one as an array of its own.")
        if tables:
            table = _from_records(document[tables[0]], verbatim)
            return replace(table, notes=[f"Read the records under {_text(tables[0])!r}."])
        if _all_are(list, values) and len(set(map(len, values))) == 1:
            return _from_records([dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)], verbatim)
        if _all_are(dict, values) and all(own.keys() == values[0].keys() for own in values):
            if len(values[0]) < len(values) and not all(map(str.isdecimal, values[0])):
                table = _from_records([{"": key} | record for key, record in document.items()], verbatim)
                return replace(table, index_columns=frozenset(list(table.columns)[:1]))
            return _from_records([{key: own[row] for key, own in document.items()} for row in values[0]], verbatim)
    raise InputError(f'{name!r} holds no table. It should be an array of records, as in [{{"a": 1}}, {{"a": 2}}].')


def read_json(stream: Stream, encoding: str, verbatim: bool) -> Iterator[Table]:
    text = bytearray()
    for block in stream.blocks(encoding, _LATER_CHUNKS, _LATER_CHUNKS):
        text += block
        if len(text) > MAX_JSON_BYTES:
            check_limit("bytes or more in one JSON document, which JSON Lines would avoid", len(text), MAX_JSON_BYTES)
    try:
        document = _DECODER.decode(text.decode())
    except ValueError as error:
        raise InputError(f"{stream.name!r} is not valid JSON: {error}.") from error
    yield replace(_from_document(document, stream.name, verbatim), delimiter=",")


def json_kind(start: str, name: str) -> str | None:
    """ "json" for a document and "jsonl" for a record on each line, from the start of a text."""
    start, is_named_lines = start.lstrip(), re.search(r"\.(?:jsonl|ndjson)(?:\.\w+)?$", name, re.IGNORECASE)
    if re.match(r'\{\s*(?:"(?:[^"\\]|\\.)*"\s*:|\})', start):
        return "jsonl" if is_named_lines or re.match(r"[^\n]*\}\s*\n\s*\{", start) else "json"
    if re.match(r"\[\s*[\[{]", start):
        return "json"
    return (
        "jsonl"
        if is_named_lines
        else "json"
        if name.lower().endswith(".json") and start[:1] in ("[", "/", "`")
        else None
    )
