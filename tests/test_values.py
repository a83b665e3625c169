"""Every value is read for what it means."""

import io
import pickle
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import skyclust
from tests.files import points_of
from tests.tables import best_ami, blobs

N = 120
TRUTH = np.arange(300) % 3


def spread(n=N, seed=0):
    return np.random.default_rng(seed).normal(50, 10, n).round(2)


def cycle(*cells, n=N):
    return np.resize(np.array(cells, object), n)


def read(cells):
    """The numbers that one column gives."""
    return points_of(pd.DataFrame({"a": cells}), len(cells))[:, 0]


def quick(table, **options):
    """For tests of reading, which need no deep search."""
    return skyclust.explore(table, time_budget=0.001, **options)


def saved_bytes(result):
    pickled = pickle.dumps(result)
    with zipfile.ZipFile(io.BytesIO(pickled[pickled.index(b"PK\3\4") :])) as saved:
        return pickled + b"".join(map(saved.read, saved.namelist()))


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[
            ("65+", 65),
            ("<5", 4.5),
            ("> 65", 65.5),
            ("≤0.25", 0.25),
            ("<0.05", 0.045),
            ("10-19", 14.5),
            ("10 to 20", 15),
        ],
        *[
            ("70 or older", 70),
            ("under 18", 17.5),
            ("about 500", 500),
            ("$50k", 50_000),
            ("1.5M", 1.5e6),
            ("20000", 20_000),
        ],
        *[("12.3 p", 12.3), ("12.3*", 12.3), ("12.3 (p)", 12.3), ("12.3[1]", 12.3), ("99", 99), ("1,000-2,000", 1500)],
    ],
)
def test_a_real_value_keeps_its_place(cell, value):
    assert read([*map(str, spread()), cell, cell, cell])[-1] == pytest.approx(value)


def test_units_are_converted_and_a_bare_cell_has_its_columns_unit():
    assert read([*(f"{one} kg" for one in spread()), "unknown", "500 g", "2 lbs", "7"])[-3:] == pytest.approx(
        [0.5, 0.907185, 7]
    )


@pytest.mark.parametrize("share", [0.03, 0.6])
@pytest.mark.parametrize(
    ("real", "code"),
    [((1, 2, 3, 4, 5), code) for code in (99, -1, 9, -9, 98)]
    + [(spread(), code) for code in (-999, 999_999, -1, 9999, "don't know", ":")]
    + [(range(11), 99), ((-2, -1, 0, 1, 2), 99), (spread() - 50, -999), (spread() * 2000, 999_999)],
)
def test_a_code_for_no_answer_is_a_blank_however_common(real, code, share):
    cells, is_coded = cycle(*real), np.random.default_rng(0).random(N) < share + 0.02
    coded, blank = (pd.DataFrame({"a": np.where(is_coded, one, cells), "b": spread(seed=1)}) for one in (code, None))
    assert (points_of(coded, N) == points_of(blank, N)).all()


@pytest.mark.parametrize(
    "cells",
    [
        (-1, 0, 1),
        (-1, 1),
        (*range(18, 81), 99),
        (199, 249, 299, 999),
        (*range(31), -1),
        (0, 1, 2, 3, 9),
        (*range(100, 900, 7), 999),
    ],
)
def test_what_only_looks_like_a_code_is_kept(cells):
    column = np.random.default_rng(0).permutation(cycle(*cells, n=400)).astype(float)
    assert (read(column) == column).all()


def test_a_date_in_9999_is_a_blank():
    days = [f"2020-01-{1 + row % 28:02}" for row in range(N)]
    coded, blank = (np.where(np.arange(N) % 3, one, days) for one in ("9999-12-31 23:59:59.997", ""))
    assert (read(coded) == read(blank)).all() and quick(pd.DataFrame({"end": coded, "b": spread()})).html()


AGREEMENT = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")


