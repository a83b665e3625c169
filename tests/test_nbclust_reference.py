"""Values and choices of R's NbClust 3.0.1."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skyclust
from skyclust.counting.votes import Metric, ladder

REFERENCE = Path(__file__).parent / "reference" / "nbclust"
INPUTS = ["blobs", "signed", "outliers", "iris", "wine"]
CRITICAL = {"CritValue_Duda": "duda", "CritValue_PseudoT2": "pseudot2", "Fvalue_Beale": "beale"}


def our_name(name):
    return {"CH": "calinski_harabasz", "DB": "davies_bouldin"}.get(name, name.lower())


def read(name, file):
    return pd.read_csv(REFERENCE / name / f"{file}.csv")


def stored_partitions(name):
    for run, rows in read(name, "partitions").groupby(["method", "distance"]):
        yield run, np.array([labels.split() for labels in rows["labels"]], dtype=int)


@pytest.mark.parametrize("name", INPUTS)
def test_every_value_and_choice_matches_on_the_stored_partitions(name):
    X = read(name, "input").to_numpy()
    curves = read(name, "indices").groupby(["method", "distance"])
    best_k, best_value = (read(name, file).set_index(["method", "distance"]) for file in ("best_k", "best_value"))
    names = [column for column in best_k.columns if column not in ("status", "majority", "Gap")]
    for run, partitions in stored_partitions(name):
        choice = skyclust.choose_k(
            X,
            partitions=partitions,
            metric=run[1],
            n_clusters=range(2, 11),
            scale=False,
            definitions="nbclust",
            indices=map(our_name, names),
        )
        tally, expected = choice.by_method["partitions"], curves.get_group(run)
        for theirs in names:
            ours, where = our_name(theirs), f"{theirs} in {run}"
            np.testing.assert_allclose(tally.values[ours], expected[theirs], 1e-8, 1e-13, err_msg=where)
            k = best_k.loc[run, theirs]
            assert choice.votes[ours] == (None if np.isnan(k) else k), where
            np.testing.assert_allclose(
                tally.ballots[ours].value, best_value.loc[run, theirs], 1e-8, 1e-13, err_msg=where
            )
        for theirs, ours in CRITICAL.items():
            np.testing.assert_allclose(
                tally.critical_values[ours], expected[theirs], 1e-8, err_msg=f"{theirs} in {run}"
            )
        if "Gap" not in best_k:
            assert choice.majority == choice.n_clusters == best_k.loc[run, "majority"]


@pytest.mark.parametrize("name", ["blobs", "signed", "outliers", "wine"])
def test_hierarchical_methods_give_the_partitions_of_r(name):
    X = read(name, "input").to_numpy()
    for (method, distance), partitions in stored_partitions(name):
        if method != "kmeans":
            ours = ladder(Metric(distance).space(X), method, range(1, 12), seed=0)
            assert (ours + 1 == partitions).all(), (method, distance)


def test_a_whole_run_matches():
    X, expected = read("blobs", "input").to_numpy(), read("blobs", "best_k").set_index(["method", "distance"])
    choice = skyclust.choose_k(
        X, method="median", metric="canberra", n_clusters=range(2, 11), scale=False, definitions="nbclust"
    )
    theirs = expected.loc["median", "canberra"].drop(["status", "majority"])
    assert choice.votes == {our_name(name): None if np.isnan(k) else k for name, k in theirs.items()}
