"""Delimited text, split into cells."""

import csv
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from skyclust.base.errors import InputError
from skyclust.table.layout import Row, more_rows, table_from_rows
from skyclust.table.limits import MAX_CELL_CHARACTERS
from skyclust.table.table import Column, Table
from skyclust.table.text_chunks import Chunk, read_chunks

_DELIMITERS = [",", ";", "\t", "|"]
_DIALECT_SAMPLE = 20_000


def _find_delimiter(text: str) -> str:
    present = [mark for mark in _DELIMITERS if mark in text[:_DIALECT_SAMPLE]]
    if len(present) == 1 and present[0] in text.lstrip().partition("\n")[0]:
        return present[0]
    import clevercsv

    dialect = clevercsv.Detector().detect(text[:_DIALECT_SAMPLE], delimiters=_DELIMITERS)
    return (dialect.delimiter if dialect else None) or ","


def _split(path: str, chunk: Chunk, delimiter: str) -> list[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))
    reader = csv.reader(io.StringIO(chunk.text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return [(chunk.lines_before + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        line = chunk.lines_before + reader.line_num
        raise InputError(f"Cannot split line {line} of {path!r}: {error}. Check its quotes.") from error


def _split_columnar(text: str, head: Table, has_points: bool, verbatim: bool) -> Table | None:
    """The quick way through the bulk of a large file. None if a row is ragged or may be empty."""
    import pyarrow as pa
    from pyarrow import compute
    from pyarrow import csv as arrow_csv

    def column(cells: Any) -> Column:
        if verbatim:
            return cells
        if has_points:
            with suppress(pa.ArrowInvalid):
                return cells.cast(pa.float64()).to_numpy()
        return cells.fill_null("").to_pylist()

    names = list(head.columns)
    strings = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    try:
        parsed = arrow_csv.read_csv(
            pa.py_buffer(text.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=2**21),
            arrow_csv.ParseOptions(delimiter=head.delimiter, newlines_in_values='"' in text),
            strings,
        )
    except pa.ArrowInvalid:
        return None
    may_be_empty = np.ones(parsed.num_rows, dtype=bool)
    for cells in parsed.columns:
        may_be_empty &= compute.equal(compute.utf8_trim_whitespace(cells), "").fill_null(True).to_numpy()
        if not may_be_empty.any():
            columns = dict(zip(names, map(column, parsed.columns), strict=True))
            return replace(head, columns=columns, n_rows=parsed.num_rows, notes=[])
    return None


def read_delimited(
    path: str, delimiter: str | None, encoding: str | None, decimal: str | None, verbatim: bool
) -> Iterator[Table]:
    delimiter = "\t" if delimiter == r"\t" else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"The delimiter must be one character, and no quote or line break, not {delimiter!r}.")
    chunks = read_chunks(path, encoding)
    first = next(chunks, None)
    if first is None:
        raise InputError(f"{path!r} is empty.")
    delimiter = delimiter or _find_delimiter(first.text)
    head = replace(table_from_rows(_split(path, first, delimiter), first.is_last), delimiter=delimiter)
    if not encoding and not first.encoding.lower().startswith(("utf", "ascii")):
        head.notes.insert(0, f"The file was read as {first.encoding}. If letters look wrong, use --encoding.")
    yield head
    # Where a comma may be the decimal mark, "1.234" is not for a plain parser to judge.
    has_points = decimal == "." or (decimal is None and not any("," in "".join(c) for c in head.columns.values()))
    for chunk in chunks:
        text, tail = chunk.text, ""
        if chunk.is_last and text.count('"', cut := text.rfind("\n", 0, -_DIALECT_SAMPLE) + 1) % 2 == 0:
            text, tail = text[:cut], text[cut:]
        regular = _split_columnar(text, head, has_points, verbatim) if tail or not chunk.is_last else None
        if regular is not None:
            yield regular
            chunk = chunk._replace(text=tail, lines_before=chunk.lines_before + (text.count("\n") if tail else 0))
        if chunk.text:
            yield more_rows(head, _split(path, chunk, delimiter), chunk.is_last)
