"""The files that commands write keep every row and cell, and never cost the user a file."""

import codecs
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from click.testing import CliRunner
from pyarrow import parquet

from skyclust.cli.main import main
from tests.tables import blobs

TABLE = pd.DataFrame(blobs(60, 2, 3)[0].round(2), columns=["a", "b"])


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture
def explored(run):
    TABLE.to_csv("t.csv", index=False)
    run("explore", "t.csv", "--out", "out")
    return contents("out")


def test_assign_writes_every_row_and_names_the_other_lines(run, explored):
    rows = ["Bo Li,unknown,unknown", *(f"Ann {row},{row},2.5" for row in range(4)), "Cy Wu,,"]
    Path("new.csv").write_text("\n".join(["Members", "name,a,b", *rows, "", "Source: the club"]))
    printed = run("assign", "out/result.skyclust", "new.csv", "--out", "a.csv").stdout
    assert all(map(str.startswith, Path("a.csv").read_text().splitlines()[1:], rows)) and "Labelled 6 rows" in printed
    assert all(f"Skipped line {line} " in printed for line in (1, 9, 10))


def test_every_command_names_the_skipped_lines(run):
    Path("t.csv").write_text("Title\n" + TABLE.assign(group=np.arange(60) % 2).to_csv(index=False))
    for words in (["explore"], ["choose-k"], ["score", "--labels", "group"]):
        assert "Skipped line 1 above" in run(*words, "t.csv").stdout
    assert "Skipped line 1 above" in run("refine", "t-clusters/result.skyclust", "t.csv", "--like", "1").stdout


def test_a_dash_reads_standard_input(run, explored):
    outcome = CliRunner().invoke(main, ["explore", "-"], input=TABLE.to_csv(index=False))
    assert outcome.exit_code == 0 and contents("stdin-clusters")["labels.csv"] == explored["labels.csv"]


def test_only_accents_bring_a_byte_order_mark(run, explored):
    TABLE.assign(city="Zürich").to_csv("new.csv", index=False, encoding="cp1252")
    run("assign", "out/result.skyclust", "new.csv", "--out", "a.csv")
    assert Path("a.csv").read_bytes().startswith(codecs.BOM_UTF8 + b"a,b,city,") and explored["labels.csv"][:2] == b"a,"
    assert set(pd.read_csv("a.csv").city) == {"Zürich"}


def test_no_name_is_written_twice(run, explored):
    TABLE.assign(**{"clustering_1 (input)": 1, "clustering_1": 2}).to_csv("new.csv", index=False)
    run("assign", "out/result.skyclust", "new.csv", "--out", "a.csv")
    names = Path("a.csv").read_text().splitlines()[0].split(",")
    assert names[2:5] == ["clustering_1 (input)", "clustering_1 (input 2)", "clustering_1"]


@pytest.mark.parametrize("name", ["labels.csv", "report.html"])
def test_a_rerun_replaces_only_what_nobody_has_edited(run, explored, name):
    run("explore", "t.csv", "--out", "out", "--n-clusters", "4")
    assert contents("out")["labels.csv"] != explored["labels.csv"]
    Path("out", name).write_bytes(contents("out")[name][:-2] + b"7\n")
    edited = contents("out")
    assert "was edited" in run("explore", "t.csv", "--out", "out", status=2).stderr and contents("out") == edited
    run("explore", "t.csv", "--out", "out", "--overwrite")
    assert contents("out")["labels.csv"] == explored["labels.csv"]


def test_choose_k_leaves_the_folder_of_a_search_alone(run, explored):
    assert "result of a search" in run("choose-k", "t.csv", "--out", "out", "--overwrite", status=2).stderr
    assert contents("out") == explored


@pytest.mark.parametrize("name", ["labels.csv", "report.html", "result.skyclust"])
def test_one_locked_file_leaves_all_as_they_were(run, explored, monkeypatch, name):
    def as_on_windows(path, target):
        if name in (Path(path).name, Path(target).name):
            raise PermissionError(13, "Access is denied")
        os.replace(path, target)
        return target

    monkeypatch.setattr(Path, "replace", as_on_windows)
    assert f"{name}': Access is denied" in run("explore", "t.csv", "--out", "out", "--n-clusters", "4", status=2).stderr
    assert contents("out") == explored
    run("explore", "t.csv", "--out", "new/out", status=2)
    assert not Path("new").exists()


def test_pandas_reads_the_parquet_that_we_write(run):
    frame = TABLE.set_axis([0, 1], axis=1).set_axis([f"row {row}" for row in range(60)]).rename_axis("who")
    frame.to_parquet("t.parquet")
    run("explore", "t.parquet")
    written = pd.read_parquet("t-clusters/labels.parquet")
    pd.testing.assert_frame_equal(written[["0", "1"]], frame.rename(columns=str))
    assert written["clustering_1"].nunique() == 3


def test_nanoseconds_need_no_pandas(explored):
    nanoseconds = np.arange(60) * 10**9 + 1
    types = {"at": pa.timestamp("ns"), "took": pa.duration("ns"), "time": pa.time64("ns")}
    columns = dict(TABLE.items()) | {name: pa.array(nanoseconds, kind) for name, kind in types.items()}
    parquet.write_table(pa.table(columns), "t.parquet")
    Path("pandas.py").write_text("raise ModuleNotFoundError('pandas')")
    words = "-m", "skyclust", "assign", "out/result.skyclust", "t.parquet", "--out", "a.csv"
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    assert ",1970-01-01 00:00:01.000000001,00:00:01,00:00:01," in Path("a.csv").read_text()


def test_running_out_of_memory_is_a_message(run, monkeypatch):
    TABLE.to_csv("t.csv", index=False)
    monkeypatch.setattr("skyclust.explore", lambda *_, **__: np.empty(2**50))
    assert "not enough memory" in run("explore", "t.csv", status=2).stderr
