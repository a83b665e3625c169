"""Delimited text, split into cells."""

import csv
import io
from pathlib import Path

from skyclust.base.errors import InputError, check_choice
from skyclust.table.layout import table_from_rows
from skyclust.table.table import Table

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|"]
_DIALECT_SAMPLE = 20_000


def read_text_file(path: str, delimiter: str | None, encoding: str | None, decimal: str | None) -> Table:
    import chardet
    import clevercsv

    if decimal is not None:
        check_choice("decimal mark", decimal, [".", ","])
    delimiter = "\t" if delimiter == r"\t" else delimiter
    if delimiter is not None and len(delimiter) != 1:
        raise InputError(f"The delimiter must be one character, not {delimiter!r}.")
    raw = Path(path).read_bytes()
    if not raw.strip():
        raise InputError(f"{path!r} is empty.")
    found = encoding or chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
    try:
        text = raw.decode(found or "utf-8")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"Cannot read {path!r} as text ({error}). Name its encoding with --encoding.") from error
    if "\0" in text:
        raise InputError(f"{path!r} holds NUL bytes, so it is no CSV file, or it needs --encoding.")
    if delimiter is None:
        dialect = clevercsv.Detector().detect(text[:_DIALECT_SAMPLE], delimiters=_DELIMITERS)
        delimiter = (dialect.delimiter if dialect else None) or ","
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise InputError(f"Cannot split line {reader.line_num} of {path!r}: {error}. Check its quotes.") from error
    unusual = found and not encoding and not found.lower().startswith(("utf", "ascii"))
    notes = [f"The file was read as {found}. If letters look wrong, use --encoding."] if unusual else []
    return table_from_rows(rows, delimiter, decimal, notes)
