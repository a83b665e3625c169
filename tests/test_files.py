"""A file as people save it gives the clean file's values, or a message that names the cause."""

import bz2
import gzip
import json
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlwt
from odf import opendocument, table

import skyclust
from tests.files import cells_of, points_of
from tests.tables import ROOT, best_ami

rng = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "größe": rng.normal(0, 2000, 40).round(2),
        "count": rng.integers(900, 90_000, 40),
        "town": rng.choice(["Zürich", "Le Mans", "Cork"], 40),
        "member": rng.choice(["yes", "no"], 40),
        "joined": pd.to_datetime("2021-01-01") + pd.to_timedelta(rng.integers(0, 900, 40), "D"),
    }
)
CLEAN.loc[5, "größe"] = np.nan
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")


def values_of(path, n_rows=40, **options):
    return points_of(skyclust.read_table(path, **options), n_rows)


@pytest.fixture(scope="module")
def expected():
    points = points_of(CLEAN, 40)
    assert any(np.allclose(np.diff(column), np.diff(CLEAN["count"])) for column in points.T)
    return points


def respelt(sep=",", **columns):
    changed = {name: CLEAN[name].map(spell, na_action="ignore") for name, spell in columns.items()}
    return CLEAN.assign(**changed).to_csv(index=False, sep=sep).encode()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


VARIANTS = {
    "clean": TEXT.encode(),
    "tabs": respelt("\t"),
    "semicolons and decimal commas": respelt(";", größe=german, count=german),
    "thousands marks": respelt(größe="{:,}".format, count="{:,}".format),
    "currency and percent": respelt(größe=lambda x: f"(${-x:,})" if x < 0 else f"${x:,}", count="{}%".format),
    "units in cells": respelt(größe="{} m²".format, count="{}kg".format),
    "full-width digits": respelt(count=lambda x: "".join(chr(ord(digit) + 0xFEE0) for digit in str(x))),
    "units row": TEXT.replace("\n", "\n-,-,-,-,-\n", 1).encode(),
    "BOM": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 without a mark": TEXT.encode("utf-16-le"),
    "Windows-1252": TEXT.encode("cp1252"),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "title": f"Members of the club\n\n{TEXT}".encode(),
    "no header": TEXT.partition("\n")[2].encode(),
    "empty rows": TEXT.replace("\n", "\n,,,,\n\n", 3).encode(),
    "total": f"{TEXT}Total,1,,,\n".encode(),
    "padded cells": TEXT.replace(",", " , ").encode(),
    "letter case": TEXT.replace("Cork", "CORK.", 3).replace("yes", "TRUE", 5).replace("no", "N", 2).encode(),
    "other blanks": CLEAN.to_csv(index=False, na_rep="#N/A").encode(),
    **{
        f"dates as {form}": respelt(joined=lambda day, form=form: day.strftime(form))
        for form in (
            "%d.%m.%Y",
            "%m/%d/%y",
            "%d %b %Y",
            "%B %d, %Y",
            "%Y/%m/%d",
            "%Y-%m-%dT00:00:00Z",
            "%m/%d/%Y 12:00 AM",
        )
    },
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_gives_the_clean_values(name, expected, tmp_path):
    (tmp_path / "table.csv").write_bytes(VARIANTS[name])
    np.testing.assert_array_equal(values_of(tmp_path / "table.csv"), expected)


def write_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Ask the club."]}).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Members", index=False, startrow=2, startcol=1)


