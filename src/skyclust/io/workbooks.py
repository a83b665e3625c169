"""Workbooks: xlsx, xls and ods. Calamine reads their values, after a survey of what it leaves out."""

import datetime as dt
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache
from typing import IO, Any
from xml.etree import ElementTree

from skyclust.base.errors import InputError, check_choice
from skyclust.io.cells import number_as_text
from skyclust.io.grid import Grid
from skyclust.io.layout import Body
from skyclust.io.table import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES, Table, check_filled, check_limit
from skyclust.io.values import text_of

Place = tuple[int, int]
"""A row and a column, from 0."""

_BUILT_IN_PERCENTAGES = {"9", "10"}
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
# A cell that is only formatted closes its own tag, and takes no room.
_FILLED_CELL = re.compile(rb"""r=["'](?<=\sr=.)([A-Z]{1,3})(\d+)["'][^>/]*>""")
_OPEN_CELL = re.compile(rb"<(?:\w+:)?c\s([^>/]*)>")
_ODS = {
    name: f"{{urn:oasis:names:tc:opendocument:xmlns:{space}:1.0}}{name}"
    for space, names in {
        "office": "value-type",
        "table": "table name table-row number-rows-repeated number-columns-repeated number-rows-spanned",
    }.items()
    for name in names.split()
}


@dataclass
class _Survey:
    """Calamine lays a sheet out in full, so one far cell in a small file could take all memory."""

    height: int = 0
    width: int = 0
    n_filled: int = 0
    percentages: list[Place] = field(default_factory=list)
    merges: list[tuple[Place, Place]] = field(default_factory=list)

    def check(self, name: str) -> None:
        advice = f"Delete the stray cells far below or to the right of the table in sheet {name!r}."
        check_filled(self.height, self.width, self.n_filled, advice)
        check_limit("cells in the used range of a sheet", self.height * self.width, MAX_SHEET_CELLS)


@cache
def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**power for power, code in enumerate(letters[::-1]))


def _is_percentage(number_format: str) -> bool:
    return "%" in _LITERALS.sub("", number_format)


def _percent_styles(book: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in book.namelist():
        return set()
    styles = ElementTree.fromstring(book.read("xl/styles.xml"))
    codes = {own.get("numFmtId"): own.get("formatCode", "") for own in styles.iterfind("{*}numFmts/{*}numFmt")}
    formats = _BUILT_IN_PERCENTAGES | {number for number, code in codes.items() if _is_percentage(code)}
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % number for number, style in cell_styles if style.get("numFmtId") in formats}


def _survey_sheet(sheet: IO[bytes], percent_styles: set[bytes]) -> _Survey:
    survey, rest = _Survey(), b""
    while block := sheet.read(2**22):
        text, _, rest = (rest + block).rpartition(b"<")
        rest = b"<" + rest[:1000]
        if filled := _FILLED_CELL.findall(text):
            survey.n_filled += len(filled)
            survey.height = max(survey.height, *map(int, {row for _, row in filled}))
            survey.width = max(survey.width, *map(_column_number, {letters for letters, _ in filled}))
        else:
            survey.n_filled += len(_OPEN_CELL.findall(text))
        for tag in _OPEN_CELL.findall(text) if percent_styles else ():
            style = re.search(rb"""\bs=["'](\d+)""", tag)
            if (style[1] if style else b"0") in percent_styles and (at := re.search(rb"\br=.([A-Z]+)(\d+)", tag)):
                survey.percentages.append((int(at[2]) - 1, _column_number(at[1]) - 1))
    return survey


def _survey_xlsx(book: zipfile.ZipFile) -> Iterator[tuple[str, _Survey]]:
    links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
    paths = {link.get("Id"): posixpath.join("xl", link.get("Target", "")).lstrip("/").lower() for link in links}
    members, styles = {name.lower().replace("\\", "/"): name for name in book.namelist()}, _percent_styles(book)
    for sheet in ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet"):
        link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
        if member := members.get(paths.get(link, "")):
            with book.open(member) as content:
                yield sheet.get("name", ""), _survey_sheet(content, styles)


def _survey_ods(book: zipfile.ZipFile) -> Iterator[tuple[str, _Survey]]:
    survey, row = _Survey(), 0
    with book.open("content.xml") as content:
        for _, element in ElementTree.iterparse(content):
            if element.tag == _ODS["table"]:
                yield element.get(_ODS["name"], ""), survey
                survey, row = _Survey(), 0
            elif element.tag == _ODS["table-row"]:
                height, column = int(element.get(_ODS["number-rows-repeated"], 1)), 0
                for cell in element:
                    width = int(cell.get(_ODS["number-columns-repeated"], 1))
                    if kind := cell.get(_ODS["value-type"]):
                        survey.height, survey.width = row + height, max(survey.width, column + width)
                        survey.n_filled += width
                    if kind == "percentage" and survey.height * survey.width <= MAX_SHEET_CELLS:
                        survey.percentages += [(row + r, column + c) for r in range(height) for c in range(width)]
                    if kind and (span := int(cell.get(_ODS["number-rows-spanned"], 1))) > 1:
                        survey.merges.append(((row, column), (row + span - 1, column)))
                    column += width
                row += height
                element.clear()


