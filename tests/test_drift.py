"""New tables that differ from the searched one."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

import skyclust
from tests.tables import blobs

RNG = np.random.default_rng(0)
WEIGHTS = (np.array([5, 20, 40])[np.arange(300) % 3] + RNG.normal(size=300)).round(1)
TOWNS = [f"town {number}" for number in RNG.integers(0, 30, 300)]
TABLE = pd.DataFrame({"w": [f"{one} kg" for one in WEIGHTS], "b": RNG.normal(size=300).round(2), "town": TOWNS})


@pytest.fixture(scope="module")
def best():
    return skyclust.explore(TABLE)[0]


def test_the_searched_table_brings_no_note(best):
    assert best.predict_details(TABLE).notes == []


@pytest.mark.parametrize("cells", [[*TABLE["w"][:-1], str(WEIGHTS[-1])], WEIGHTS, [f"{one}KG" for one in WEIGHTS]])
def test_a_column_is_read_as_it_was_in_the_search(best, cells):
    assert (best.predict(TABLE.assign(w=cells)) == best.labels).all()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([f"{2.2 * one:.1f} lb" for one in WEIGHTS], "'w' is in 'lb', but the clusters were found in 'kg'"),
        ([*TABLE["w"][:-1], "500 g"], "'w' is in 'g'"),
        (TOWNS, "'w' should hold numbers"),
        (["error"] * 300, "'w' should hold numbers"),
    ],
)
def test_another_unit_or_an_unreadable_column_is_refused_by_name(best, cells, message):
    for predict in (best.predict, best.predict_details):
        with pytest.raises(skyclust.InputError, match=message):
            predict(TABLE.assign(w=cells))


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"w": 2.2 * WEIGHTS}, "'w' has shifted: its mean is 48, and was 22"),
        ({"w": ""}, "'w' is 100% blank"),
        ({"w": "unknown"}, "'w' is 100% blank"),
        (
            {"town": ["Atlantis", *TOWNS[1:]]},
            "In 1 row, column 'town' has a category that the search did not see: 'Atlantis'",
        ),
        ({"b": [80, *TABLE["b"][1:]]}, "Unusual: 1 of 300 rows"),
    ],
)
def test_what_differs_is_noted_in_python_and_by_the_command(best, change, note, run):
    assert note in " ".join(best.predict_details(TABLE.assign(**change)).notes)
    best.result.save("run.skyclust")
    TABLE.assign(**change).to_csv("new.csv", index=False)
    assert note in run("assign", "run.skyclust", "new.csv", "--out", "out.csv").stdout


def test_a_percentage_is_the_same_in_a_csv_and_a_workbook(tmp_path):
    pd.DataFrame({"rate": [f"{one}%" for one in WEIGHTS], "b": TABLE["b"]}).to_csv(tmp_path / "table.csv", index=False)
    book = openpyxl.Workbook()
    book.active.append(["rate", "b"])
    for rate, other in zip(WEIGHTS, TABLE["b"], strict=True):
        book.active.append([rate / 100, other])
        book.active.cell(book.active.max_row, 1).number_format = "0.0%"
    book.save(tmp_path / "table.xlsx")
    best = skyclust.explore(tmp_path / "table.csv")[0]
    assert (best.predict(tmp_path / "table.xlsx") == best.labels).all()


@pytest.mark.parametrize("d", [2, 8, 50])
def test_about_one_fresh_row_in_a_hundred_is_unusual(d):
    X = blobs(4000, d, 3)[0]
    assert 0.003 < skyclust.explore(X[:1000])[0].predict_details(X[1000:]).unusual.mean() < 0.025
