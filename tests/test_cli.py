import csv
import json
import os
import pty
import resource
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skyclust
from tests.tables import PENGUINS, all_labels
from tests.test_files import write_refused

COMMAND = [sys.executable, "-m", "skyclust"]


def labels_in(table):
    return table.filter(regex=r"^clustering_\d+$").to_numpy().T


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}


def report_data(path):
    return json.loads(Path(path).read_text().partition('id="data">')[2].partition("</script>")[0])


def test_explore_prints_the_shortlist_and_writes_three_files(run, penguin_result):
    outcome = run("explore", PENGUINS, "--exclude", "species")
    assert outcome.stdout.startswith("The table has clusters.") and not outcome.stderr
    assert all(clustering.title in outcome.stdout for clustering in penguin_result)
    assert set(contents("penguins-clusters")) == {"labels.csv", "report.html", "result.skyclust"}
    written = Path("penguins-clusters/labels.csv").read_text().splitlines()
    assert all(
        line.startswith(f"{given},") for line, given in zip(written, PENGUINS.read_text().splitlines(), strict=True)
    )
    assert (labels_in(pd.read_csv("penguins-clusters/labels.csv")) == all_labels(penguin_result)).all()


def test_the_commands_in_a_report_run(run):
    run("explore", PENGUINS, "--exclude", "species,year", "--n-clusters", "2-5", "--no-noise", "--role", "sex=category")
    first, data = contents("penguins-clusters"), report_data("penguins-clusters/report.html")
    run(*shlex.split(data["commands"]["repeat"])[1:])
    assert (
        "--seed 0" in data["commands"]["repeat"] and contents("penguins-clusters")["labels.csv"] == first["labels.csv"]
    )
    run(*shlex.split(data["commands"]["refine"][-1])[1:])
    folders = "", f"like-{len(data['results'])}/"
    before, after = (labels_in(pd.read_csv(f"penguins-clusters/{sub}labels.csv")) for sub in folders)
    assert (after[0] == before[-1]).all() and after.min() == 0 and after.max() < 5


def test_json_is_one_strict_document(run, penguin_result):
    def parsed(*words):
        return json.loads(run(*words, "--json").stdout, parse_constant=pytest.fail)

    explored = parsed("explore", PENGUINS, "--exclude", "species", "--out", "out")
    assert [one["title"] for one in explored["clusterings"]] == [one.title for one in penguin_result]
    assert explored["clusterings"][0]["scores"] == pytest.approx(penguin_result[0].scores)
    assert parsed("score", PENGUINS, "--labels", "species")["scores"] == skyclust.score(PENGUINS, "species")
    assert (
        parsed("choose-k", PENGUINS, "--method", "kmeans")["votes"]
        == skyclust.choose_k(PENGUINS, method="kmeans").votes
    )
    assert parsed("assign", "out/result.skyclust", PENGUINS, "--out", "new.csv")["n_rows"] == 344


def test_choose_k_gives_a_verdict_then_the_tally(run):
    choice, lines = skyclust.choose_k(PENGUINS), run("choose-k", PENGUINS).stdout.splitlines()
    assert lines[0] == choice.verdict and "Votes" in lines[2] and not os.listdir()
    run("choose-k", PENGUINS, "--out", "out")
    assert (labels_in(pd.read_csv("out/labels.csv"))[0] == choice.labels).all()


def test_parquet_in_gives_parquet_out_with_its_types(run, penguins):
    table = penguins.assign(tag=np.arange(344) + 2**60)
    table.to_parquet("birds.parquet")
    run("explore", "birds.parquet")
    written = pd.read_parquet("birds-clusters/labels.parquet")
    pd.testing.assert_frame_equal(written[table.columns], pd.read_parquet("birds.parquet"))
    run("assign", "birds-clusters/result.skyclust", "birds.parquet", "--out", "new.csv", "--details")
    assigned = pd.read_csv("new.csv")
    assert (labels_in(assigned) == labels_in(written)).all() and (assigned["tag"] == table["tag"]).all()
    assert assigned["clustering_1_confidence"].between(0, 1).all()


