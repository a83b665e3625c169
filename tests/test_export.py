"""`skyclust export`: from a saved result to named labels, a model, SQL and a summary."""

import json
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skyclust
from tests.tables import blobs, data_of


@pytest.fixture(scope="module")
def explored(tmp_path_factory):
    folder, (X, truth) = tmp_path_factory.mktemp("private-folder"), blobs(500, 2, 4)
    table = pd.DataFrame(X.round(3), columns=["a", "b"])[np.random.default_rng(0).random(500) < 1 - 0.15 * truth]
    table.to_csv(folder / "shop.csv", index=False)
    result = skyclust.explore(folder / "shop.csv", n_clusters=4)
    result.save(folder / "result.skyclust")
    return result[0].labels, folder / "result.skyclust", folder / "shop.csv"


def test_options_use_the_old_numbers_and_names_reach_every_file(run, explored):
    before, *inputs = explored
    edits = ["--merge", "2,3", "--split", "1", "--name", "0==Loyal's", "--name", "3=Rest", "--name", "1.2=Few"]
    printed = json.loads(run("export", *inputs, *edits, "--out", "out", "--json").stdout)
    labels = pd.read_csv("out/labels.csv")
    names = labels["cluster_name"].str.removeprefix("'")
    assert set(names[before == 0]) == {"=Loyal's"} and set(names[before >= 2]) == {"Rest"}
    assert (
        names[before == 1].value_counts().index[1] == "Few"
        and labels["cluster"].value_counts().index.is_monotonic_increasing
    )
    assert [
        one["name"] for one in data_of(Path("out/summary.html").read_text("utf-8"))["results"][0]["clusters"]
    ] == printed["names"]
    with closing(sqlite3.connect(":memory:")) as database:
        labels.to_sql("shop", database)
        found = [name for (name,) in database.execute(f"SELECT {Path('out/clusters.sql').read_text()} FROM shop")]
    assert (names == found).mean() == printed["sql"]["agreement"] > 0.95
    run("assign", "out/model.skyclust", inputs[1], "--out", "next.csv")
    assert pd.read_csv("next.csv").equals(labels)


def test_names_in_a_saved_result_reach_the_labels_of_assign_and_refine(run, explored):
    before, saved, table = explored
    skyclust.load(saved)[0].rename({1: "Mine"}).result.save("named.skyclust")
    run("assign", "named.skyclust", table, "--out", "assigned.csv")
    run("refine", "named.skyclust", table, "--like", 1, "--out", "out")
    for path in ("assigned.csv", "out/labels.csv"):
        assert ((pd.read_csv(path)["clustering_1_name"] == "Mine") == (before == 1)).all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--clustering 9", "no clustering 9"),
        ("--clustering 1 --candidate 1", "not both"),
        ("--merge 0,x", "no cluster 'x'"),
        ("--merge 0,1 --split 1", "one edit"),
        ("--merge 0,1 --name 0=A --name 1=B", "both 'A' and 'B'"),
        ("--name Loyal", "0=Loyal"),
        ("--name 7=A", "no cluster '7'"),
        ("--dialect oracle", "dialect"),
    ],
)
def test_a_wrong_option_is_named_and_writes_nothing(run, explored, words, message):
    assert message in run("export", *explored[1:], *words.split(), "--out", "out", status=2).output
    assert not Path("out").exists()


def test_a_page_without_rows_names_no_folder_and_its_export_command_runs(run, explored):
    table = explored[2]
    run("explore", table, "--no-rows", "--out", table.parent / "found")
    assert "private-folder" not in (table.parent / "found" / "report.html").read_text(encoding="utf-8")
    run("explore", table)
    run(
        *shlex.split(data_of(Path("shop-clusters/report.html").read_text("utf-8"))["commands"]["export"])[1:],
        "--candidate",
        "3",
    )
    assert skyclust.load("shop-export/model.skyclust").names
