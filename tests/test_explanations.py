import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import skyclust
from skyclust.explanation.wording import relate
from tests.tables import best_ami, blobs


def rows_meeting(rule, table):
    met = pd.Series(True, table.index)
    for condition in rule.conditions:
        column, value = table[condition.column], condition.value
        met &= (
            column.isin(value)
            if condition.operator == "in"
            else column <= value
            if condition.operator == "<="
            else column > value
        )
    return met.to_numpy()


def assert_rules_hold(result, table):
    for clustering in result:
        for cluster in clustering.clusters:
            met, members = rows_meeting(cluster.rule, table), clustering.labels == cluster.number
            assert 1 <= len(cluster.rule.conditions) <= 3
            assert cluster.rule.coverage == (met & members).sum() / members.sum()
            assert cluster.rule.precision == (met & members).sum() / met.sum()


@pytest.fixture
def species(penguin_result, penguins):
    return max(penguin_result, key=lambda clustering: best_ami(penguins["species"], [clustering]))


def test_a_rule_states_what_applying_it_gives(penguin_result, penguins):
    assert_rules_hold(penguin_result, penguins)


def test_a_condition_in_sql_selects_the_same_rows(penguins):
    table = penguins.assign(big=np.where(penguins["body_mass_g"] > 4500, "Yes", "no"))
    table = table.rename(columns={"island": 'is"land'}).replace({"Dream": "D'ream"})
    conditions = {one for own in skyclust.explore(table) for cluster in own.clusters for one in cluster.rule.conditions}
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("birds", database)
        for one in conditions:
            rows = [row for (row,) in database.execute(f'SELECT "index" FROM birds WHERE {one.sql}')]
            expected = rows_meeting(SimpleNamespace(conditions=[one]), table.replace({"Yes": "yes"}))
            assert sorted(rows) == np.flatnonzero(expected).tolist()


@pytest.mark.parametrize("n_rows", [5000, 130_000])
def test_rules_are_measured_on_all_rows_of_a_sampled_table(n_rows):
    table = pd.DataFrame(blobs(n_rows, 4, 3, gap=4)[0], columns=list("abcd"))
    table["day"] = pd.to_datetime("2020-01-01") + pd.to_timedelta((table["a"] * 40).round(), "D")
    assert_rules_hold(skyclust.explore(table.drop(columns="a"), max_results=2), table)


def test_the_species_are_explained_in_the_tables_terms(species, penguins):
    assert species.title.startswith("3 groups by ") and "bill length" in species.title
    assert species.explanation.matches["species"] > 0.85
    assert len({cluster.name for cluster in species.clusters}) == 3
    for cluster in species.clusters:
        own = penguins[species.labels == cluster.number]
        assert min(cluster.rule.coverage, cluster.rule.precision) >= 0.85
        assert "species" not in [condition.column for condition in cluster.rule.conditions]
        assert cluster.profile["body_mass_g"].mean == pytest.approx(own["body_mass_g"].mean())
        assert cluster.profile["body_mass_g"].quartiles == pytest.approx(
            own["body_mass_g"].quantile([0.25, 0.5, 0.75]).tolist()
        )
        assert cluster.profile["species"].shares == pytest.approx(own["species"].value_counts(normalize=True).to_dict())


def test_typical_rows_are_surer_members_than_borderline_ones():
    X = blobs(400, 2, 2, gap=4)[0]
    (clustering,) = skyclust.explore(X, n_clusters=2, max_results=1)
    confidence = clustering.predict_details(X).confidence
    for cluster in clustering.clusters:
        typical, borderline = list(cluster.typical_rows), list(cluster.borderline_rows)
        assert set(clustering.labels[typical + borderline]) == {cluster.number}
        assert confidence[typical].min() > confidence[borderline].mean()


def test_separate_clusters_are_stable_and_pieces_of_a_gaussian_are_not(three_blobs):
    assert {cluster.stability_word for cluster in skyclust.explore(three_blobs[0])[0].clusters} == {"stable"}
    assert {cluster.stability_word for cluster in skyclust.explore(blobs(900, 2, 36)[0])[0].clusters} == {"stable"}
    for d in (2, 5):
        for clustering in skyclust.explore(np.random.default_rng(d).normal(size=(500, d))):
            assert "stable" not in {cluster.stability_word for cluster in clustering.clusters}
    cut_up = skyclust.explore(blobs(600, 3, 2)[0], n_clusters=4, min_cluster_size=60)[0]
    assert {cluster.stability_word for cluster in cut_up.clusters if cluster.size < 250} == {"arbitrary"}


def test_relations_are_told_apart():
    rows = np.arange(600)
    first = rows // 200
    assert relate(first, np.where(rows < 80, 3, first)).text == "Splits clustering 1's group 0 into 2."
    assert relate(first, np.minimum(first, 1)).text == "Merges clustering 1's groups 1 and 2."
    assert relate(first, rows % 3).kind == "unrelated"
    assert relate(first, (rows + 25) % 600 // 200).kind == "similar"
    assert relate(first, rows // 300).kind == "overlaps"


def test_plot_returns_a_figure_of_every_row(species, tmp_path):
    figure = species.plot()
    figure.savefig(tmp_path / "map.png")
    assert figure.axes[0].get_title() == species.title
    assert sum(len(dots.get_offsets()) for dots in figure.axes[0].collections) == 344