def test_text_stays_text_in_the_terminal_and_the_csv(run, penguins):
    table = penguins.rename(columns={"flipper_length_mm": "=1+1", "bill_depth_mm": "\x1b[31m[bold]x"})
    table.assign(island=table["island"].map({"Biscoe": "@SUM(A1)", "Dream": "-2+3"}), depth=-1.5).to_csv(
        "odd.csv", index=False
    )
    printed = run("explore", "odd.csv").stdout
    assert "\x1b" not in printed and r"\x1b[31m[bold]x" in printed
    with open("odd-clusters/labels.csv") as file:
        rows = list(csv.DictReader(file))
    assert "'=1+1" in rows[0] and {row["island"] for row in rows} == {"'@SUM(A1)", "'-2+3", ""}
    assert rows[0]["depth"] == "-1.5"


@pytest.mark.parametrize("name", ["labels.csv", "report.html", "result.skyclust"])
def test_a_strangers_file_is_never_replaced(run, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine\n")
    assert "did not write it" in run("explore", PENGUINS, "--out", "out", status=2).stderr
    assert contents("out") == {name: b"mine\n"}


def test_an_input_is_never_replaced(run):
    run("explore", PENGUINS, "--out", "out")
    before = contents("out")
    os.symlink("out/labels.csv", "link.csv")
    for words in (
        ["explore", "out/labels.csv", "--out", "out"],
        ["choose-k", "link.csv", "--out", "out"],
        ["assign", "out/result.skyclust", "out/labels.csv", "--out", "link.csv"],
        ["refine", "out/result.skyclust", PENGUINS, "--like", "1", "--out", "out"],
    ):
        assert "is an input" in run(*words, status=2).stderr
    assert contents("out") == before


def test_an_interruption_leaves_earlier_outputs_whole(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    run("explore", PENGUINS, "--out", "out")
    before = contents("out")
    monkeypatch.setattr("skyclust.Result.save", interrupt)
    run("explore", PENGUINS, "--out", "out", "--exclude", "sex", status=1)
    assert contents("out") == before


def limited(words, kind, most):
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}
    return subprocess.run(
        [*COMMAND, *map(str, words)],
        capture_output=True,
        text=True,
        timeout=60,
        env=environment,
        preexec_fn=lambda: resource.setrlimit(kind, (most, most)),
    )


def test_a_full_disk_leaves_earlier_outputs_whole(run):
    run("explore", PENGUINS, "--out", "out")
    before = contents("out")
    outcome = limited(["explore", PENGUINS, "--out", "out", "--exclude", "sex"], resource.RLIMIT_FSIZE, 60_000)
    assert outcome.returncode == 2 and "Cannot write 'out/report.html'" in outcome.stderr
    assert contents("out") == before


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize("name", ["wide.csv", "line.csv", "bomb.csv.gz", "far.xlsx"])
def test_input_past_a_limit_is_refused_under_a_memory_cap(name, tmp_path):
    outcome = limited(["explore", write_refused(tmp_path, name)], resource.RLIMIT_DATA, 2**30)
    assert outcome.returncode == 2 and "limit" in outcome.stderr and "Traceback" not in outcome.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["explore", "missing.csv"], "No such file"),
        (["explore", PENGUINS, "--strategy", "quick"], "Unknown strategy"),
        (["explore", PENGUINS, "--n-clusters", "few"], "neither a number"),
        (["score", PENGUINS, "--labels", "kind"], "Unknown column 'kind'"),
        (["assign", PENGUINS, PENGUINS, "--out", "new.csv"], "not a saved skyclust result"),
        (["study", "explore", "."], "has a column 'label'"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(run, words, message):
    assert message in run(*words, status=2).stderr and not os.listdir()


def test_progress_shows_on_a_terminal(tmp_path):
    reader, terminal = pty.openpty()
    subprocess.run(
        [*COMMAND, "explore", PENGUINS, "--out", tmp_path], stderr=terminal, stdout=subprocess.PIPE, check=True
    )
    assert b"Searching" in os.read(reader, 1000)
    os.close(reader)
    os.close(terminal)


def test_help_does_not_load_the_library():
    loaded = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True, check=True
    )
    assert "choose-k" in loaded.stdout and "numpy" not in loaded.stderr