def _survey_xls(path: str) -> Iterator[tuple[str, _Survey]]:
    import xlrd

    try:
        book = xlrd.open_workbook(path, io.StringIO(), use_mmap=False, formatting_info=True, ragged_rows=True)
    # On a damaged file xlrd raises whatever its parsing runs into.
    except Exception as error:
        raise ValueError(f"it is damaged, has a password, or is another kind of Office file ({error})") from error
    formats = {key for key, own in book.format_map.items() if _is_percentage(own.format_str or "")}
    styles = {style.xf_index for style in book.xf_list if style.format_key in formats}
    for sheet in book.sheets():
        survey = _Survey()
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    survey.height, survey.width = row + 1, max(survey.width, column + 1)
                    survey.n_filled += 1
                    if styles and sheet.cell_xf_index(row, column) in styles:
                        survey.percentages.append((row, column))
        yield sheet.name, survey


def _surveys(path: str) -> tuple[dict[str, _Survey], str]:
    """Also the kind of workbook."""
    with open(path, "rb") as file:
        if file.read(2) != b"PK":
            return dict(_survey_xls(path)), "xls"
    with zipfile.ZipFile(path) as book:
        check_limit("unpacked bytes", sum(member.file_size for member in book.infolist()), MAX_WORKBOOK_BYTES)
        if "content.xml" in book.namelist():
            return dict(_survey_ods(book)), "ods"
        return dict(_survey_xlsx(book)), "xlsx"


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_as_text(cell)
    return cell.isoformat("seconds") if isinstance(cell, dt.time) else text_of(cell)


def _grid(sheet: Any, survey: _Survey, skip: int) -> Grid:
    values, (top, left) = sheet.to_python(), sheet.start or (0, 0)
    rows = [list(map(_text, row)) for row in values]

    def is_inside(row: int, column: int) -> bool:
        return 0 <= row - top < len(rows) and 0 <= column - left < len(rows[0])

    for row, column in survey.percentages:
        if is_inside(row, column) and type(number := values[row - top][column - left]) in (int, float):
            # Fifteen digits are all that a spreadsheet keeps, and moving the point adds no error.
            rows[row - top][column - left] = f"{Decimal(f'{number:.15g}').scaleb(2):f}%"
    # A label that is merged down over rows belongs to each of them.
    for (row, column), (last_row, _) in survey.merges:
        for below in rows[row - top + 1 : last_row - top + 1] if is_inside(row, column) else ():
            below[column - left] = rows[row - top][column - left]
    start = max(skip - top, 0)
    return Grid.of(rows[start:], top + start + 1)


def read_workbook(path: str, sheet: str | None, header: int | None, skip: int | None) -> Iterator[Table]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    surveys, kind = _surveys(path)
    # Only in xlsx does Calamine wait until a sheet is asked for.
    for name, survey in surveys.items() if kind != "xlsx" else ():
        survey.check(name)
    # Given a path, Calamine would go by its ending.
    with open(path, "rb") as file, CalamineWorkbook.from_filelike(file) as book:
        sheets = [about for about in book.sheets_metadata if about.typ == SheetTypeEnum.WorkSheet]
        shown = [about.name for about in sheets if about.visible == SheetVisibleEnum.Visible]
        if sheet is not None:
            check_choice("sheet", sheet, book.sheet_names)
        elif not shown:
            raise InputError("The workbook shows no sheet. Name a hidden one with --sheet.")
        name = sheet if sheet is not None else max(shown, key=lambda name: surveys.get(name, _Survey()).n_filled)
        survey = surveys.get(name, _Survey())
        survey.check(name)
        chosen = book.get_sheet_by_name(name, load_merged_cells=kind != "ods")
        survey.merges += chosen.merged_cell_ranges if kind != "ods" else []
        grid = _grid(chosen, survey, skip or 0)
    table = Body(grid, header, skip, "row").first_table(True)
    which = "largest" if len(shown) == len(sheets) else "largest visible"
    is_a_guess = sheet is None and len(sheets) > 1
    notes = [f"Read the {which} sheet, {name!r}. Choose another with --sheet."] if is_a_guess else []
    # Typed numbers became text with a decimal point, as in a comma-separated file.
    yield replace(table, delimiter=",", notes=notes + table.notes)
