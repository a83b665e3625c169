"""Which of a file's first rows are remarks, which name the columns, and where the data starts."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise, zip_longest
from statistics import median_high
from typing import NamedTuple

from skyclust.io.cells import is_blank, looks_numeric

Row = Sequence[str]

_COLUMNS_INSPECTED, _CELLS_INSPECTED = 300, 1500
_MOST_HEADER_ROWS = 10
_FIGURE = re.compile(r"\s*[-+<>~≤≥$€£(]?\s*\.?\d")
"""The start of a date, a range, or a number with a unit or a flag."""
_NO_ANSWER = re.compile(
    r"unk\w*|refused|declined|absent|pending|withheld|suppressed|skipped|invalid|error|tb[acd]|n\.?d\.?|no data"
    r"|not? \w+|prefer not.*|don.?t know|:|\.\.+|\*+",
    re.IGNORECASE,
)
_UNIT = re.compile(
    r"[(\[].*[)\]]|\{.*\}|[%°$€£#].{0,4}|\S{1,8}/\S{1,8}|[kmcdµunhMG]?(?:m|g|l|L|s|Hz|Pa|Wh?|V|A|J|N|mol|bar)[23²³]?"
    r"|(?i:[cdfkhst]|deg\w*|(?:year|yr|month|week|day|hour|hr|min|minute|sec|second|lb|unit|point|count)s?|mo|dy|mn|in|ft|oz"
    r"|pp[mb]|percent|usd|eur|gbp|mmhg|bpm|kcal|mph|continuous|discrete|numeric|number|string|real|double"
    r"|int(?:eger|\d\d)?|float\d*)"
)
"""A unit or a type, as a row below the names gives them."""
_RDB_TYPE = re.compile(r"\d*[sdnSDN]")
"""Widths and types, as in the tables of the US Geological Survey."""
_ORANGE_FLAGS = {"", "class", "meta", "ignore", "weight", "c", "m", "i", "w"}
_YEARS = range(1800, 2101)


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def extent(row: Row) -> int:
    """The number of cells up to the last one with anything in it."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def is_ruled(row: Row) -> bool:
    return not "".join(row).strip("-=_+:`\x1a ")


def is_comment(row: Row) -> bool:
    return row[0].lstrip().startswith("#")


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.match(cell)) or looks_numeric(cell)


def _cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