def write_zip(path, **members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Members")
    for row, cells in enumerate([CLEAN.columns, *CLEAN.astype({"joined": str}).itertuples(index=False)]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell if cell == cell else None)
    book.save(path)


def write_parts(path):
    path.mkdir()
    (path / "_SUCCESS").touch()
    for part in range(20):
        CLEAN[2 * part : 2 * part + 2].to_parquet(path / f"part.{part}.parquet", index=False)


def write_arff(path):
    kinds = ["real", "integer", "{Cork, 'Le Mans', Zürich}", "string", "date 'yyyy-MM-dd'"]
    head = "".join(f"@ATTRIBUTE '{name}' {kind}\n" for name, kind in zip(CLEAN, kinds, strict=True))
    rows = CLEAN.to_csv(index=False, header=False, na_rep="?").replace("Le Mans", "'Le Mans'")
    path.write_text(f"% Members, of a club\n@relation club\n{head}@data\n{rows}% The end\n", encoding="utf-8")


def as_json(**options):
    return lambda path: CLEAN.to_json(path, date_format="iso", **options)


ASCII_NAMES = CLEAN.rename(columns={"größe": "groesse"})
WRITERS = {
    "csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "csv.bz2": lambda path: path.write_bytes(bz2.compress(TEXT.encode())),
    "csv.xz": lambda path: path.write_bytes(lzma.compress(TEXT.encode())),
    "zip": lambda path: write_zip(path, **{"a/table.csv": TEXT, "README.txt": "Hello", "__MACOSX/._table.csv": "x"}),
    "parquet.zip": lambda path: write_zip(path, table=CLEAN.to_parquet()),
    "xlsx": write_workbook,
    "ods": write_workbook,
    "xls": write_xls,
    "parquet": CLEAN.to_parquet,
    "parts": write_parts,
    "feather": CLEAN.to_feather,
    "arrow": lambda path: pl.from_pandas(CLEAN).write_ipc_stream(path),
    "jsonl": as_json(orient="records", lines=True),
    "json": as_json(orient="records", indent=2),
    "columns.json": as_json(),
    "split.json": as_json(orient="split"),
    "table.json": as_json(orient="table", index=False),
    "arff": write_arff,
    "sav": lambda path: pyreadstat.write_sav(CLEAN, path),
    "dta": lambda path: ASCII_NAMES.to_stata(path, write_index=False, version=118),
    "old.dta": lambda path: ASCII_NAMES.to_stata(path, write_index=False, version=114),
    "xpt": lambda path: pyreadstat.write_xport(ASCII_NAMES, path),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_gives_the_clean_values_whatever_its_name(ending, expected, tmp_path):
    WRITERS[ending](path := tmp_path / f"table.{ending}")
    np.testing.assert_array_equal(values_of(path := path.rename(tmp_path / "misnamed.csv")), expected)
    header, rows, _ = cells_of(path)
    assert (
        header[1:] == list(CLEAN)[1:]
        and [row[1:3] for row in rows] == CLEAN[["count", "town"]].astype(str).values.tolist()
    )


def test_arrays_and_frames_give_the_clean_values(expected, tmp_path):
    for frame in (pl.from_pandas(CLEAN).lazy(), pa.table(CLEAN)):
        np.testing.assert_array_equal(points_of(frame, 40), expected)
    np.save(tmp_path / "table.npy", expected)
    np.testing.assert_array_equal(values_of(tmp_path / "table.npy"), points_of(expected, 40))


@pytest.mark.parametrize(
    ("cells", "option", "settled", "plain"),
    [
        ("1.234; 2.345; 3.456; 9.876;", "--decimal", {"decimal": ","}, "1234; 2345; 3456; 9876;"),
        (
            "01/02/1970, 03/04/1970, 05/06/1970, 01/09/1970,",
            "--date-order",
            {"date_order": "dmy"},
            "1970-02-01, 1970-04-03, 1970-06-05, 1970-09-01,",
        ),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(cells, option, settled, plain, tmp_path):
    for name, own in {"table.csv": cells, "plain.csv": plain}.items():
        (tmp_path / name).write_text(f"a{own[-1]}b\n" + "".join(map("{}{}\n".format, own.split(), [7, 5, 2, 9])))
    with pytest.raises(skyclust.InputError, match=f"column 'a'.*{option}"):
        values_of(tmp_path / "table.csv", 4)
    np.testing.assert_array_equal(values_of(tmp_path / "table.csv", 4, **settled), values_of(tmp_path / "plain.csv", 4))


def test_a_named_encoding_drops_the_byte_order_mark(tmp_path):
    (tmp_path / "table.csv").write_bytes('"a",b\n1,2\n3,4\n'.encode("utf-8-sig"))
    assert cells_of(tmp_path / "table.csv", encoding="utf-8")[0] == ["a", "b"]


@pytest.mark.parametrize(("ending", "option"), [("csv.gz", "sheet"), ("parquet", "delimiter"), ("xlsx", "encoding")])
def test_an_option_without_effect_is_refused(ending, option, tmp_path):
    WRITERS[ending](path := tmp_path / f"table.{ending}")
    with pytest.raises(skyclust.InputError, match=f"--{option} would have no effect"):
        skyclust.read_table(path, **{option: ","})


def test_roles_can_be_overridden(tmp_path):
    (tmp_path / "table.csv").write_text("id,zone\n" + "".join(f"{row},{10 * (row % 3)}\n" for row in range(30)))
    assert points_of(tmp_path / "table.csv", 30).shape == (30, 1)
    assert points_of(tmp_path / "table.csv", 30, roles={"id": "number", "zone": "category"}).shape == (30, 4)


def test_the_raw_penguins_need_no_options():
    path = ROOT / "examples" / "penguins-raw.csv"
    result, notes = skyclust.explore(path), " ".join(skyclust.explore(path).notes)
    assert best_ami(pd.read_csv(path)["Species"], result) > 0.85
    assert all(
        f"'{name}'" in notes for name in ("Individual ID", "Region", "Date Egg", "Clutch Completion", "Comments")
    )


def test_two_blanks_are_no_evidence_of_similarity():
    X = np.random.default_rng(0).normal(size=(600, 6))
    X[:200, :3] = np.nan
    assert best_ami(np.arange(600) < 200, skyclust.explore(X)) < 0.1


def far_cell(path, place="XFD1048576"):
    book = openpyxl.Workbook()
    book.active["A1"], book.active[place] = "a", 1
    book.save(path)


def far_xls_cell(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    sheet.write(0, 0, "a"), sheet.write(65_535, 255, 1)
    book.save(path)


def far_ods_cell(path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    for n_rows, n_columns, value in ((1, 1, 1), (10**6, 1, None), (1, 48, 2)):
        sheet.addElement(row := table.TableRow(numberrowsrepeated=n_rows))
        row.addElement(
            table.TableCell(numbercolumnsrepeated=n_columns, **{"valuetype": "float", "value": value} if value else {})
        )
    book.spreadsheet.addElement(sheet)
    book.save(path)


def swollen_workbook(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/workbook.xml", "x")
        book.filelist[0].file_size = 3 * 2**30


REFUSED = {
    "empty.csv": (b"", "is empty"),
    "header.csv": (b"a,b\n", "no rows"),
    "ragged.csv": (b"a,b\n1,2\n3,4\n5,6,7\n8,9\n", "Line 4 has 3 cells"),
    "binary.csv": (bytes(range(256)) * 4, "NUL bytes|as text"),
    "cut.csv.gz": (gzip.compress(TEXT.encode())[:200], "Cannot read"),
    "cut.xls": (bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504), "as a workbook"),
    "cut.parquet": (CLEAN.to_parquet()[:500], "as Parquet"),
    "cut.sav": (b"$FL2" + b" " * 60 + bytes(200), "as an SPSS file"),
    "cut.json": (b'[{"a": 1}, {"a"', "not valid JSON"),
    "deep.json": (b"[" * 100_000, "as JSON"),
    "page.xls": (b"<html><table><tr><td>1", "an HTML or XML document.*save it as xlsx"),
    "paper.csv": (b"%PDF-1.7\n", "a PDF document"),
    "frame.pkl": (pickle.dumps(CLEAN), "a Python pickle"),
    "frame.rds": (gzip.compress(b"X\n\0\0\0\3"), "an R data file.*write.csv"),
    "two.zip": (lambda path: write_zip(path, a=TEXT, b=TEXT), "several files: 'a', 'b'"),
    "folder": (lambda path: path.mkdir(), "no Parquet files"),
    "pickled.npy": (lambda path: np.save(path, np.array([{}], object)), "as a .npy"),
    "list.jsonl": (json.dumps([1, 2]).encode(), "Line 1 .* not a JSON object"),
    "wide.csv": (b"1," * 100_001 + b"1\n", "limit is 100,000"),
    "cell.csv": (lambda path: path.write_text("a,b\n1," + "x" * 11_000_000), "cell on line 2 is longer than the limit"),
    "line.csv": (
        lambda path: path.write_text("a,b\n" + ",".join(["x" * 7_000_000] * 3)),
        "line is longer than the limit",
    ),
    "bomb.csv.gz": (lambda path: path.write_bytes(gzip.compress(b"0,0\n" * 2**20) * 300), "times its size"),
    "far.xlsx": (far_cell, "stray cells"),
    "far.xls": (far_xls_cell, "limit.*stray cells"),
    "far.ods": (far_ods_cell, "limit.*stray cells"),
    "cell.jsonl": (lambda path: path.write_text(json.dumps({"a": "x" * 11_000_000})), "cell on line 1 is longer"),
    "stray.xlsx": (lambda path: far_cell(path, "AV1000000"), "1,000,000 rows and 48 columns.*limit"),
    "gaps.csv": (lambda path: path.write_text("a," * 9999 + "a\n" + "1,2\n" * 10**5), "limit is 50 gaps"),
    "keys.jsonl": (
        lambda path: path.write_text("".join(f'{{"k{i}": 1}}\n' for i in range(50_000))),
        "limit is 50 gaps",
    ),
    "swollen.xlsx": (swollen_workbook, "unpacked bytes"),
}


def write_refused(folder, name):
    content = REFUSED[name][0]
    content(folder / name) if callable(content) else (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(name, tmp_path):
    with pytest.raises(skyclust.InputError, match=REFUSED[name][1]):
        skyclust.explore(write_refused(tmp_path, name))


def test_a_frames_categorical_type_is_respected(penguins):
    notes = skyclust.score(penguins.astype({"year": "category"}), "species", ["ball"]).notes
    assert "Read 'island', 'year' as categories." in notes
