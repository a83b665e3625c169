"""Delimited text, split into cells."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.errors import InputError
from skyclust.io.cells import PLAIN_BLANKS, plain_numbers
from skyclust.io.frames import arrow_column
from skyclust.io.layout import Row, more_rows, table_from_rows
from skyclust.io.numbers import NumberReader
from skyclust.io.table import MAX_CELL_CHARACTERS, MAX_GZIP_RATIO, MAX_LINE_CHARACTERS, Cells, Table

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_FIRST_CHUNK, _LATER_CHUNKS = 2**20, 2**24
_DETECTION_BYTES = 2**24
_GZIP_PROBE = 2**28


class Chunk(NamedTuple):
    text: str
    lines_before: int
    is_last: bool
    encoding: str


def quotes_in(text: str) -> int:
    # Looking for a character is many times quicker than counting it.
    return text.count('"') if '"' in text else 0


def lines_in(text: str) -> int:
    return text.count("\n") or text.count("\r")


def _detect(start: bytes) -> str:
    # Plain ASCII fits every encoding, and whatever follows it is most likely UTF-8.
    if start.isascii() and b"\0" not in start:
        return "utf-8"
    import chardet

    return chardet.detect(start, max_bytes=len(start), include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _check_gzip_ratio(path: str) -> None:
    with open(path, "rb") as raw:
        start, unpacker, unpacked = raw.read(_GZIP_PROBE // MAX_GZIP_RATIO), zlib.decompressobj(wbits=31), 0
    while start:
        unpacked += len(unpacker.decompress(start, 2**22))
        if unpacker.eof:
            start, unpacker = unpacker.unused_data.lstrip(b"\0"), zlib.decompressobj(wbits=31)
        else:
            start = unpacker.unconsumed_tail
        if unpacked > _GZIP_PROBE:
            raise InputError(f"{path!r} unpacks to over {MAX_GZIP_RATIO} times its size, which is the limit.")


def _rest_of_row(file: io.TextIOWrapper, text: str) -> str:
    """Read on to the end of a line that is outside quotes. A stray quote ends the attempt after a while."""
    lines, quotes, length = list[str](), quotes_in(text), 0
    while (not lines or (quotes % 2 and length < _FIRST_CHUNK)) and (line := file.readline(MAX_LINE_CHARACTERS)):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"A line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters.")
        lines.append(line)
        quotes, length = quotes + line.count('"'), length + len(line)
    return "".join(lines)


def read_chunks(path: str, encoding: str | None) -> Iterator[Chunk]:
    is_packed = path.lower().endswith(".gz")
    try:
        if is_packed:
            _check_gzip_ratio(path)
        with gzip.open(path) if is_packed else open(path, "rb") as opened:
            start = opened.read(_DETECTION_BYTES)
            if not start.strip():
                raise InputError(f"{path!r} is empty.")
            raw = io.BytesIO(start) if len(start) < _DETECTION_BYTES else opened
            raw.seek(0)
            file = io.TextIOWrapper(raw, encoding or _detect(start), newline="")
            lines, following = 0, file.read(_FIRST_CHUNK)
            while following:
                text = following + _rest_of_row(file, following)
                # A short tail joins the chunk before it, so that the last chunk holds the whole footer.
                following = file.read(_LATER_CHUNKS)
                if len(following) < _FIRST_CHUNK:
                    text, following = text + following, ""
                if "\0" in text:
                    raise InputError(f"{path!r} holds NUL bytes, so it is no text file, or it needs --encoding.")
                yield Chunk(text, lines, not following, file.encoding)
                lines += lines_in(text) if following else 0
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {path!r} as text ({error}). Name its encoding with --encoding.") from error
    except zlib.error as error:
        raise InputError(f"Cannot unpack {path!r}: {error}.") from error


_CELLS_INSPECTED, _FEW_VALUES = 200, 50
_PADDED_OR_LONG = re.compile(r"^ *(?:0\d+|\d{16,}) *$", re.MULTILINE)


def _holds_numbers(cells: Any, decimal: str) -> bool:
    """Not if they may be codes, whose spelling would be lost: 07 and 7, or 3.10 and 3.1."""
    distinct = list(dict.fromkeys(cells))[:_CELLS_INSPECTED]
    try:
        numbers = plain_numbers(distinct, decimal)
    except ValueError:
        return False
    numbers = numbers[~np.isnan(numbers)]
    has_twins = len(distinct) <= _FEW_VALUES and len(set(numbers.tolist())) < len(numbers)
    return not (has_twins or _PADDED_OR_LONG.search("\n".join(distinct)))


def _has_empty_row(parsed: Any) -> bool:
    import pyarrow as pa
    from pyarrow import compute

    is_empty = np.ones(parsed.num_rows, dtype=bool)
    for cells in parsed.columns:
        is_text = cells.type == pa.string()
        is_blank = compute.equal(compute.utf8_trim_whitespace(cells), "") if is_text else cells.is_null()
        is_empty &= is_blank.fill_null(True).to_numpy()
        if not is_empty.any():
            return False
    return True


class ColumnarSplitter:
    """Splits text as the rows of `head` were split. With `verbatim`, columns stay Arrow arrays of text."""

    def __init__(self, head: Table, verbatim: bool) -> None:
        self._head, self._verbatim, self._decimal = head, verbatim, head.seen_decimal
        columns = {} if verbatim else head.columns
        self._numeric = {name for name, cells in columns.items() if _holds_numbers(cells, self._decimal or ".")}

    def __call__(self, text: str) -> Table | None:
        """None if a row is ragged or may be empty, or if a quote follows padding, where Arrow takes it for text."""
        import pyarrow as pa

        has_quotes = '"' in text
        if has_quotes and re.search(rf'"(?<= ")(?<![^ \r\n{re.escape(str(self._head.delimiter))}] ")', text):
            return None
        encoded = pa.py_buffer(text.encode())
        # One stray word fails a typed parse. The other columns are then still converted, one by one.
        for typed in [self._numeric, set()] if self._numeric and self._decimal else [set()]:
            with suppress(pa.ArrowInvalid):
                if _has_empty_row(parsed := self._parse(encoded, typed, has_quotes)):
                    return None
                columns = {name: self._column(name, parsed[place]) for place, name in enumerate(self._head.columns)}
                return replace(self._head, columns=columns, n_rows=parsed.num_rows, notes=[])
        return None

    def _parse(self, encoded: Any, typed: set[str], has_quotes: bool) -> Any:
        import pyarrow as pa
        from pyarrow import csv

        names = list(self._head.columns)
        return csv.read_csv(
            encoded,
            csv.ReadOptions(column_names=names, block_size=max(2**20, encoded.size // pa.cpu_count() // 2 + 1)),
            csv.ParseOptions(delimiter=self._head.delimiter, newlines_in_values=has_quotes),
            csv.ConvertOptions(
                column_types={name: pa.float64() if name in typed else pa.string() for name in names},
                null_values=[""] if self._verbatim else sorted(PLAIN_BLANKS),
                strings_can_be_null=True,
                decimal_point=self._decimal or ".",
                check_utf8=False,
            ),
        )

    def _column(self, name: str, cells: Any) -> Cells:
        import pyarrow as pa
        from pyarrow import compute

        if self._verbatim:
            return cells
        if cells.type == pa.string() and name in self._numeric:
            # Unless the point is known to be the decimal mark, "1.234" is not for a plain parser to judge.
            pointed = cells if self._decimal == "." else compute.replace_substring(cells, ".", "?")
            pointed = compute.replace_substring(pointed, ",", ".") if self._decimal == "," else pointed
            with suppress(pa.ArrowInvalid):
                cells = compute.utf8_trim_whitespace(pointed).cast(pa.float64())
        return arrow_column(cells)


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