@pytest.mark.parametrize(
    "levels",
    [
        AGREEMENT,
        ("Very dissatisfied", "Somewhat dissatisfied", "Somewhat satisfied", "Very satisfied"),
        ("Not at all important", "Slightly important", "Very important", "Extremely important"),
        ("Never", "Rarely", "Sometimes", "Often", "Always"),
        (
            "Never",
            "Less than once a month",
            "Monthly",
            "2-3 times a month",
            "Once a week",
            "A few times per week",
            "Every day",
        ),
        ("XS", "S", "M", "L", "XL"),
        ("very_low", "low", "medium", "high"),
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
        ("Under 18", "18-24", "25\N{EN DASH}34 years", "65+"),
        ("Less than $25,000", "$25,000 - $49,999", "$50k to $100k", "$100,000 or more"),
        ("Less than 6 months", "6-11 months", "1-2 years", "More than 2 years"),
        ("None", "1-2", "3-5", "More than 5"),
        ("1 - Not at all", "2", "3", "4", "5 - Very"),
    ],
    ids=lambda levels: levels[1],
)
def test_ordered_answers_are_read_in_their_order(levels):
    assert read(cycle(*levels, "Don't know"))[: len(levels)].tolist() == list(range(len(levels)))


def test_an_answer_that_the_search_did_not_see_keeps_its_side():
    table = pd.DataFrame({"q": np.array(AGREEMENT[1:])[[0, 0, 3, 3, 2]].repeat(20), "b": spread(100)})
    best = skyclust.explore(table, columns=["q"], n_clusters=2)[0]
    assert best.predict(pd.DataFrame({"q": [AGREEMENT[0], AGREEMENT[1]]})).tolist() == [best.labels[0]] * 2


def test_roles_are_recognised():
    rng, rows = np.random.default_rng(0), np.arange(N)
    columns = {
        "Unnamed: 0": (np.sort(rng.choice(400, N, replace=False)), None),
        "respondent": (1000 + np.cumsum(rng.integers(1, 90, N)), None),
        "country": ([f"Land of {chr(97 + row % 26)}{chr(97 + row // 26)}" for row in rows], "name"),
        "driverId": (rng.integers(1, 60, N), None),
        "store_id": (cycle(101, 102, 205, 990), "category"),
        "contact": ([f"0{100 + row} 555 {1000 + 7 * row}" for row in rows], "ignore"),
        "mobile": (rng.integers(10**9, 10**10, N), "ignore"),
        "login": ([f"u{row}@example.org" for row in rows], "ignore"),
        "Price Index": ((spread() * 30).round(), "number"),
        "weight": (["unknown", *(f"{one} kg" for one in spread(N - 1, 1))], "number"),
        "took": (pd.to_timedelta(spread(seed=2), "h"), "number"),
        "lap": ([f"{int(one // 30)}h {int(one)}m" for one in spread(seed=3)], "number"),
        "region": (cycle("EU", "NA", "APAC"), "category"),
        "flag": (rng.integers(0, 2, N), "boolean"),
        "channel": (rng.choice(["shop", "web"], N), "boolean"),
        "uses": (rng.choice(["Tool", ""], N), "boolean"),
        "agrees": (rng.choice(AGREEMENT, N), "ordinal"),
        "typed": (pd.Categorical(rng.choice(list("bca"), N), list("bca"), ordered=True), "ordinal"),
        "bought": ([";".join(rng.choice(list("ABCD"), rng.integers(1, 4), replace=False)) for _ in rows], "tags"),
        "place": (rng.choice(["Paris, France", "Paris, Texas", "Lyon, France"], N), "category"),
        "arrival": ([f"{row % 12 + 1}:{row % 60:02} {'AP'[row % 2]}M" for row in rows], "time"),
        "pickup_hour": (rng.integers(0, 24, N), "time"),
        "sleep_hours": (rng.integers(4, 14, N), "number"),
        "day": (19970100 + rng.integers(1, 29, N) + 100 * rng.integers(0, 9, N), "date"),
        "lat": (spread(seed=4) / 2, "latitude"),
        "lng": (spread(seed=5), "longitude"),
        **{f"plan_{level}": ((rows % 7 % 3 == code) * 1, "category") for code, level in enumerate("abc")},
        "clustering_1": (rows % 4, None),
    }
    table = pd.DataFrame({name: cells for name, (cells, _) in columns.items()})
    result = quick(table)
    assert result.roles == {name: role for name, (_, role) in columns.items()}
    assert result.row_names == table["country"].tolist() and "NA" in result[0].clusters[0].profile["region"].shares
    again = pickle.loads(pickle.dumps(result))
    assert again.roles == result.roles and again.row_names is None
    unnamed = [replace(cluster, typical_names=()) for cluster in result[0].clusters]
    assert again[0].explanation == replace(result[0].explanation, clusters=tuple(unnamed))
    assert (again.predict(table) == [one.labels for one in result]).all()
    assert again.select("coverage", table=table).row_names == result.row_names
    assert not any(secret in saved_bytes(result) for secret in (b"Land of", b"@example", b" 555 "))
    assert not any(secret in result.html() for secret in ("@example", " 555 1007"))


