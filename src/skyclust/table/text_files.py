"""Delimited text, split into cells."""

import csv
import io
from collections.abc import Iterator
from dataclasses import replace

from skyclust.base.errors import InputError
from skyclust.table.columnar_text import ColumnarSplitter
from skyclust.table.layout import Row, more_rows, table_from_rows
from skyclust.table.limits import MAX_CELL_CHARACTERS
from skyclust.table.numbers import NumberReader
from skyclust.table.table import Table
from skyclust.table.text_chunks import Chunk, lines_in, quotes_in, read_chunks

_DELIMITERS = [",", ";", "\t", "|"]
_DIALECT_SAMPLE = 20_000
_LINES_COMPARED = 20


def _find_delimiter(text: str) -> str:
    lines = text[:_DIALECT_SAMPLE].strip().splitlines()[:_LINES_COMPARED] or [""]
    present = [mark for mark in _DELIMITERS if mark in text[:_DIALECT_SAMPLE]]
    leading = [mark for mark in present if mark in lines[0]]
    # Loading the detector takes longer than reading a small file, so plain cases do without.
    if len(leading) == 1 and (leading == present or len({line.count(leading[0]) for line in lines}) == 1):
        return leading[0]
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


def read_delimited(
    path: str, delimiter: str | None, encoding: str | None, decimal: str | None, verbatim: bool
) -> Iterator[Table]:
    delimiter = "\t" if delimiter == r"\t" else delimiter
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise InputError(f"The delimiter must be one character, and no quote or line break, not {delimiter!r}.")
    chunks = read_chunks(path, encoding)
    if (first := next(chunks, None)) is None:
        return
    delimiter = delimiter or _find_delimiter(first.text)
    head = replace(table_from_rows(_split(path, first, delimiter), first.is_last), delimiter=delimiter)
    if not encoding and not first.encoding.lower().startswith(("utf", "ascii")):
        head.notes.insert(0, f"The file was read as {first.encoding}. If letters look wrong, use --encoding.")
    if first.is_last:
        yield head
        return
    head = replace(head, seen_decimal=decimal or NumberReader(head).evident_mark())
    yield head
    split_quickly = ColumnarSplitter(head, verbatim)
    for chunk in chunks:
        text, tail = chunk.text, ""
        # Only the slow way knows footers.
        if chunk.is_last and quotes_in(text[: (cut := text.rfind("\n", 0, -_DIALECT_SAMPLE) + 1)]) % 2 == 0:
            text, tail = text[:cut], text[cut:]
        regular = split_quickly(text) if tail or not chunk.is_last else None
        if regular is not None:
            yield regular
            chunk = chunk._replace(text=tail, lines_before=chunk.lines_before + (lines_in(text) if tail else 0))
        if chunk.text:
            yield more_rows(head, _split(path, chunk, delimiter), chunk.is_last)
