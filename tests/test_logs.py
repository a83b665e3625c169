"""`group_by` rolls a log up to one row for each entity, and the model replays that."""

import pickle
import zipfile

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import adjusted_rand_score

import skyclust
from skyclust.cli.main import main
from skyclust.columns.logs import roll_up
from skyclust.columns.schema import Usage
from skyclust.io.sources import as_source


def purchases(seed, start="2024-01-01", n_customers=120):
    """Even customers buy often and cheaply on the web, odd ones seldom and dearly in a shop."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(n_customers), np.where(np.arange(n_customers) % 2, 4, 20)))
    return pd.DataFrame(
        {
            "order_id": [f"O-{number}" for number in range(len(who))],
            "customer_id": [f"SECRET{number:03}" for number in who],
            "date": (pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, 30, len(who)), "D")).astype(str),
            "amount": rng.normal(np.where(who % 2, 200, 20), 3).round(2),
            "channel": np.where(rng.random(len(who)) < 0.1, "phone", np.where(who % 2, "shop", "web")),
            "product_id": rng.integers(1000, 1200, len(who)),
            "age": 20 + who * 7 % 45,
            "returned": (rng.random(len(who)) < np.where(who % 2, 0.6, 0.05)).astype(int),
        }
    )


def kinds_of(log):
    return [int(key[-1]) % 2 for key in log.customer_id.unique()]


LOG = purchases(0)


@pytest.fixture(scope="module")
def result():
    return skyclust.explore(LOG, group_by="customer_id", n_clusters=2)


def test_customers_get_labels_in_order_of_first_appearance(result):
    assert result.row_names == list(LOG.customer_id.unique())
    assert adjusted_rand_score(kinds_of(LOG), result[0].labels) == 1


def assert_rolled_up(rolled, log):
    log = log.assign(date=pd.to_datetime(log.date))
    groups = log.groupby("customer_id", sort=False)
    expected = {
        "number of records": groups.size(),
        "total amount": groups.amount.sum(),
        "mean amount": groups.amount.mean(),
        "days since first record": (log.date.max() - groups.date.min()).dt.days,
        "days since last record": (log.date.max() - groups.date.max()).dt.days,
        "share of channel web": groups.channel.agg(lambda cells: (cells == "web").mean()),
        "share of returned": groups.returned.mean(),
        "distinct product_id values": groups.product_id.nunique(),
        "age": groups.age.first(),
    }
    for name, values in expected.items():
        assert rolled.column(name) == pytest.approx(values.to_numpy()), name
    assert rolled.column("customer_id") == list(groups.size().index)
    assert rolled.column("last date") == groups.date.max().astype(str).tolist()


def test_the_roll_up_equals_that_of_pandas(result):
    assert_rolled_up(result[0].roll_up(LOG), LOG)
    assert result.roles["distinct product_id values"] == "number"


def test_a_dask_log_gets_the_labels_of_a_local_one(result):
    spread = skyclust.explore(dd.from_pandas(LOG, npartitions=3), group_by="customer_id", n_clusters=2)
    assert spread.row_names == result.row_names and (spread[0].labels == result[0].labels).all()


def test_partitions_and_batches_give_the_same_roll_up(result, monkeypatch):
    assert_rolled_up(result[0].roll_up(dd.from_pandas(LOG, npartitions=5)), LOG)
    monkeypatch.setattr("skyclust.io.table._CELLS_PER_BATCH", 10)
    longer = purchases(1, n_customers=900)
    assert_rolled_up(result[0].roll_up(longer), longer)


@pytest.mark.parametrize("typed", [False, True])
@pytest.mark.parametrize("first_days", [["2023-12-30"], ["2023-12-30", "2023-12-31"], [None]])
def test_dates_are_dates_however_few_the_log_starts_with(first_days, typed, monkeypatch):
    monkeypatch.setattr("skyclust.columns.logs._ROWS_INSPECTED", 100)
    log = LOG.assign(date=[*first_days * 100, *LOG.date[100 * len(first_days) :]])
    given = log.assign(date=pd.to_datetime(log.date)) if typed else log
    rolled = roll_up(as_source(given), "customer_id", Usage(), None)[0]
    last = pd.to_datetime(log.date).groupby(log.customer_id, sort=False).max()
    assert rolled.column("days since last record").tolist() == (last.max() - last).dt.days.tolist()


def test_a_saved_model_labels_next_months_log_and_holds_no_key(result, tmp_path):
    later = purchases(2, "2024-02-01").drop(columns="order_id")
    result[0].save(tmp_path / "model.skyclust")
    result.save(tmp_path / "result.skyclust")
    for path in tmp_path.iterdir():
        with zipfile.ZipFile(path) as file:
            assert not any(b"SECRET" in file.read(name) for name in file.namelist())
    labels = skyclust.load(tmp_path / "model.skyclust").predict(later)
    assert adjusted_rand_score(kinds_of(later), labels) == 1
    assert (pickle.loads(pickle.dumps(result)).predict(later)[0] == labels).all()
    assert skyclust.load(tmp_path / "result.skyclust", LOG).row_names == result.row_names


def test_options_take_the_logs_columns_and_those_that_they_become():
    result = skyclust.explore(
        LOG,
        group_by="customer_id",
        exclude=["amount", "number of records"],
        roles={"age": "ignore"},
        outcome="returned",
    )
    used = {name for name, role in result.roles.items() if role not in (None, "name")}
    assert used.isdisjoint(
        {"total amount", "mean amount", "number of records", "age", "share of returned", "last date"}
    )
    assert {"days since last record", "share of channel shop"} <= used
    assert result.outcome.is_related


def test_long_keys_stay_apart_and_blank_ones_are_left_out(result):
    keys = pd.array(2**60 + pd.factorize(LOG.customer_id)[0], "Int64")
    keys[-3:] = pd.NA
    rolled = result[0].roll_up(LOG.assign(customer_id=keys))
    assert rolled.column("customer_id") == [str(2**60 + number) for number in range(120)]
    assert "Left out 3 rows with no 'customer_id'." in rolled.notes()


def test_a_repeating_key_brings_a_hint(result):
    assert any("group_by='customer_id'" in note for note in skyclust.explore(LOG[:300]).notes)
    assert not any("group_by" in note for note in result.notes)
    numbered = pd.DataFrame({"sample_number": np.arange(100) % 50, "weight": np.sin(np.arange(100))})
    assert not any("group_by" in note for note in skyclust.explore(numbered).notes)


@pytest.mark.parametrize(
    ("key", "message"),
    [("order_id", "no effect"), ("channel", "only 3 values"), ("who", "Unknown"), (["a"], "one col")],
)
def test_a_key_that_makes_no_entities_is_refused(key, message):
    with pytest.raises(skyclust.InputError, match=message):
        skyclust.explore(LOG, group_by=key)


def test_a_log_without_a_needed_column_is_refused(result):
    with pytest.raises(skyclust.InputError, match="log lacks 1 needed column: 'amount'"):
        result.predict(LOG.drop(columns="amount"))


def test_the_commands_write_one_row_for_each_customer(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOG.to_csv("log.csv", index=False)
    for command in (
        "explore log.csv --group-by customer_id --n-clusters 2 --out out",
        "assign out/result.skyclust log.csv --out assigned.csv",
        "export out/result.skyclust log.csv --out final",
    ):
        assert CliRunner().invoke(main, command.split(), catch_exceptions=False).exit_code == 0
    for path, column in {"out/labels": "clustering_1", "assigned": "clustering_1", "final/labels": "cluster"}.items():
        written = pd.read_csv(f"{path}.csv")
        assert written.customer_id.tolist() == result.row_names
        assert written[column].tolist() == result[0].labels.tolist()