def test_the_role_ignore_keeps_a_column_out_of_everything(penguins):
    result = quick(penguins, roles={"island": "ignore"})
    assert "Biscoe" not in result.html() and b"Biscoe" not in saved_bytes(result) and result.roles["island"] == "ignore"


def test_rankings_are_measures_though_they_count_the_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"n": range(N)} | {name: rng.permutation(N) + 1 for name in ("wealth", "trade", "crime")})
    assert list(quick(table).roles.values())[1:] == ["number"] * 3 and quick(table).roles["n"] != "number"


def test_types_stored_in_parquet_count(tmp_path):
    codes = cycle("10", "20", "90210").astype(str)
    pd.DataFrame({"a": spread(), "zone": pd.Categorical(codes.astype(int))}).to_parquet(tmp_path / "one.parquet")
    pl.DataFrame({"a": spread(), "zone": pl.Series(codes, dtype=pl.Categorical)}).write_parquet(
        tmp_path / "two.parquet"
    )
    assert [quick(tmp_path / name).roles["zone"] for name in ("one.parquet", "two.parquet")] == ["category"] * 2


def clock(hours):
    return [f"{int(hour):02}:{int(hour % 1 * 60):02}" for hour in hours]


def boxes(rng):
    return rng.random((300, 12)) < np.where(np.arange(12) // 4 == TRUTH[:, None], 0.95, 0.03)


GROUPED = {
    "hours around midnight": lambda rng: {
        "hour": ((8 * TRUTH + rng.normal(0.5, 0.8, 300)) % 24).astype(int),
        "minutes": spread(300),
    },
    "clock times": lambda rng: {"arrival": clock((8 * TRUTH + rng.normal(0, 0.7, 300)) % 24)},
    "across the date line": lambda rng: {
        "latitude": np.array([0, 40, -30])[TRUTH] + rng.normal(0, 2, 300),
        "longitude": (np.array([180, 120, 100])[TRUTH] + rng.normal(0, 2, 300) + 180) % 360 - 180,
    },
    "options in a cell": lambda rng: {"bought": ["; ".join(np.array(list("ABCDEFGHIJKL"))[row]) for row in boxes(rng)]},
    "tick boxes": lambda rng: {f"uses {n}": np.where(own, f"Tool {n}", "") for n, own in enumerate(boxes(rng).T)},
    "open ends": lambda rng: {"dose": np.where(TRUTH, (20 * TRUTH + rng.normal(0, 1, 300)).round(2).astype(str), "<5")},
    "a pile of zeros": lambda rng: {name: (TRUTH > 0) * rng.normal(20 * TRUTH, 2) for name in "abc"},
}


@pytest.mark.parametrize("name", GROUPED)
def test_groups_are_found_in_every_kind_of_column(name):
    table = pd.DataFrame(GROUPED[name](np.random.default_rng(0)))
    result = skyclust.explore(table)
    assert best_ami(TRUTH, result[:1]) > 0.95
    assert all(min(cluster.rule.precision, cluster.rule.coverage) > 0.8 for cluster in result[0].clusters)


@pytest.mark.parametrize("seed", range(3))
def test_any_spelling_gives_the_same_partition_and_verdict(seed, tmp_path):
    rng = np.random.default_rng(seed)
    X, truth = blobs(200, 2, 3, seed, gap=9)
    weight, flag, plan = (
        (60 + X[:, 0]).round(1),
        rng.integers(0, 2, 200),
        rng.choice(list("abc"), 200, p=[0.5, 0.3, 0.2]),
    )
    answer = np.clip(truth * 2 + rng.integers(-1, 2, 200), 0, 4)
    plain = pd.DataFrame({"weight": weight, "b": X[:, 1].round(3), "flag": flag, "plan": plan, "answer": answer + 1})
    spellings = [
        plain.assign(flag=np.array(["no", "yes"])[flag], answer=np.array(AGREEMENT)[answer]),
        plain.assign(flag=np.array(["web", "shop"])[flag], weight=[f"{1000 * one:.0f} g" for one in weight]),
        plain.assign(flag=np.array(["", "x"])[flag]),
        plain.assign(flag=flag + 1),
        pd.get_dummies(plain, dtype=int),
    ]
    plain.to_excel(tmp_path / "table.xlsx", index=False)
    expected = skyclust.explore(plain)
    for table in [*spellings, tmp_path / "table.xlsx"]:
        result = skyclust.explore(table)
        assert result.has_structure == expected.has_structure
        assert adjusted_rand_score(result[0].labels, expected[0].labels) == 1


@pytest.mark.parametrize("seed", range(4))
def test_moving_a_value_further_out_never_moves_its_row_to_the_other_side(seed):
    rng = np.random.default_rng(seed)
    spend = np.array([100, 500, 1000])[TRUTH] + rng.normal(0, rng.permutation([8, 30, 60])[TRUTH])
    X = np.column_stack([spend, rng.normal(40, 10, 300), *(rng.normal(4 * TRUTH) for _ in range(seed))])
    steps = np.array([1100, 1500, 3000, 9000, 1e6, 1e12])
    by_spend = [
        one for one in skyclust.explore(X, n_clusters=(2, 3), allow_noise=False) if best_ami(TRUTH, [one]) > 0.7
    ]
    assert by_spend
    for one in by_spend:
        for sign, own in ((1, 2), (-1, 0)) if "x1" in one.columns else ():
            rows = X[own == TRUTH][:20].repeat(len(steps), axis=0)
            rows[:, 0] = 550 + sign * np.tile(steps - 550, 20)
            assert set(one.predict(rows)) == {one.labels[(sign * spend).argmax()]}
            others = X[own != TRUTH].copy()
            others[:, 0] = sign * 9000
            assert (
                set(one.predict(others)) == {one.labels[(sign * spend).argmax()]}
                and one.predict_details(others).unusual.all()
            )


def test_searched_rows_with_far_values_keep_their_side():
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [np.array([100, 500, 1000])[TRUTH] + rng.normal(0, 30, 300), rng.normal(4 * TRUTH, size=(3, 300)).T]
    )
    X[:6, 0] = [20_000, 25_000, 30_000] * 2
    best = skyclust.explore(X)[0]
    assert (
        not set(best.labels[:6]) & set(best.labels[6:][TRUTH[6:] < 2]) - {-1} and (best.predict(X) == best.labels).all()
    )


