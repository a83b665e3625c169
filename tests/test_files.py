"""A file as people save it gives the clean file's values, or a message that names the cause."""

import gzip
import json
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

import skyclust
from skyclust.columns.schema import Usage, fit_schema
from skyclust.io.sources import read_table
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
EXPECTED = np.column_stack(
    [
        CLEAN["größe"],
        CLEAN["count"],
        CLEAN["town"].map({"Cork": 0, "Le Mans": 1, "Zürich": 2}),
        CLEAN["member"] == "yes",
        (CLEAN["joined"] - pd.Timestamp("1970-01-01")).dt.days,
    ]
)
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")


def values_of(path, usage=None, **options):
    return fit_schema(read_table(path, **options).whole(10**6), usage or Usage(), False, [])[1]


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
def test_a_variant_gives_the_clean_values(name, tmp_path):
    (tmp_path / "table.csv").write_bytes(VARIANTS[name])
    np.testing.assert_array_equal(values_of(tmp_path / "table.csv"), EXPECTED)


def write_workbook(path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Ask the club."]}).to_excel(book, sheet_name="Notes", index=False)
        CLEAN.to_excel(book, sheet_name="Members", index=False, startrow=2, startcol=1)


WRITERS = {
    "csv.gz": lambda path: path.write_bytes(gzip.compress(TEXT.encode())),
    "xlsx": write_workbook,
    "parquet": CLEAN.to_parquet,
    "jsonl": lambda path: CLEAN.to_json(path, orient="records", lines=True, date_format="iso"),
    "npy": lambda path: np.save(path, EXPECTED),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_gives_the_clean_values(ending, tmp_path):
    WRITERS[ending](tmp_path / f"table.{ending}")
    np.testing.assert_array_equal(values_of(tmp_path / f"table.{ending}"), EXPECTED)


@pytest.mark.parametrize(
    ("text", "option", "settled", "first"),
    [
        ("a;b\n1.234;1\n2.345;5\n3.456;2\n", "--decimal", {"decimal": ","}, 1234),
        ("a,b\n01/02/1970,1\n03/04/1970,5\n05/06/1970,2\n", "--date-order", {"date_order": "dmy"}, 31),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(text, option, settled, first, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    with pytest.raises(skyclust.InputError, match=f"column 'a'.*{option}"):
        values_of(tmp_path / "table.csv")
    assert values_of(tmp_path / "table.csv", **settled)[0, 0] == first


def test_roles_can_be_overridden(tmp_path):
    (tmp_path / "table.csv").write_text("id,zone\n" + "".join(f"{row},{10 * (row % 3)}\n" for row in range(30)))
    assert values_of(tmp_path / "table.csv")[:4].tolist() == [[0], [10], [20], [0]]
    assert values_of(tmp_path / "table.csv", Usage(roles={"id": "number", "zone": "category"}))[2].tolist() == [2, 2]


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


def far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(path)


def swollen_workbook(path):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("xl/worksheets/sheet1.xml", "x")
        book.filelist[0].file_size = 3 * 2**30


REFUSED = {
    "empty.csv": (b"", "is empty"),
    "header.csv": (b"a,b\n", "no rows"),
    "ragged.csv": (b"a,b\n1,2\n3,4\n5,6,7\n8,9\n", "Line 4 has 3 cells"),
    "quotes.csv": (b'a,b\n1,"2\n3,4\n', "Check its quotes"),
    "binary.csv": (bytes(range(256)) * 4, "NUL bytes|as text"),
    "cut.csv.gz": (gzip.compress(TEXT.encode())[:200], "Cannot read"),
    "text.xlsx": (b"a,b\n1,2\n", "as a workbook"),
    "text.parquet": (b"a,b\n1,2\n" * 3, "as Parquet"),
    "text.npy": (b"a,b\n1,2\n", "as a .npy"),
    "pickled.npy": (lambda path: np.save(path, np.array([{}], object)), "as a .npy"),
    "list.jsonl": (json.dumps([1, 2]).encode(), "Line 1 .* not a JSON object"),
    "wide.csv": (b"1," * 100_001 + b"1\n", "limit is 100,000"),
    "cell.csv": (lambda path: path.write_text("a,b\n1," + "x" * 11_000_000), "field limit"),
    "line.csv": (lambda path: path.write_text("a,b\n" + "1" * 30_000_000), "longer than the limit"),
    "bomb.csv.gz": (lambda path: path.write_bytes(gzip.compress(b"0,0\n" * 2**20) * 300), "times its size"),
    "far.xlsx": (far_cell, "used range"),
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
    assert "Read 'island', 'sex', 'year' as categories." in notes
