import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import skyclust
from skyclust.columns import ordering
from skyclust.io import delimited, sources
from skyclust.model import cluster_model
from tests.tables import all_labels, best_ami, blobs
from tests.test_studies import write_tables

N_ROWS = 150_000


@pytest.fixture(scope="module")
def large():
    """Three groups and a small far one, sorted by group, with a category and blanks."""
    X, truth = blobs(N_ROWS, 5, 3)
    X[:150], truth[:150] = np.random.default_rng(1).normal(40, 1, (150, 5)), 3
    X[::101, 2] = np.nan
    order = np.argsort(truth, kind="stable")
    table = pd.DataFrame(X[order].round(4), columns=list("abcde"))
    return table.assign(kind=np.random.default_rng(0).choice(["left", 'a "b",\nc'], N_ROWS)), truth[order]


@pytest.fixture(scope="module")
def result(large):
    return skyclust.explore(large[0])


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as connected:
        yield connected


def test_every_row_is_labelled_and_a_group_of_a_thousandth_is_found(result, large):
    table, truth = large
    assert best_ami(truth, result[:1]) > 0.97 and ((result[0].labels == result[0].labels[-1]) == (truth == 3)).all()
    assert (result.predict(table) == all_labels(result)).all() and "sample of" in " ".join(result.notes)


def test_saving_memory_on_a_very_long_table_changes_nothing(monkeypatch, result, large):
    monkeypatch.setattr(ordering, "_ROWS_AT_ONCE", 20_000)
    monkeypatch.setattr(cluster_model, "_LONG_TABLE", 20_000)
    lean = skyclust.explore(large[0])
    assert lean[0].labels.itemsize == 1 and (all_labels(lean) == all_labels(result)).all()
    assert [one.explanation for one in lean] == [one.explanation for one in result] and lean.html() == result.html()
    assert (lean[0].split(0).merge([1, 2]).labels == result[0].split(0).merge([1, 2]).labels).all()


def test_row_order_changes_nothing(result, large):
    order = np.random.default_rng(0).permutation(N_ROWS)
    assert (all_labels(skyclust.explore(large[0].iloc[order, ::-1])) == all_labels(result)[:, order]).all()


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_streamed_file_gives_the_labels_of_the_frame(run, monkeypatch, result, large, ending):
    monkeypatch.setattr(delimited, "_LATER_CHUNKS", 2**21)
    monkeypatch.setattr(sources, "_KEPT_BYTES", 0)
    if ending == "csv":
        lines = large[0].to_csv(index=False).split("left\n")
        lines[len(lines) // 2] = ",,,,,\n" + lines[len(lines) // 2]
        with open("large.csv", "w") as file:
            file.write("Export\n" + "left\n".join(lines) + "Total,1,2,3,4,\n")
    else:
        large[0].to_parquet("large.parquet", row_group_size=40_000)
    run("explore", f"large.{ending}")
    written = getattr(pd, f"read_{ending}")(f"large-clusters/labels.{ending}")
    pd.testing.assert_frame_equal(written[large[0].columns], large[0])
    assert (all_labels(result) == written.filter(like="clustering").to_numpy().T).all()


def test_saved_file_and_report_stay_small_and_need_the_table_to_choose_again(result, large, tmp_path):
    result.save(tmp_path / "run.skyclust")
    assert (tmp_path / "run.skyclust").stat().st_size < 3e6 and len(result.html()) < 2e6
    loaded = skyclust.load(tmp_path / "run.skyclust")
    with pytest.raises(skyclust.InputError, match="table="):
        loaded.select("mmr")
    assert (all_labels(loaded.select("mmr", table=large[0])) == all_labels(result.select("mmr"))).all()


def test_a_large_table_with_few_distinct_rows_keeps_them_all():
    X, truth = blobs(30, 2, 3)
    assert best_ami(np.tile(truth, 4000), skyclust.explore(np.tile(X, (4000, 1)))) == 1


def test_a_vote_on_a_sample_says_so(large, monkeypatch):
    monkeypatch.setattr("skyclust.counting.majority.EXACT_ROWS", 1000)
    choice = skyclust.choose_k(large[0], exclude="kind", method="ward.D2", n_clusters=4)
    assert best_ami(large[1], [choice]) > 0.97 and "used a sample" in " ".join(choice.notes)


def test_a_dask_frame_gives_the_labels_of_a_local_run(client, result, large, tmp_path):
    large[0].to_parquet(tmp_path / "large.parquet", row_group_size=22_000)
    frame = dd.read_parquet(tmp_path / "large.parquet", split_row_groups=True)
    assert frame.npartitions == 7
    spread = skyclust.explore(frame)
    assert (all_labels(spread) == all_labels(result)).all() and spread[0].explanation == result[0].explanation
    assert (result[0].predict(frame) == result[0].labels).all()
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_a_study_runs_on_a_dask_cluster(client, run):
    write_tables([2, 3, 4])
    executed = sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    with joblib.parallel_config(backend="dask"):
        run("study", "explore", "sets", "--strategies", "auto", "--out", "spread")
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= executed + 3
    run("study", "explore", "sets", "--strategies", "auto", "--out", "local", "--n-jobs", 1)
    assert pd.read_csv("spread/results.csv")["ami"].tolist() == pd.read_csv("local/results.csv")["ami"].tolist()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_an_unrelated_category_does_not_favour_split_groups(large, seed):
    first = skyclust.explore(large[0], random_state=seed)[0]
    assert first.n_clusters == 4 and best_ami(large[1], [first]) > 0.99
