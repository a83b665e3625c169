"""Delimited text: which delimiter it has, and its batches of rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Bools
from skyclust.base.errors import InputError
from skyclust.base.threads import parallel_map, threads
from skyclust.io.arrow import arrow_texts
from skyclust.io.cells import looks_numeric, plain_numbers
from skyclust.io.decimals import plain_columns
from skyclust.io.grid import COMMA, SPACE, Grid
from skyclust.io.layout import ROWS_INSPECTED, Body, usual_count
from skyclust.io.numbers import NumberReader
from skyclust.io.splitting import Dialect, split
from skyclust.io.streams import Stream, check_cells, check_line
from skyclust.io.table import MAX_CELL_CHARACTERS, Table, check_columns

_FIRST_CHUNK, _LATER_CHUNKS = 2**20, 2**23
_FEWEST_ROWS, _LONGEST_START = 30, 2**24
"""The layout is judged on this many rows at least, unless they take more bytes than this."""
_LINE_BREAK = re.compile(rb"\r\n?|\n")

_SPACED = (Dialect(SPACE, 1), Dialect(SPACE, 2))
# In order of preference: a comma is the likeliest of these to stand inside a cell.
_DIALECTS = (*map(Dialect, b"\t;|,"), *_SPACED)
_LEFT_OVER = {b"\t"[0]: (r"\t", 3.0), b";"[0]: (";", 1.0), b"|"[0]: (r"\|", 1.0), COMMA: (r",(?! )", 0.5)}
_LEFT_OVER[SPACE] = (r"\d +[-\d]", 0.5)
"""What each delimiter leaves in the cells when another is taken for it, and how seldom real cells hold that."""
_CELLS_SCORED = 600
_SPACED_NUMBERS = re.compile(r"\s*(?!\d{1,3}(?: \d{3})+\b)(?:[-+]?[\d.]+\s+){2}[-+]?[\d.]")
_STAND_IN = b"\x1f"
"""Takes the place of a delimiter that is more than one byte in UTF-8."""


class _Trial(NamedTuple):
    dialect: Dialect
    score: float
    start: int
    """The first line of the first run of rows with the usual width."""
    is_regular: bool
    fits_every_line: bool = False


def _left_over(cells: Sequence[str], dialect: Dialect) -> float:
    if dialect.delimiter != COMMA:
        cells = [cell for cell in cells if "," not in cell or " " in cell.strip() or not looks_numeric(cell)]
    text = "\0".join(cells)
    others = (clue for mark, clue in _LEFT_OVER.items() if mark != dialect.delimiter or dialect.gap == 2)
    return sum(weight * len(re.findall(pattern, text)) for pattern, weight in others)


def _try(text: bytes, dialect: Dialect) -> _Trial:
    grid, _, n_lines = split(text, dialect, most_rows=ROWS_INSPECTED)
    # Two stray quotes may have left too few rows to show the width.
    if 3 * len(grid) < n_lines and len(grid) < _FEWEST_ROWS:
        bare = split(text.replace(b'"', b"'"), dialect, most_rows=ROWS_INSPECTED)[0]
        grid = bare if np.mean(bare.counts == max(2, usual_count(bare.counts.tolist()))) > 0.8 else grid
    grid = grid.take(grid.extents() > 0)
    is_comment = grid.text[grid.starts[grid.firsts]] == ord("#")
    grid = grid if is_comment[len(grid) // 2 :].all() else grid.take(~is_comment)
    width = usual_count(grid.counts[grid.counts > 1].tolist())
    if width < 2 or np.mean(grid.counts[len(grid) // 2 :] > 1) < 1 / 3:
        return _Trial(dialect._replace(width=1), 0.0, 0, False)
    fits = grid.counts == width
    scored = [grid.row(row)[:_CELLS_SCORED] for row in np.flatnonzero(fits)[-1 - _CELLS_SCORED // width :].tolist()]
    cells = list(chain.from_iterable(scored))
    splits = len(cells) - len(scored)
    # Titles and footers are no evidence against a delimiter.
    table = slice(*np.flatnonzero(fits)[[0, -1]] + [0, 1]) if fits.mean() > 0.5 else slice(None)
    score = (fits[table].mean() + np.mean(grid.counts[table] > 1)) / 2 * splits / (splits + _left_over(cells, dialect))
    if dialect.gap:
        # Names, sentences and dates with their times hold spaces too.
        has_quotes = text.count(b'" "', 0, _FIRST_CHUNK) >= len(grid) // 2
        is_plausible = any(map(looks_numeric, cells)) or ((width > 2 or has_quotes) and fits.mean() > 0.9)
        score *= 0.98 * (is_plausible and fits.mean() > 0.5)
    runs = np.flatnonzero(np.convolve(np.append(fits, [True, True]), np.ones(3), "valid") == 3)
    start = int(grid.lines[runs[0] if len(runs) else -1])
    return _Trial(dialect._replace(width=width), score, start, fits.mean() > 0.8 and score > 0.3, fits.all())


def _find_dialect(text: bytes, choices: Sequence[Dialect]) -> Dialect:
    """The one that gives rows of one width, from the header on, with no other delimiter left in their cells."""
    present = [dialect for dialect in choices if dialect.gap or dialect.delimiter in text]
    trials = [_try(text, dialect) for dialect in present or choices[:1]]
    header = min((trial.start for trial in trials if trial.is_regular and not trial.dialect.gap), default=np.inf)
    best = max(trials, key=lambda trial: trial.score * (0.2 if trial.start > header else 1))
    if best.dialect.delimiter not in text.lstrip().partition(b"\n")[0]:
        # A mark that the header lacks parts the options within cells, if another mark fits every line.
        best = next((trial for trial in trials if trial.fits_every_line and not trial.dialect.gap), best)
    if len(choices) == 1 or (choices is _SPACED):
        return best.dialect
    lines = text[:2000].decode(errors="ignore").splitlines()[:-1] or [""]
    has_decimal_commas = best.dialect[::2] == (COMMA, 2) and re.fullmatch(r"[^,]*[^\W\d][^,]*", lines[0])
    if has_decimal_commas and all(re.fullmatch(r"(-?\d+(,\d+)?)?", line) for line in lines[1:]):
        return Dialect(ord(";"), 0, 1)
    if not best.score and 2 * sum(bool(_SPACED_NUMBERS.match(line)) for line in lines) > len(lines):
        raise InputError(
            "The lines hold numbers between spaces, but not equally many. If the table starts further down, use "
            "--skip. To read the lines as they are, use --delimiter ' '."
        )
    return best.dialect if best.score else Dialect(ord(";") if b"," in text and b'"' not in text else COMMA, 0, 1)


def _skip_lines(blocks: Iterator[tuple[bytes, bool]], count: int) -> Iterator[tuple[bytes, bool]]:
    for text, is_last in blocks:
        ends = [found.end() for found in islice(_LINE_BREAK.finditer(text), min(count, len(text)))]
        count -= len(ends)
        yield text[ends[-1] :] if ends else text, is_last


def _check_lengths(grid: Grid) -> None:
    for row in np.flatnonzero(grid.sizes() > MAX_CELL_CHARACTERS).tolist():
        check_columns(int(grid.counts[row]))
        cells = grid.row(row)
        check_line(",".join(cells).encode())
        check_cells(cells, grid.lines[row])


def _grids(blocks: Iterator[tuple[bytes, bool]], dialect: Dialect, lines: int) -> Iterator[tuple[Grid, bool]]:
    rest, is_first = b"", True
    for text, is_last in blocks:
        text = rest + text
        grid, used, n_lines = split(text, dialect, lines, is_last)
        if is_first and not is_last and len(grid) < _FEWEST_ROWS and used < _LONGEST_START:
            rest = text
            continue
        _check_lengths(grid)
        yield grid, is_last
        rest, lines, is_first = text[used:], lines + n_lines, False


def _check_alignment(text: bytes, dialect: Dialect, lines_before: int) -> None:
    """In aligned columns an empty cell leaves no trace, and the cells after it would move to the left."""
    grid, lines = split(text, dialect, most_rows=ROWS_INSPECTED)[0], text.split(b"\n", ROWS_INSPECTED)
    if len(lines) <= grid.lines[-1]:
        return
    lengths, fits = np.array([len(lines[line - 1].rstrip()) for line in grid.lines]), grid.counts == dialect.width
    if fits.any() and (usual := Counter(lengths[fits].tolist()).most_common(1)[0])[1] > 0.9 * fits.sum():
        for row in np.flatnonzero((lengths == usual[0]) & (grid.counts < dialect.width)).tolist():
            if row > fits.argmax() and 2 * sum(map(looks_numeric, grid.row(row))) >= grid.counts[row]:
                raise InputError(
                    f"Line {lines_before + grid.lines[row]:,} leaves a cell empty in columns that only spaces "
                    "separate. Write NA in such cells, or import the file into a spreadsheet and save it as CSV."
                )


_CELLS_INSPECTED, _FEW_VALUES = 200, 50
_PADDED_OR_LONG = re.compile(r"^ *(?:0\d+|\d{16,}) *$", re.MULTILINE)


def _holds_numbers(cells: Any, decimal: str) -> bool:
    """Not if they may be codes, whose spelling would be lost: 07 and 7, or 3.10 and 3.1."""
    distinct = list(dict.fromkeys(cells[:_CELLS_INSPECTED]))
    if 2 * len(distinct) < _CELLS_INSPECTED:
        distinct = list(dict.fromkeys(cells))[:_CELLS_INSPECTED]
    try:
        numbers = plain_numbers([cell.strip() for cell in distinct], decimal)
    except ValueError:
        return False
    numbers = numbers[~np.isnan(numbers)]
    has_twins = len(distinct) <= _FEW_VALUES and len(set(numbers.tolist())) < len(numbers)
    return len(numbers) > 0 and not (has_twins or _PADDED_OR_LONG.search("\n".join(distinct)))


def _later_columns(grid: Grid, are_numbers: Bools, decimal: str | None, verbatim: bool) -> list[Any]:
    """A string for each cell of a long file would take too much time and memory."""
    places = range(len(are_numbers))
    with threads(None):
        if verbatim:
            return parallel_map(grid.column, places)
        columns: dict[int, Any] = plain_columns(grid, are_numbers, decimal)
        others = [place for place in places if place not in columns]
        texts = parallel_map(lambda place: arrow_texts(grid.column(place).to_arrow()), others)
    columns.update(zip(others, texts, strict=True))
    return [columns[place] for place in places]


def _named_dialects(delimiter: str | None) -> Sequence[Dialect]:
    if delimiter is None:
        return _DIALECTS
    if len(delimiter) != 1 or delimiter in '"\r\n\0':
        raise InputError(f"The delimiter must be one character, and no quote or line break, not {delimiter!r}.")
    return _SPACED if delimiter == " " else [Dialect(ord(delimiter if delimiter.isascii() else _STAND_IN))]


def read_delimited(
    stream: Stream,
    encoding: str,
    delimiter: str | None,
    decimal: str | None,
    header: int | None,
    skip: int | None,
    verbatim: bool,
) -> Iterator[Table]:
    delimiter = "\t" if delimiter == r"\t" else delimiter
    choices, blocks = _named_dialects(delimiter), stream.whole_lines(encoding, _FIRST_CHUNK, _LATER_CHUNKS)
    wide = delimiter.encode(errors="replace") if delimiter and not delimiter.isascii() else None
    if wide:
        blocks = ((text.replace(wide, _STAND_IN), is_last) for text, is_last in blocks)
    blocks = _skip_lines(blocks, skip or 0)
    start, is_last = next(blocks)
    while not is_last and not start.strip():
        check_line(start)
        start, is_last = (start + (following := next(blocks))[0], following[1])
    if not start.strip():
        raise InputError(f"{stream.name!r} is empty" + (f" after line {skip:,}." if skip else "."))
    dialect = _find_dialect(start, choices)
    check_columns(dialect.width)
    if dialect.gap:
        _check_alignment(start, dialect, skip or 0)
    grids = _grids(chain([(start, is_last)], blocks), dialect, skip or 0)
    if wide:
        grids = ((_with_delimiter(grid, wide), is_last) for grid, is_last in grids)
    grid, is_last = next(grids)
    body = Body(grid, header, skip, "line", is_spaced=bool(dialect.gap))
    head = replace(body.first_table(is_last), delimiter=delimiter or chr(dialect.delimiter))
    if is_last:
        yield head
        return
    decimal = decimal or NumberReader(head).evident_mark()
    yield (head := replace(head, seen_decimal=decimal))
    are_numbers = np.array([not verbatim and _holds_numbers(cells, decimal or ".") for cells in head.columns.values()])
    for grid, is_last in grids:
        rows, notes = body.rows_of(grid, is_last)
        named = dict(zip(head.columns, _later_columns(rows, are_numbers, decimal, verbatim), strict=True))
        yield replace(head, columns=named, n_rows=len(rows), notes=notes, lines=rows.lines)


def _with_delimiter(grid: Grid, delimiter: bytes) -> Grid:
    """Put the real delimiter back into the quoted cells that held it."""
    text = np.frombuffer(bytearray(grid.text.tobytes().replace(_STAND_IN, delimiter)), np.uint8)
    return replace(grid, text=text, starts=np.append(0, np.flatnonzero(text == 0) + 1).astype(np.int32))
