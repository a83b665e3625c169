"""Excel workbooks."""

import re
import zipfile
import zlib
from dataclasses import replace

from skyclust.base.errors import InputError, check_choice
from skyclust.io.cells import number_as_text
from skyclust.io.layout import table_from_rows
from skyclust.io.table import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, Table, check_limit


def _check_size(book: zipfile.ZipFile) -> None:
    """The reader lays a sheet out in full, so one far cell in a small file could take all memory."""
    check_limit("unpacked bytes", sum(member.file_size for member in book.infolist()), MAX_WORKBOOK_BYTES)
    for name in (name for name in book.namelist() if "worksheets/" in name and name.endswith(".xml")):
        height, width = 1, 1
        with book.open(name) as sheet:
            while text := sheet.read(2**22):
                # A cell that is only formatted closes its own tag, and takes no room.
                if filled := re.findall(rb'r="(?<=\sr=")([A-Z]{1,3})(\d+)"[^>/]*>', text):
                    height = max(height, int(filled[-1][1]))
                    for letters in {letters for letters, _ in filled}:
                        width = max(width, sum((code - 64) * 26**power for power, code in enumerate(letters[::-1])))
        check_limit("cells in the used range of a sheet", height * width, MAX_SHEET_CELLS)


def _text(cell: object) -> str:
    return number_as_text(cell) if isinstance(cell, float) else str(cell)


def read_workbook(path: str, sheet: str | None) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(path) as packed:
            _check_size(packed)
        with CalamineWorkbook.from_path(path) as book:
            if sheet is not None:
                check_choice("sheet", sheet, book.sheet_names)
            names = book.sheet_names if sheet is None else [sheet]
            sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            chosen = max(sheets, key=lambda each: each.height * each.width)
            rows = [[_text(cell) for cell in row] for row in chosen.to_python()]
            is_a_guess = sheet is None and len(book.sheet_names) > 1
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"Cannot read {path!r} as a workbook: {error}.") from error
    table = table_from_rows(list(enumerate(rows, 1 + (chosen.start or (0, 0))[0])))
    notes = [f"Read the largest sheet, {chosen.name!r}. Choose another with --sheet."] if is_a_guess else []
    # Typed numbers became text with a decimal point, as in a comma-separated file.
    return replace(table, delimiter=",", notes=notes + table.notes)
