"""The quick way through the bulk of a large delimited file, once its first rows have shown the layout."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from skyclust.table.arrow_columns import arrow_column
from skyclust.table.cells import PLAIN_BLANKS, plain_numbers
from skyclust.table.table import Column, Table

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

    def _column(self, name: str, cells: Any) -> Column:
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
