"""What a file's types, formats and marks say reaches the table."""

import datetime as dt
import json
import sys

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyreadstat
import pytest
import xlwt
from odf import opendocument, table
from pyarrow import parquet

import skyclust
from skyclust.io.sources import as_source
from tests.files import cells_of
from tests.tables import best_ami, blobs

TYPED = pd.DataFrame(
    {
        "size": pd.Categorical(["M", "S", "M"], ["S", "M", "L"], ordered=True),
        "zip": pd.Categorical([10, 90210, 10]),
        "took": pd.to_timedelta([90.5, None, 3], "s"),
        "at": [dt.time(9, 5), dt.time(23), None],
        "paid": [True, False, True],
        "tags": [["a", "b"], [], ["c"]],
    }
)


def saved(write):
    return lambda path: (write(path), path)[1]


POLARS = pl.from_pandas(TYPED.astype({"zip": str})).cast({"size": pl.Enum(["S", "M", "L"]), "zip": pl.Categorical})
CARRIERS = {
    "pandas": lambda _: TYPED,
    "Polars": lambda _: POLARS,
    "Arrow": lambda _: pa.table(TYPED),
    "Parquet from pandas": saved(TYPED.to_parquet),
    "Parquet from Polars": saved(POLARS.write_parquet),
    "Feather from pandas": saved(TYPED.to_feather),
    "Feather from Polars": saved(POLARS.write_ipc),
}


@pytest.mark.parametrize("carrier", CARRIERS)
def test_types_reach_the_table(carrier, tmp_path):
    found = as_source(CARRIERS[carrier](tmp_path / "table")).head()
    assert found.categories == {"size": ("S", "M", "L"), "zip": None} and found.durations == {"took"}
    np.testing.assert_array_equal(found.columns.pop("took"), [90.5, np.nan, 3])
    assert found.columns == {
        "size": ["M", "S", "M"],
        "zip": ["10", "90210", "10"],
        "at": ["09:05:00", "23:00:00", ""],
        "paid": ["true", "false", "true"],
        "tags": ["a;b", "", "c"],
    }


def test_a_saved_index_is_marked(tmp_path):
    frame = pd.DataFrame({"a": [1.5, 2.5, 4.0], "b": [3.5, 1.0, 2.0]}, index=[7, 2, 9])
    frame.to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "pandas.csv")
    frame.to_csv(tmp_path / "r.csv", index_label=False)
    marked = [
        skyclust.read_table(tmp_path / name).head().index_columns for name in ("t.parquet", "pandas.csv", "r.csv")
    ]
    assert marked == [{"__index_level_0__"}, {"x1"}, {"x1"}]


def test_spss_gives_its_value_labels_and_missing_codes(tmp_path):
    labels = {"mood": {1: "sad", 2: "calm", 3: "glad", 9: "refused"}, "scale": {1: "low", 7: "high"}}
    pyreadstat.write_sav(
        pd.DataFrame({"mood": [3.0, 1, 9, 2], "scale": [1.0, 4, 7, 99]}),
        tmp_path / "t.sav",
        variable_value_labels=labels,
        missing_ranges={"mood": [9], "scale": [99]},
        variable_measure={"mood": "ordinal"},
    )
    found = skyclust.read_table(tmp_path / "t.sav").head()
    assert found.categories == {"mood": ("sad", "calm", "glad")} and found.columns["mood"] == [
        "glad",
        "sad",
        "",
        "calm",
    ]
    np.testing.assert_array_equal(found.columns["scale"], [1, 4, 7, np.nan])
    assert cells_of(tmp_path / "t.sav")[1] == [["glad", "1"], ["sad", "4"], ["refused", "7"], ["calm", "99"]]


def test_without_the_extra_a_stata_file_is_named(tmp_path, monkeypatch):
    pd.DataFrame({"a": [1.5]}).to_stata(tmp_path / "t.dta")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(skyclust.InputError, match=r"is a Stata file.*skyclust\[stats\]"):
        skyclust.read_table(tmp_path / "t.dta")


def test_arff_gives_its_nominals_and_sparse_rows(tmp_path):
    head = "@relation r\n@attribute n numeric\n@attribute 'the code' {1,2}\n@attribute s string\n@data\n"
    (tmp_path / "t").write_text(head + "1.5,2,'it\\'s, 5%' % a remark\n{2 x}\n?, 1, \"y\",{3}\n")
    assert cells_of(tmp_path / "t")[1] == [["1.5", "2", "it's, 5%"], ["0", "1", "x"], ["?", "1", "y"]]
    assert skyclust.read_table(tmp_path / "t").head().categories == {"the code": None}


def test_json_keeps_its_numbers_and_lists_as_written(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"a": 1.50, "b": [1, 2.5], "c": ["x", "y"]}\n\n{"a": 12345678901234567890}\n')
    assert cells_of(tmp_path / "t.jsonl")[1] == [["1.50", "[1, 2.5]", '["x", "y"]'], ["12345678901234567890", "", ""]]
    found = skyclust.read_table(tmp_path / "t.jsonl").head()
    assert found.columns["c"] == ["x;y", ""] and found.row_number(1) == 3