class Shape:
    """What the rows of the table look like, against which any one line is judged."""

    def __init__(self, rows: Sequence[Row], width: int) -> None:
        self.width, inspected = width, range(min(width, _COLUMNS_INSPECTED))
        self._rows = [row for row in rows if len(row) > 1 or width == 1] or rows
        # Remarks and headers are at the top, so the lower half is nearly all data.
        lower = self._rows[len(self._rows) // 2 :]
        self.sample = lower[:: max(1, len(lower) // (20 + _CELLS_INSPECTED // width))]
        self.usual_filled = median_high(map(filled, self.sample))
        self.n_used = sum(any(map(str.strip, column)) for column in zip_longest(*self.sample, fillvalue=""))
        self.numeric, self._plain = list[int](), set[int]()
        for column in inspected:
            cells = [cell for row in self.sample if not is_blank(cell := _cell(row, column))]
            figures = list(filter(_is_figure, cells))
            if figures and 2 * len(figures) >= len(cells):
                self.numeric.append(column)
                self._plain |= {column} if all(map(looks_numeric, figures)) else set()
        self.textual = [column for column in inspected if column not in self.numeric]

    @cached_property
    def _repeated(self) -> list[set[str]]:
        """The values that recur in each column. A header that comes again further down does not count."""
        rows = [tuple(row[:_COLUMNS_INSPECTED]) for row in self._rows]
        columns = zip_longest(*(dict.fromkeys(rows) if self.numeric else rows), fillvalue="")
        repeated = [{cell.strip() for cell, count in Counter[str](column).items() if count > 1} for column in columns]
        return repeated + [set()] * (self.width - len(repeated))

    @cached_property
    def categorical(self) -> list[int]:
        """Not tick boxes, whose one value is often the column's name."""

        def has_few_levels(column: int) -> bool:
            levels = {_cell(row, column) for row in self._rows[len(self._rows) // 2 :]} - {""}
            return 0 < 4 * len(levels) <= len(self._rows) and len(self._repeated[column] - {""}) > 1

        return list(filter(has_few_levels, self.textual))

    def numbers(self, row: Row) -> list[str]:
        """The cells that are what their columns of numbers or dates hold."""
        cells = ((_cell(row, column), column in self._plain) for column in self.numeric)
        return [cell for cell, is_plain in cells if (looks_numeric if is_plain else _is_figure)(cell)]

    def words(self, row: Row) -> list[str]:
        """The cells that have no place in their columns of numbers. A way of giving no answer has one."""
        numbers, cells = set(self.numbers(row)), ((_cell(row, column), column) for column in self.numeric)
        return [
            cell
            for cell, column in cells
            if not (cell in numbers or is_blank(cell) or _NO_ANSWER.fullmatch(cell) or cell in self._repeated[column])
        ]

    def levels(self, row: Row) -> tuple[int, int]:
        """How many of a row's categories occur in other rows, and how many do not."""
        seen = [cell in self._repeated[column] for column in self.categorical if (cell := _cell(row, column))]
        return sum(seen), len(seen) - sum(seen)

    def is_sparse(self, row: Row) -> bool:
        count = filled(row)
        return count < self.usual_filled and (count == 1 or 2 * count <= self.usual_filled)

    def is_data(self, row: Row) -> bool:
        """Beyond doubt, unless it names columns by numbers."""
        seen, unseen = self.levels(row)
        fits = len(self.numbers(row)) + seen > len(self.words(row)) + (0 if self.numbers(row) else unseen)
        return fits and not self.is_sparse(row) and not (self.words(row) and all(map(_RDB_TYPE.fullmatch, row)))

    def is_wide(self, row: Row) -> bool:
        """Whether it has enough cells for a header. Row names need no name."""
        return 2 * (filled(row) + (not row[0].strip() and extent(row) == self.width == 2)) > self.n_used

    def is_annotation(self, row: Row) -> bool:
        """A rule, units or types."""
        if all(map(_RDB_TYPE.fullmatch, row)):
            return len(self.words(row)) > 0
        if self.numbers(row) or self.levels(row)[0]:
            return False
        cells = [cell for column in self.numeric if not is_blank(cell := _cell(row, column))] or list(filter(None, row))
        return is_ruled(row) or (bool(self.numeric) and 2 * sum(bool(_UNIT.fullmatch(c)) for c in cells) > len(cells))

    def is_names(self, row: Row) -> bool:
        """Whether it is surely no data, even below a header."""
        words, (seen, unseen) = self.words(row), self.levels(row)
        if len(self.numbers(row)) >= max(len(words), 1) or 4 * seen > unseen:
            return False
        return len(set(words)) > 1 or len(words) + unseen > 2 or any(len(word.split()) > 2 for word in words)

    def is_second_header(self, row: Row, header: Row) -> bool:
        """Two short words in lower case could be a person's odd answers. Questions, or the names again, could not."""
        words, names = self.words(row), {name.strip().casefold() for name in header}
        are_questions = any(word.endswith("?") for word in words) or sum(" " in word for word in words) > 1
        is_plain = len(words) + self.levels(row)[1] > 2 or are_questions or any(w.casefold() in names for w in words)
        return (is_plain or not any(word[0].islower() for word in words)) and self.is_names(row)

    def has_numbers_for_names(self, row: Row) -> bool:
        """Years, positions, wavelengths or hours, which run in order as the rows below do not."""

        def values(cells: Row) -> list[float]:
            return [float(cell) for cell in self.numbers(cells) if re.fullmatch(r"-?[0-9]{1,9}(?:\.[0-9]+)?", cell)]

        def are_years(numbers: list[float]) -> bool:
            return bool(numbers) and all(number.is_integer() and int(number) in _YEARS for number in numbers)

        def are_ordered(numbers: list[float]) -> bool:
            return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))

        def are_even(numbers: list[float]) -> bool:
            steps = {round(b - a, 6) for a, b in pairwise(numbers)}
            return numbers in ([0, 1], [1, 2]) or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)

        own = values(row)
        if not own or len(own) < len(self.numbers(row)):
            return False
        below = [values(other) for other in self.sample[-40:] if other is not row]
        others = [number for numbers in below for number in numbers]
        are_fractions = 2 * sum(not number.is_integer() for number in others) > len(others)
        if are_years(own) and (len(set(own)) > 1 or are_fractions):
            return 2 * sum(_YEARS[0] <= number <= _YEARS[-1] for number in others) < max(len(others), 1)
        if are_even(own) and (len(own) > 3 or own[0] == 0 or are_fractions):
            return not any(map(are_even, below))
        is_telling = len(own) > 7 or (len(own) > 3 and are_fractions and all(map(float.is_integer, own)))
        return is_telling and are_ordered(own) and not any(map(are_ordered, below))

    def may_be_header(self, row: Row) -> bool:
        """For the first row of a table that has no plainer header."""
        seen, unseen = self.levels(row)
        names_an_index = 0 in self.numeric and _cell(row, 0) in self.words(row)
        names_categories = not seen and unseen == len(self.textual) > 0 and all(map(str.isdecimal, self.numbers(row)))
        return names_an_index or names_categories or self.has_numbers_for_names(row)


class Header(NamedTuple):
    first: int
    """The rows before this one are remarks."""
    body: int
    """The first row of data."""
    names: Row | None
    n_naming: int = 1
    """The rows that went into the names. Any others before the body are units and the like."""


def _joined(upper: Row, lower: Row) -> list[str]:
    """A name that stands over several columns is written once, above the first."""
    names, group = [], ""
    for above, below in zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""):
        group = above or (group if below else "")
        names.append(" ".join(dict.fromkeys(filter(None, [group, below]))))
    return names


def _has_gaps(names: Row) -> bool:
    own = [name.strip() for name in names[: extent(names)]][1:]
    return "" in own or len(set(own)) < len(own)


def _named(rows: Sequence[Row], first: int, body: int, shape: Shape) -> Header:
    names, last = rows[first], first
    while last + 1 < body and not shape.is_annotation(rows[last + 1]):
        if not _has_gaps(names) and extent(names) >= extent(rows[last + 1]):
            break
        names, last = _joined(names, rows[last + 1]), last + 1
    return Header(first, body, names, last + 1 - first)


def _after_preamble(rows: Sequence[Row], gaps: set[int], shape: Shape) -> int:
    """A block of facts, with numbers among them, may stand above an empty line and the header."""
    for row in sorted(gaps):
        if 0 < 2 * row < len(rows) and shape.is_wide(rows[row]) and filled(rows[row]) >= shape.n_used - 1:
            above = [other for other in rows[:row] if filled(other) >= filled(rows[row])]
            is_a_table = rows[row] in above or (shape.width > 2 and any(map(shape.is_data, above)))
            is_names = shape.is_names(rows[row]) or (shape.width == 2 and shape.words(rows[row]))
            if is_names and not is_a_table and not shape.is_annotation(rows[row]):
                return row
    return 0


def _uncommented(row: Row, is_spaced: bool) -> Row:
    if is_spaced and row[0].strip() == "#":
        return row[1:] or [""]
    return [re.sub(r"^#\s+(?=\S)", "", row[0]), *row[1:]]


def _with_row_names(rows: Sequence[Row], width: int) -> list[Row]:
    """R writes no name for its column of row names, so its header is one cell short."""
    first = next((place for place, row in enumerate(rows) if len(row) == width), 0)
    full = [row for row in rows if len(row) == width]
    if first and len(rows[first - 1]) == width - 1 and not is_comment(short := rows[first - 1]):
        is_labelled = not _is_figure(full[-1][0]) and _is_figure(full[-1][-1])
        are_names = (is_labelled or len({row[0] for row in full}) == len(full)) and any(r[-1].strip() for r in full)
        are_names &= not any(re.fullmatch(r"-\d+|-?\d*[.,]\d+", row[0].strip()) for row in full)
        below = Shape(rows[first:], width)
        is_title = not below.is_data(rows[first]) and (below.words(rows[first]) or width == 2)
        if are_names and not is_title and not (width == 2 and " " in short[0].strip()) and not below.is_data(short):
            return [*rows[: first - 1], ["", *short], *rows[first:]]
    return list(rows)


def _second_headers(rows: Sequence[Row], first: int, shape: Shape) -> int:
    """Where the data starts below the header. A doubtful row is data."""
    body = first + 1
    while body < min(first + _MOST_HEADER_ROWS, len(rows) - 1):
        row, above = rows[body], rows[body - 1]
        are_flags = body > first + 1 and shape.is_annotation(above) and {c.strip() for c in row} <= _ORANGE_FLAGS
        is_open = body == first + 1 and (_has_gaps(above) or extent(above) < extent(row))
        continues = is_open and (shape.has_numbers_for_names(row) or (shape.words(row) and not shape.is_data(row)))
        # Offices list facts about a series between its name and its dates.
        is_fact = 0 in shape.numeric and _cell(row, 0) in shape.words(row) and not shape.is_data(row)
        is_fact &= body > first + 1 or len(shape.words(row)) > 1
        if not (are_flags or continues or is_fact or shape.is_annotation(row) or shape.is_second_header(row, above)):
            break
        body += 1
    return body


def find_header(
    given: Sequence[Row], gaps: set[int], width: int, n_rows: int | None, is_at_top: bool, is_spaced: bool
) -> tuple[Header, Shape]:
    """`gaps` are the rows that follow an empty line. The user may have given `n_rows`, or skipped to the top."""
    rows = _with_row_names(given, width) if n_rows != 0 else list(given)
    shape = Shape(rows, width)
    top = 0 if is_at_top else _after_preamble(rows, gaps, shape)

    def can_name(row: Row) -> bool:
        if is_comment(row) or is_spaced:
            return len(_uncommented(row, is_spaced)) == width and not is_ruled(row)
        return shape.is_wide(row) and not is_ruled(row)

    def is_inner_comment(row: int) -> bool:
        below = rows[row + 1]
        return is_comment(rows[row]) and is_comment(below) and not (shape.is_data(below) or shape.is_annotation(below))

    def starts_data(row: Row) -> bool:
        is_remark = (is_comment(row) or is_spaced) and (len(row) != width or row[0].strip() == "#")
        return shape.is_data(row) and not is_remark

    start = next((row for row in range(top, len(rows)) if starts_data(rows[row])), None)
    if start is None:
        first = next((row for row in range(top, len(rows)) if can_name(rows[row])), top)
        has_header = True
    elif candidates := [row for row in range(top, start) if can_name(rows[row]) and not is_inner_comment(row)]:
        first = _first_of_header(rows, candidates, gaps, shape)
        own, (seen, unseen) = rows[first], shape.levels(rows[first])
        has_header = bool(shape.words(own)) or unseen > seen or not shape.numeric or filled(own) == 0
        has_header |= not seen and not any(_NO_ANSWER.fullmatch(c.strip()) or is_blank(c) for c in own[1:])
    else:
        first, has_header = start, shape.may_be_header(rows[start])
    first = 0 if is_at_top else first
    if n_rows == 0 or (n_rows is None and not has_header):
        while first > top and len(above := rows[first - 1]) == width and shape.numbers(above):
            if shape.words(above) or is_comment(above) or first in gaps:
                break
            first -= 1
        return Header(first, first, None), shape
    rows[first] = _uncommented(rows[first], is_spaced)
    if n_rows is not None:
        return _named(rows, first, min(first + n_rows, len(rows)), shape), shape
    body = _second_headers(rows, first, shape)
    groups = rows[first - 1] if first > top and first not in gaps and not is_spaced else [""]
    if extent(groups) > 1 and not is_comment(groups) and len(groups) >= width - 1:
        first -= _has_gaps(rows[first]) or (not rows[first][0].strip() and shape.has_numbers_for_names(rows[first]))
    return _named(rows, first, body, shape), shape


def _first_of_header(rows: Sequence[Row], candidates: list[int], gaps: set[int], shape: Shape) -> int:
    """The top of the block of names that is nearest to the data."""
    candidates = [row for row in candidates if extent(rows[row]) <= shape.width] or candidates[-1:]
    sure = [row for row in candidates if shape.is_names(rows[row]) and not shape.is_annotation(rows[row])]
    last = first = sure[-1] if sure else next((row for row in candidates if shape.words(rows[row])), candidates[0])
    while first - 1 in candidates and first not in gaps and last - first + 1 < _MOST_HEADER_ROWS:
        if is_comment(rows[first - 1]) and len(rows[first - 1][0].strip()) > 1:
            break
        first -= 1
    # Remarks may run right up to the header. A survey's second row is longer than its names, or has gaps.
    follows_remarks = first > 0 and first not in gaps
    is_plain = not _has_gaps(rows[last]) and len("".join(rows[last])) < 2 * len("".join(rows[first]))
    is_fuller = filled(rows[last]) >= filled(rows[first])
    return last if is_plain and is_fuller and (follows_remarks or rows[first][0].rstrip().endswith(":")) else first
