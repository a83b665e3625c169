"""Where the table is among the rows of a file: titles, the header, empty rows and footers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from skyclust.base.errors import InputError
from skyclust.base.phrases import counted
from skyclust.io.cells import is_blank, looks_numeric
from skyclust.io.table import Cells, Table, check_columns, default_names, distinct_names

Row = tuple[int, list[str]]
"""A line number and its cells."""

_ROWS_INSPECTED, _CELLS_INSPECTED = 200, 10_000
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt"}


def _extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last one with anything in it."""
    extent = len(cells)
    while extent and not cells[extent - 1].strip():
        extent -= 1
    return extent


def _number_columns(rows: Sequence[Row], width: int) -> list[int]:
    def holds_numbers(column: int) -> bool:
        filled = [cells[column] for _, cells in rows if column < len(cells) and not is_blank(cells[column])]
        return 2 * sum(map(looks_numeric, filled)) > len(filled)

    return [column for column in range(width) if holds_numbers(column)]


def _has_words_for_numbers(cells: Sequence[str], number_columns: Sequence[int]) -> bool:
    """Whether a row has mostly words where the table has numbers, as headers and units do."""
    filled = [cells[c] for c in number_columns if c < len(cells) and not is_blank(cells[c])]
    return 2 * sum(not looks_numeric(cell) for cell in filled) > len(filled)


def _is_ruled(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip("-= ")


def _is_header(cells: Sequence[str], body: Sequence[Row], number_columns: Sequence[int]) -> bool:
    if not number_columns or any(_has_words_for_numbers(cells, [column]) for column in number_columns):
        return True

    # Columns can be named by numbers, such as years or positions. Those count up, unlike the rows below.
    def counts_up(row: Sequence[str]) -> bool:
        numbers = [row[column].strip() for column in number_columns if column < len(row)]
        if len(numbers) < 2 or not all(number.isdecimal() for number in numbers):
            return False
        return all(int(number) == int(numbers[0]) + step for step, number in enumerate(numbers))

    def is_first_word(column: int) -> bool:
        below = [row[column] for _, row in body if column < len(row)]
        return not is_blank(cells[column]) and cells[column] not in below and 4 * len(set(below)) < len(below)

    text_columns = [column for column in range(len(cells)) if column not in number_columns]
    names_categories = bool(text_columns) and all(map(is_first_word, text_columns))
    return names_categories or (counts_up(cells) and not any(counts_up(row) for _, row in body))


def table_from_rows(all_rows: list[Row], is_last: bool = True) -> Table:
    """Find the table in the first rows of a file. `is_last` says that no more rows follow."""
    notes: list[str] = []
    rows = _filled(all_rows, notes)
    if not rows:
        raise InputError("The table is empty: no cell has anything in it.")
    extents = Counter(_extent(cells) for _, cells in rows[:_ROWS_INSPECTED])
    usual = max(extents, key=lambda extent: (extents[extent], extent))
    check_columns(usual)
    number_columns = _number_columns(rows[1 : min(_ROWS_INSPECTED, 20 + _CELLS_INSPECTED // usual)], usual)

    def is_remark(cells: Sequence[str]) -> bool:
        extent = _extent(cells)
        return extent < usual and (extent == 1 or 2 * extent <= usual)

    start = next(position for position, (_, cells) in enumerate(rows) if not is_remark(cells))
    if start:
        notes.append(f"Skipped {counted(start, 'line')} above the table, which starts on line {rows[start][0]}.")
    first, body = rows[start][1], rows[start + 1 :]
    has_header = _is_header(first, body[:_ROWS_INSPECTED], number_columns)
    if not has_header:
        body = rows[start:]
        notes.append("The first row holds data, so the columns are named x1, x2, ...")
    elif len(body) > 2 and (_has_words_for_numbers(body[0][1], number_columns) or _is_ruled(body[0][1])):
        notes.append(f"Skipped line {body.pop(0)[0]}, which looks like units or a second header.")

    if is_last:
        _drop_footers(body, usual, notes)
    names = _column_names(first if has_header else None, body)
    return Table(_columns(names, body), len(body), has_header, notes=notes)


def more_rows(head: Table, all_rows: list[Row], is_last: bool) -> Table:
    """Later rows of the file that `head` came from."""
    body, notes = _filled(all_rows, []), list[str]()
    if is_last:
        _drop_footers(body, len(head.columns), notes)
    return replace(head, columns=_columns(list(head.columns), body), n_rows=len(body), notes=notes)


def _filled(rows: list[Row], notes: list[str]) -> list[Row]:
    filled = [row for row in rows if _extent(row[1])]
    if len(filled) < len(rows):
        notes.append(f"Skipped {counted(len(rows) - len(filled), 'empty line')}.")
    return filled


def _drop_footers(body: list[Row], width: int, notes: list[str]) -> None:
    def is_footer(cells: Sequence[str]) -> bool:
        is_total = cells[0].strip(" :").casefold() in _TOTALS
        is_cut_short = len(cells) < width or " " in cells[0].strip()
        return is_total or (_extent(cells) == 1 < width and is_cut_short and not looks_numeric(cells[0]))

    while body and is_footer(body[-1][1]):
        line, cells = body.pop()
        notes.append(f"Skipped line {line} ({cells[0][:40]!r}), which looks like a total or a footer.")


def _columns(names: list[str], body: Sequence[Row]) -> dict[str, Cells]:
    width = len(names)
    for line, cells in body:
        if len(cells) > width and _extent(cells) > width:
            raise InputError(
                f"Line {line} has {_extent(cells)} cells, but the header has {width}. "
                "Put quotes around cells that contain the delimiter, or name it with --delimiter."
            )
    padded = [cells if len(cells) >= width else cells + [""] * (width - len(cells)) for _, cells in body]
    return dict(zip(names, zip(*padded, strict=False) if body else [()] * width, strict=False))


def _column_names(header: list[str] | None, body: Sequence[Row]) -> list[str]:
    width = max((_extent(cells) for _, cells in body), default=0)
    if header is None:
        return default_names(width)
    if width == len(header) + 1 and all(len(cells) == width for _, cells in body):
        # R writes no name for its column of row names.
        header = ["", *header]
    return distinct_names([" ".join(name.split()) for name in header[: max(width, _extent(header))]])