def test_a_partitioned_folder_gives_its_keys_as_columns(tmp_path):
    pd.DataFrame({"a": [1.5, 2.5, 3.5], "key": list("xyx")}).to_parquet(tmp_path / "parts", partition_cols=["key"])
    assert cells_of(tmp_path / "parts")[:2] == (["a", "key"], [["1.5", "x"], ["3.5", "x"], ["2.5", "y"]])


def test_int96_dates_keep_their_year(tmp_path):
    moments = pa.table({"until": [dt.datetime(9999, 12, 31), dt.datetime(1500, 1, 2)]})
    parquet.write_table(moments, tmp_path / "t", use_deprecated_int96_timestamps=True, store_schema=False)
    expected = ["9999-12-31 00:00:00", "1500-01-02 00:00:00"]
    assert list(skyclust.read_table(tmp_path / "t").head().columns["until"]) == expected
    assert [row[0] for row in cells_of(tmp_path / "t")[1]] == expected


def test_a_sheet_gives_what_it_shows(tmp_path):
    book = openpyxl.Workbook()
    sheet, hidden = book.active, book.create_sheet("Lookup")
    hidden.sheet_state = "hidden"
    for row in range(50):
        hidden.append([row, row])
    sheet.append(["Rates by region"])
    sheet.append(["rate", "at", "took", "region"])
    for row, rate in enumerate([0.3, 0.07, 0.123456, 1], 3):
        sheet.append([rate, dt.time(row, 30), dt.timedelta(hours=9 * row), {3: "North", 6: "South"}.get(row)])
        sheet.cell(row, 1).number_format = "0%" if row % 2 else "#,##0.0 %"
    sheet.merge_cells("A1:D1")
    sheet.merge_cells("D3:D5")
    book.save(tmp_path / "t.xlsx")
    header, rows, notes = cells_of(tmp_path / "t.xlsx")
    assert header == ["rate", "at", "took", "region"] and "largest visible sheet" in notes and "row 1 above" in notes
    assert rows == [
        ["30%", "03:30:00", "27:00:00", "North"],
        ["7%", "04:30:00", "36:00:00", "North"],
        ["12.3456%", "05:30:00", "45:00:00", "North"],
        ["100%", "06:30:00", "54:00:00", "South"],
    ]
    assert len(cells_of(tmp_path / "t.xlsx", sheet="Lookup", header=0)[1]) == 50


def test_an_ods_sheet_gives_its_percentages_and_merged_cells(tmp_path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Rates")
    for rate, region in ((0.3, {"valuetype": "string", "stringvalue": "North", "numberrowsspanned": 2}), (0.5, None)):
        sheet.addElement(row := table.TableRow())
        row.addElement(table.TableCell(**region) if region else table.CoveredTableCell())
        row.addElement(table.TableCell(valuetype="percentage", value=rate, numbercolumnsrepeated=2))
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "t.ods")
    assert cells_of(tmp_path / "t.ods")[1] == [["North", "30%", "30%"], ["North", "50%", "50%"]]


def test_an_xls_sheet_gives_its_percentages_and_merged_cells(tmp_path):
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("Rates"), book.add_sheet("Lookup")
    hidden.visibility = 1
    for row in range(9):
        hidden.write(row, 0, row)
    sheet.write_merge(0, 1, 0, 0, "North")
    for row, rate in enumerate([0.3, 0.5]):
        sheet.write(row, 1, rate, xlwt.easyxf(num_format_str="0.00%"))
    book.save(tmp_path / "t.xls")
    assert cells_of(tmp_path / "t.xls")[1] == [["North", "30%"], ["North", "50%"]]


def test_labels_belong_to_the_rows_of_a_shuffled_dask_frame():
    X, truth = blobs(400, 2, 2)
    frame = dd.from_pandas(pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "truth": truth, "key": np.arange(400) % 7}), 8)
    other = dd.from_pandas(pd.DataFrame({"key": range(7)}), 4)
    for shuffled in (frame.merge(other, on="key"), frame.sort_values("key")):
        with pytest.raises(skyclust.InputError, match=r"wrong rows.*persist"):
            skyclust.explore(shuffled, columns=["a", "b"])
    for fixed in (shuffled.persist(), frame.shuffle("key", shuffle_method="tasks")):
        assert best_ami(fixed.compute().truth, skyclust.explore(fixed, columns=["a", "b"])[:1]) > 0.95


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": "), (" , ", " : ")])
@pytest.mark.parametrize("ending", ["\n", "\r\n", " \n"])
@pytest.mark.parametrize("odd", ["x", 'say "x"', "back\\", ["a", 1], {"a": 1}])
def test_json_lines_come_back_as_written(separators, ending, odd, tmp_path):
    rng = np.random.default_rng(0)
    cells = [None, True, 12345678901234567890, -1.5e-9, "", "null", "a, b: c}", "Zo\u00eb", "a\tb", " [x] "]
    rows = [[cells[place] for place in rng.integers(len(cells), size=3)] for _ in range(40)] + [[odd, 1, 2]]
    lines = [json.dumps(dict(zip(["a", "\u00e9", "c:"], row, strict=True)), separators=separators) for row in rows]
    (tmp_path / "t.jsonl").write_bytes(ending.join(lines).encode())
    written = [[c if isinstance(c, str) else "" if c is None else json.dumps(c) for c in row] for row in rows]
    assert cells_of(tmp_path / "t.jsonl")[:2] == (["a", "\u00e9", "c:"], written)
