from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import friedmanchisquare

import skyclust
from skyclust.study.index_comparison import friedman
from skyclust.study.tables import generated_tables
from tests.tables import best_ami, blobs


def write_tables(counts):
    Path("sets/blobs").mkdir(parents=True, exist_ok=True)
    for k in counts:
        X, truth = blobs(90, 2, k, gap=4)
        pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "label": truth}).to_csv(f"sets/blobs/k{k}.csv", index=False)


def test_the_explore_study_measures_what_explore_returns_and_resumes(run):
    write_tables([3])
    run("study", "explore", "sets", "--out", "out", "--n-jobs", 1)
    first = pd.read_csv("out/results.csv").set_index("method")
    result, truth = skyclust.explore("sets/blobs/k3.csv", exclude="label"), np.arange(90) % 3
    auto, pool_size = first.loc["auto"], first.loc["paper angelic", "size"]
    assert auto["ami"] == pytest.approx(best_ami(truth, result), 1e-5) and auto["size"] == len(result)
    assert auto["cost_TS"] == pytest.approx(0.25 * len(result) / pool_size + 0.75 * (1 - auto["ami"]), 1e-4)
    assert first.index.str.startswith("paper").sum() == 11
    assert (first.filter(like="paper", axis=0)["ami"] <= first.loc["paper angelic", "ami"]).all()

    write_tables([4])
    Path("sets/blobs/flat.csv").write_text("x,label\n" + "1,0\n" * 9)
    assert "failures.csv" in run("study", "explore", "sets", "--out", "out", "--n-jobs", 2).stdout
    both = pd.read_csv("out/results.csv")
    assert both[both["table"] == "k3"]["seconds"].tolist() == first["seconds"].tolist() and len(both) == 2 * len(first)
    curves = pd.read_csv("out/curves.csv").query("method == 'auto' and curve == 'coverage'")
    assert curves["tables"].iloc[[0, -1]].tolist() == [2, 0]
    assert Path("out/coverage.png").read_bytes().startswith(b"\x89PNG")


def test_the_index_study_ranks_the_votes_of_choose_k(run):
    write_tables([3, 5])
    run("study", "choose-k", "sets", "--out", "out", "--n-jobs", 1, "--baselines")
    votes, ranks = pd.read_csv("out/votes.csv"), pd.read_csv("out/ranks.csv")
    assert len(votes) == 2 * 2 * 45
    one = votes.query("table == 'k5' and method == 'average' and distance == 'manhattan' and definitions == 'nbclust'")
    options = {"method": "average", "metric": "manhattan", "scale": False, "definitions": "nbclust"}
    direct = skyclust.choose_k("sets/blobs/k5.csv", exclude="label", **options).votes
    assert {name: None if np.isnan(one.iloc[0][name]) else one.iloc[0][name] for name in direct} == direct
    assert set(ranks.query("index == 'always 3'")["mean_error"]) == {1.0}
    assert len(list(Path("out").glob("*.png"))) == 6


def test_a_study_does_not_take_over_a_folder(run):
    write_tables([3])
    Path("out").mkdir()
    Path("out/results.csv").write_text("mine")
    assert "no study wrote" in run("study", "explore", "sets", "--out", "out", status=2).stderr


def test_friedman_agrees_with_scipy_and_ranks_abstentions_last():
    errors = np.random.default_rng(0).integers(0, 4, (30, 5)) + np.array([0, 0, 0, 1, 2.0])
    ranking, theirs = friedman(errors), friedmanchisquare(*errors.T)
    assert (ranking.statistic, ranking.p_value) == pytest.approx((theirs.statistic, theirs.pvalue))
    # Demsar's table gives 2.498 for five competitors.
    assert ranking.critical_difference == pytest.approx(2.498 * np.sqrt(30 / 180), 1e-3)
    assert friedman(np.array([[np.nan, 50, 0]])).ranks.tolist() == [3, 2, 1]


def test_the_generated_tables_have_the_published_shapes():
    tables = generated_tables(0)
    assert len(tables) == 25 and (tables[3].table.n_rows, len(tables[3].table.columns), tables[3].n_classes) == (
        2000,
        10,
        15,
    )
    assert np.bincount(tables[15].truths[0]).min() / 500 == pytest.approx(0.2, abs=0.02)


def test_a_study_finds_labels_in_any_letter_case_and_refuses_blank_ones(run):
    write_tables([3, 4])
    pd.read_csv("sets/blobs/k4.csv").rename(columns=str.upper).to_csv("sets/blobs/k4.csv", index=False)
    run("study", "explore", "sets", "--out", "out", "--strategies", "auto", "--n-jobs", 1)
    assert set(pd.read_csv("out/results.csv")["table"]) == {"k3", "k4"}
    pd.read_csv("sets/blobs/k3.csv").assign(label=None).to_csv("sets/blobs/k3.csv", index=False)
    assert "holds no labels" in run("study", "explore", "sets", "--out", "out", status=2).output
