"""Which picture a page draws, and what a page without rows may hold."""

import numpy as np
import pandas as pd

import skyclust
from tests.tables import blobs, data_of


def first_of(result, **options):
    return data_of(result.html(**options))["results"][0]


def test_one_column_gets_a_histogram_and_its_outlier_is_drawn():
    values = np.append(np.random.default_rng(0).normal(np.arange(300) % 2 * 10), 5000)
    result = skyclust.explore(pd.DataFrame({"mass": values}), max_results=1)
    layout = first_of(result)["map"]
    assert (layout["kind"], layout["axes"][0]["name"], layout["offMap"]) == ("histogram", "mass", [300])
    assert sum(bar.get_height() for bar in result[0].plot().axes[0].patches) == 301


def test_a_figure_at_the_tables_median_does_not_stand_out():
    rng = np.random.default_rng(0)
    income = np.exp(np.arange(300) % 3 * 3 + rng.normal(0, 0.2, 300))
    found = skyclust.explore(pd.DataFrame({"income": income}), labelings={"given": np.arange(300) % 3}).candidates
    clustering = next(
        one for one in found if (one.labels.reshape(-1, 3) == one.labels[:3]).all() and one.n_clusters == 3
    )
    middle = clustering.clustering().labels[1]
    clusters = first_of(clustering.clustering())["clusters"]
    assert [own["profile"][0]["isMarked"] for own in clusters] == [number != middle for number in range(3)]
    assert clusters[middle]["name"] == "medium income"


def test_longitude_runs_across_and_latitude_up():
    table = pd.DataFrame(blobs(200, 2, 3)[0] + np.array([40, 5]), columns=["latitude", "longitude"])
    layout = first_of(skyclust.explore(table, max_results=1))["map"]
    assert (
        np.corrcoef(layout["x"], table["longitude"])[0, 1] > 0.999 < np.corrcoef(layout["y"], table["latitude"])[0, 1]
    )


def test_columns_in_order_get_curves_and_others_do_not():
    rng, hours = np.random.default_rng(0), np.arange(24)
    loads = np.sin((hours + rng.normal(np.arange(200) % 2 * 4, 0.5)[:, None]) / 4) + rng.normal(0, 0.1, (200, 24))
    result = skyclust.explore(pd.DataFrame(loads).add_prefix("hour "), max_results=1)
    assert first_of(result)["curves"]["steps"] == [f"hour {hour}" for hour in hours]
    assert np.allclose(result[0].plot().axes[0].lines[0].get_ydata(), np.median(loads[result[0].labels == 0], axis=0))
    assert first_of(skyclust.explore(blobs(200, 24, 3)[0], max_results=1))["curves"] is None


def test_without_rows_nothing_rests_on_fewer_than_five():
    X, truth = blobs(300, 2, 3)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(
        diagnosis=np.array(["flu", "cold", "cough"])[truth], bonus=np.nan
    )
    table.loc[:2, "bonus"] = [81234, 81240, 81251]
    table.loc[300], table.loc[301] = [40.25, 41, "Huntington", np.nan], [40.75, 41.5, "Huntington", np.nan]
    table["b"] = table["b"].astype(object).mask(table.index == 4, "a secret")
    found = skyclust.explore(table, exclude=["diagnosis", "bonus"], labelings={"given": [*truth, 3, 3]}).candidates
    clustering = next(one for one in found if one.n_clusters == 4 and (one.labels == 3).sum() == 2).clustering()
    text = clustering.result.html(include_rows=False) + clustering.html(include_rows=False)
    for cell in ("81234", "81240", "Huntington", "a secret", "40.25"):
        assert cell in clustering.result.html() and cell not in text
    small = first_of(clustering, include_rows=False)["clusters"][3]
    assert small["size"] is small["rule"] is None and {cell["text"] for cell in small["profile"]} == {"too few rows"}
    counts = {count for tables in data_of(text)["counts"] for table in tables for row in table for count in row}
    assert None in counts and not counts & {1, 2, 3, 4}


def test_without_rows_a_rare_option_or_outcome_is_not_named(three_blobs):
    rng = np.random.default_rng(0)
    uses = [";".join([*rng.permutation(["bus", "car", "bike"])[:2], *["hearse"] * (row < 3)]) for row in range(240)]
    table = pd.DataFrame(three_blobs[0]).assign(uses=uses, fate=np.where(np.arange(240) % 99, "well", "died"))
    result = skyclust.explore(table, outcome="fate", max_results=1)
    for word in ("hearse", "died"):
        assert word in result.html() and word not in result.html(include_rows=False)


def test_a_column_that_was_not_listed_stays_out_of_the_page(three_blobs):
    emails = [f"u{number}@secret.example" for number in np.random.default_rng(0).integers(0, 15, 240)]
    result = skyclust.explore(pd.DataFrame(three_blobs[0]).assign(email=emails), columns=[0, 1], max_results=1)
    assert "@secret" not in result.html() + result.html(include_rows=False)