@pytest.mark.parametrize("seed", range(2))
def test_a_mostly_blank_column_invents_no_clusters(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1000, 3))
    X[rng.random(1000) < 0.95, 0] = np.nan
    assert not skyclust.explore(X).has_structure


@pytest.mark.parametrize("options", [{}, {"allow_noise": False}], ids=str)
def test_a_row_with_no_value_has_no_cluster_and_one_with_few_is_unsure(options):
    X = blobs(300, 4, 3)[0]
    X[:7], X[7:10, 1:] = np.nan, np.nan
    best = skyclust.explore(X, **options)[0]
    seen = best.predict_details(X)
    assert (best.labels[:7] == -1).all() and best.labels[7:].min() == 0 and (seen.labels == best.labels).all()
    assert seen.unusual[:10].all() and not seen.confidence[:7].any() and seen.confidence[7:10].max() < 0.5
    assert skyclust.score(X, best.labels, "silhouette") == skyclust.score(X[7:], best.labels[7:], "silhouette")


def test_score_leaves_out_the_labels_that_skyclust_wrote():
    table = pd.DataFrame({"a": spread(), "clustering_1": np.arange(N) % 2, "clustering_2": np.arange(N) % 5})
    assert skyclust.score(table, "clustering_1") == skyclust.score(table, "clustering_1", columns=["a"])


def test_a_calendar_names_the_rows_of_daily_curves():
    days = pd.bdate_range("2024-01-01", periods=60).astype(str)
    curves = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 24))).add_prefix("h").assign(day=days)
    result = skyclust.explore(curves)
    assert result.roles["day"] == "name"
    assert list(result.row_names) == list(days)
    assert skyclust.explore(curves[["h0", "h1", "day"]]).roles["day"] == "date"


@pytest.mark.parametrize("mark", ";|")
@pytest.mark.parametrize("fewest", [1, 5])
def test_the_mark_between_options_is_no_delimiter(mark, fewest, tmp_path):
    rng = np.random.default_rng(0)
    options = [f"option {letter}" for letter in "ABCDEFGH"]
    bought = [mark.join(rng.permutation(options)[: rng.integers(fewest, 6)]) for _ in range(80)]
    pd.DataFrame({"age": rng.integers(18, 70, 80), "bought": bought}).to_csv(tmp_path / "form.csv", index=False)
    assert skyclust.explore(tmp_path / "form.csv").roles == {"age": "number", "bought": "tags"}
