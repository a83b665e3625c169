"""Which lines of a file or sheet are rows of its table. Every other line is named in a note."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Bools, Ints
from skyclust.base.errors import InputError
from skyclust.base.phrases import listed
from skyclust.io.cells import is_blank, looks_numeric
from skyclust.io.grid import Grid
from skyclust.io.header import Row, extent, find_header, is_comment, is_ruled
from skyclust.io.table import Table, check_columns, check_filled, default_names, distinct_names

ROWS_INSPECTED = 1000
_CELLS_INSPECTED, _FEWEST_INSPECTED = 30_000, 60
_SPANS_NAMED = 12
_TOTAL = re.compile(r"(?:grand |sub)?totals?|sum|summe|(?:ins)?gesamt|totale|totaal", re.IGNORECASE)
_REMARK = re.compile(
    r"[#*†‡©]|[(\[]\w{1,2}[)\]]|\(\d+ rows?|\d[).:/] \w|https?:|(?:data )?(?:source|note|footnote|quelle)s?\b"
    r"|(?:copyright|generated|exported|downloaded|printed|last updated|end of)\b",
    re.IGNORECASE,
)
_AVERAGE = re.compile(r"average|mean|median", re.IGNORECASE)
_SENTENCE = re.compile(r"\S: |(?:\S+\s+){6}\S|(?:\S+\s+){4}.*\.$")
"""More than the name of a country or a firm."""

_ABOVE, _SECOND_HEADER = "above the table", "below the header, as units or a second header"
_EMPTY, _BELOW = "with no content", "below the table, as a total or remarks"
_WITHIN = "within the table, as a comment, a rule or the header again"


def usual_count(counts: Sequence[int]) -> int:
    """The commonest number of cells. Remarks are short, so a short line counts for less."""
    tally = Counter(counts)
    return max(tally, key=lambda count: (tally[count] * min(count, 4), count), default=0)


def _spans(lines: Ints, noun: str) -> str:
    runs = np.split(lines, np.flatnonzero(np.diff(lines) > 1)[:_SPANS_NAMED] + 1)
    named = [f"{run[0]}" if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs[:_SPANS_NAMED]]
    more = [f"{len(runs[-1]):,} more"] if len(runs) > _SPANS_NAMED else []
    return f"{noun}{'s' * (len(lines) > 1)} {listed(named + more)}"


class Body:
    """Finds the header in the first rows of a file, and then sorts each batch of lines into rows and others."""

    def __init__(self, grid: Grid, header: int | None, skip: int | None, noun: str, is_spaced: bool = False) -> None:
        self._noun, self._is_spaced = noun, is_spaced
        self._skipped: dict[str, list[Ints]] = defaultdict(list)
        self._short: list[Ints] = []
        self._notes = [f"Skipped {noun}{f's 1-{skip}' if skip > 1 else ' 1'}, as asked."] if skip else []
        extents = grid.extents()
        if not extents.any():
            raise InputError("The table is empty: no cell has anything in it.")
        places = np.flatnonzero(extents)[:ROWS_INSPECTED]
        places = places[: max(_FEWEST_INSPECTED, np.searchsorted(np.cumsum(grid.counts[places]), _CELLS_INSPECTED))]
        check_columns(int(extents[places].max()))
        rows = [grid.row(place) for place in places.tolist()]
        width = usual_count([len(row) for row in rows if not is_comment(row)] or list(map(len, rows)))
        check_columns(width)
        gaps = set((np.flatnonzero(np.diff(places) > 1) + 1).tolist())
        # Some programs double every line break.
        gaps = set() if 2 * len(gaps) > len(rows) else gaps
        found, self._shape = find_header(rows, gaps, width, header, skip is not None, is_spaced)
        start = places[found.body] if found.body < len(places) else places[-1] + 1
        self._skip(_ABOVE, grid.lines[: places[found.first]])
        if found.names is not None:
            self._skip(_SECOND_HEADER, grid.lines[places[found.first + found.n_naming : found.body]])
            self._skip(_EMPTY, grid.lines[places[found.first] : start][extents[places[found.first] : start] == 0])
            if found.n_naming > 1:
                naming = grid.lines[places[found.first : found.first + found.n_naming]]
                self._notes.append(f"Joined {_spans(naming, noun)} into the names of the columns.")
            elif header is None and self._shape.numbers(found.names) and not self._shape.words(found.names):
                line = grid.lines[places[found.first]]
                self._notes.append(f"Took the numbers on {noun} {line} for names. If they are data, use --header 0.")
        elif header is None:
            self._notes.append("The first row holds data, so the columns are named x1, x2, ... If not, use --header 1.")
        self._given_names, self._first = found.names, grid.take(slice(start, None))
        # Names that could be data are not looked for further down.
        self._header = rows[found.first] if found.names and self._shape.words(rows[found.first]) else None
        self._width = 0

    def first_table(self, is_last: bool) -> Table:
        rows, notes = self.rows_of(self._first, is_last)
        given, width = self._given_names, self._width
        names = default_names(width) if given is None else [" ".join(name.split()) for name in given[:width]]
        names += [""] * (width - len(names))
        columns = dict(zip(distinct_names(names), rows.columns(width), strict=True))
        first = next(iter(columns))
        marked = [first] if not names[0] and width > 1 and all(map(str.strip, columns[first])) else []
        return Table(
            dict(columns), len(rows), given is not None, notes=notes, index_columns=frozenset(marked), lines=rows.lines
        )

    def rows_of(self, grid: Grid, is_last: bool) -> tuple[Grid, list[str]]:
        """The notes on all batches come with the last."""
        extents = grid.extents()
        is_row = extents > 0
        self._skip(_EMPTY, grid.lines[~is_row])
        if is_last:
            footers = self._footers(grid, is_row)
            self._skip(_BELOW, grid.lines[footers])
            is_row[footers] = False
        interruptions = self._interruptions(grid, is_row)
        self._skip(_WITHIN, grid.lines[interruptions])
        is_row[interruptions] = False
        rows, extents = grid.take(is_row), extents[is_row]
        self._width = self._width or self._table_width(rows, extents)
        if len(long := np.flatnonzero(extents > self._width)):
            raise InputError(
                f"{self._noun.capitalize()} {rows.lines[long[0]]} has {extents[long[0]]} cells, but the table has "
                f"{self._width}. Put quotes around cells that contain the delimiter, or name it with --delimiter. "
                "If the header was misjudged, use --skip and --header."
            )
        check_filled(len(rows), self._width, int(rows.counts.sum()), "Check the header and the delimiter.")
        self._short.append(rows.lines[rows.counts < min(self._width, self._shape.width)])
        return rows, self._all_notes() if is_last else []

    def _table_width(self, rows: Grid, extents: Ints) -> int:
        widest = max(int(extents.max(initial=0)), 1)
        check_columns(widest)
        long = np.flatnonzero(extents > self._shape.width)[:ROWS_INSPECTED].tolist() if self._is_spaced else []
        if long and all(map(self._ends_in_a_flag, map(rows.row, long))):
            return widest
        if self._given_names is None:
            return min(widest, self._shape.width) if self._is_spaced else widest
        is_wider = 2 * np.count_nonzero(extents > len(self._given_names)) > len(extents)
        most = max(len(self._given_names), self._shape.width if is_wider else 0)
        return max(min(widest, most), extent(self._given_names))

    def _ends_in_a_flag(self, row: Row) -> bool:
        """Between spaces, a word such as "Provisional" may follow some rows."""
        shape = self._shape
        return shape.is_data(row) and not shape.words(row) and not any(map(looks_numeric, row[shape.width :]))

    def _skip(self, reason: str, lines: Ints) -> None:
        if len(lines):
            self._skipped[reason].append(lines)

    def _all_notes(self) -> list[str]:
        notes = [
            f"Skipped {_spans(np.concatenate(self._skipped[reason]), self._noun)} {reason}."
            for reason in (_ABOVE, _SECOND_HEADER, _EMPTY, _WITHIN, _BELOW)
            if reason in self._skipped
        ]
        if len(short := np.concatenate(self._short)):
            notes.append(f"Found too few cells on {_spans(short, self._noun)}, and left the last columns blank there.")
        return self._notes + notes

    def _interruptions(self, grid: Grid, is_row: Bools) -> list[int]:
        """Files that were joined end to end repeat their header."""
        odd = np.flatnonzero(is_row & (grid.counts != self._shape.width))
        marked = odd[np.isin(grid.text[grid.starts[grid.firsts[odd]]], list(b"#-=_+"))]
        found = [row for row in marked.tolist() if self._is_aside(grid.row(row))]
        if self._header is not None:
            text = np.frombuffer(("\0".join(self._header) + "\0").encode(), np.uint8)
            alike = np.flatnonzero(is_row & (grid.sizes() == len(text)))
            for place in range(min(len(text), 16)):
                alike = alike[grid.text[grid.starts[grid.firsts[alike]] + place] == text[place]]
            found += [row for row in alike.tolist() if grid.row(row) == self._header]
        return sorted(set(found))

    def _is_aside(self, row: Row) -> bool:
        is_remark = is_comment(row) and (len(row) == 1 or row[0].strip() == "#" or row[0].startswith("# "))
        return is_remark or (is_ruled(row) and len("".join(row)) > 3)

    def _footers(self, grid: Grid, is_filled: Bools) -> list[int]:
        """From the first sure footer on, among the last lines that hold no data. A doubtful line stays a row."""
        places, footers, doubtful = np.flatnonzero(is_filled)[-ROWS_INSPECTED:].tolist(), list[int](), list[int]()
        for place in reversed(places):
            row, follows_gap = grid.row(place), place > 0 and not is_filled[place - 1]
            is_set_apart = follows_gap and 4 * np.count_nonzero(is_filled) > 3 * (len(grid) - len(doubtful) - 20)
            is_average = is_set_apart and _AVERAGE.fullmatch(row[0].strip(" :"))
            if is_average or self._is_total(row) or self._is_remark(row, bool(is_set_apart)):
                footers, doubtful = [*footers, *doubtful, place], []
            elif self._shape.is_data(row) or not (self._shape.numeric or self._shape.is_sparse(row)):
                return sorted(footers)
            else:
                doubtful.append(place)
        # With no row of data above them, these lines are all that there is.
        return sorted(footers) if len(footers) < len(places) else []

    def _is_total(self, row: Row) -> bool:
        """Not a firm called Total, nor a category that other rows have too."""
        label = next(place for place, cell in enumerate([*row, "."]) if cell.strip())
        if label == len(row) or not _TOTAL.fullmatch(row[label].strip(" :")) or self._shape.levels(row)[0]:
            return False
        others = [row[column].strip(" :") for column in self._shape.textual if label < column < len(row)]
        return all(is_blank(cell) or _TOTAL.fullmatch(cell) or cell.casefold() == "all" for cell in others)

    def _is_remark(self, row: Row, is_set_apart: bool) -> bool:
        shape, text = self._shape, " ".join(row).strip()
        if is_ruled(row):
            return len(text.replace(" ", "")) > 2 * len(row) or len(row) < shape.width
        if self._is_spaced and len(row) != shape.width:
            return len(shape.words(row)) >= len(shape.numbers(row)) and not shape.is_data(row)
        if shape.width == 1:
            return bool(shape.words(row)) and (is_set_apart or bool(_REMARK.match(text)))
        if shape.is_data(row):
            return False
        is_thin = shape.is_sparse(row) or len(row) != shape.width
        if _REMARK.match(text) and (is_thin or shape.words(row)):
            return True
        if is_thin and is_set_apart:
            return not shape.numbers(row) or not row[0].strip()[:1].isdigit()
        if shape.numbers(row) or shape.levels(row)[0]:
            return False
        # Words where a date or number belongs, in a line that lacks what the rows have.
        if is_thin and shape.words(row) and (0 in shape.numeric or not row[0].strip()):
            return True
        longest = max((len(other[0].split()) for other in shape.sample if other != row), default=0)
        is_cut_short = len(row) == 1 and all(len(other) > 1 for other in shape.sample)
        return is_thin and len(row[0].split()) > longest and (is_cut_short or bool(_SENTENCE.search(row[0][:200])))
