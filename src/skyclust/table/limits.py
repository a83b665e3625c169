"""The most that a table may hold."""

from skyclust.base.errors import InputError

MAX_ROWS = 500_000_000
MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 10_000_000
MAX_LINE_CHARACTERS = 20_000_000
MAX_WORKBOOK_BYTES = 2 * 2**30
MAX_SHEET_CELLS = 50_000_000
MAX_GZIP_RATIO = 400
LARGEST = 1e100
"""Sums of squares must stay finite. A larger number is a placeholder, not a measurement."""


def check_limit(what: str, found: int, most: int) -> None:
    if found > most:
        raise InputError(f"The table has {found:,} {what}, and the limit is {most:,}.")


def check_columns(count: int) -> None:
    check_limit("columns", count, MAX_COLUMNS)
