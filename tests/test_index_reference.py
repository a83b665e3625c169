"""Values from the indices' own published code."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import skyclust
from skyclust.indices.agreement import adjusted_mutual_information, adjusted_rand, noise_as_singletons
from skyclust.indices.registry import INDICES

REFERENCE = Path(__file__).parent / "reference" / "indices"
NAMES = {"swc": "silhouette", "vrc": "calinski_harabasz", "dbi": "davies_bouldin", "cji": "coggins_jain"}
VALUES = pd.read_csv(REFERENCE / "values.csv", dtype=str, keep_default_na=False)
ROWS = VALUES[~VALUES["index"].isin(["viasckde_2025", "viasckde_cumulative"])].to_dict("records")
# The reference leaves out zero distances, where copies of a row lie in two clusters.
SPLIT_COPIES = {"twin_split", "stack_split"}


@cache
def read_input(name):
    table = np.genfromtxt(REFERENCE / "inputs" / f"{name}.csv", delimiter=",", names=True)
    X = np.column_stack([table[column] for column in table.dtype.names if column.startswith("x")])
    return X, {column[2:]: table[column].astype(int) for column in table.dtype.names if column.startswith("l_")}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['input']}-{row['labeling']}-{row['index']}")
def test_index_matches_its_reference(row):
    name, (X, labelings) = NAMES.get(row["index"], row["index"]), read_input(row["input"])
    bandwidth = float(row["bandwidth"]) if row["bandwidth"] else None
    plain, penalised = (
        skyclust.score(X, labelings[row["labeling"]], [name], noise, bandwidth=bandwidth)
        for noise in ("drop", "penalise")
    )
    if "trivial" in row["flags"]:
        assert np.isnan(plain[name]) and plain.reasons[name] == "there are fewer than two clusters"
        return
    expected = 0.0 if name == "dunn" and row["labeling"] in SPLIT_COPIES else float(row["spec_plain"] or row["plain"])
    tolerance = {"rel": 1e-7, "abs": 0.01 if "flat" in row["flags"] else 1e-7}
    assert plain[name] == pytest.approx(expected, **tolerance)
    assert penalised[name] == pytest.approx(expected * float(row["share"]) ** INDICES[name].direction, **tolerance)


@pytest.mark.parametrize("row", pd.read_csv(REFERENCE / "similarity.csv").to_dict("records"), ids=str)
def test_similarity_matches_its_reference(row):
    first, second = (read_input(row["input"])[1][row[side]][None] for side in ("labeling_a", "labeling_b"))
    assert adjusted_rand(first, second)[0, 0] == pytest.approx(row["ari"], abs=1e-7)
    apart = noise_as_singletons(first), noise_as_singletons(second)
    assert adjusted_mutual_information(*apart)[0, 0] == pytest.approx(row["ami"], abs=1e-7)
