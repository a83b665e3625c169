import re
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import skyclust
from skyclust.columns.kind import Condition
from skyclust.columns.kinds.category import Category
from skyclust.columns.kinds.number import Number
from skyclust.explanation.records import Rule
from skyclust.explanation.stability import lie_apart
from skyclust.explanation.wording import relate
from skyclust.geometry.space import Space
from tests.tables import best_ami, blobs


def rows_meeting(rule, table):
    tests = {"in": pd.Series.isin, "<=": pd.Series.le, ">": pd.Series.gt}
    return np.logical_and.reduce([tests[one.operator](table[one.column], one.value) for one in rule.conditions])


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
    assert {cluster.apart for cluster in cut_up.clusters if cluster.size < 250} == {False}


def test_a_handful_of_far_rows_lies_apart():
    points = np.random.default_rng(0).normal(size=(304, 2)) + 40 * (np.arange(304) >= 300)[:, None]
    assert lie_apart(Space(points), (np.arange(304) >= 300).astype(np.int32)).all()


def test_relations_are_told_apart():
    rows = np.arange(600)
    first = rows // 200
    assert relate(first, np.where(rows < 80, 3, first)).text == "Splits clustering 1's group 0 into 2."
    assert relate(first, np.minimum(first, 1)).text == "Merges clustering 1's groups 1 and 2."
    assert relate(first, rows % 3).kind == "unrelated"
    assert relate(first, (rows + 25) % 600 // 200).kind == "similar"
    assert relate(first, rows // 300).kind == "overlaps"


def test_rows_that_became_noise_are_not_called_merged():
    first = np.arange(800) // 200
    relation = relate(first, np.array([0, 0, 1, -1])[first] + (np.arange(800) > 790))
    assert relation.text == "Merges clustering 1's groups 0 and 1, and leaves 24% of the rows as noise."
    assert relate(first, np.array([0, 1, 2, -1])[first]).kind != "merges"


def shop(seed, n=400):
    """Skewed, rare, tied, tiny and categorical columns, with blanks."""
    rng = np.random.default_rng(seed)
    group = rng.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])
    columns = {
        "spent": np.exp(5 + 1.5 * group + rng.normal(0, 0.4, n)).round(2),
        "dose": (rng.permutation(4)[group] + rng.normal(0, 0.3, n)) / 1000,
        "visits": rng.poisson(0.1 + 0.8 * (group == 2), n).astype(float),
        "complained": (rng.random(n) < 0.03 + 0.17 * (group == 1)).astype(float),
        "plan": np.array(["Red", "Green", "Blue", "Pink"])[(group + (rng.random(n) < 0.3)) % 4],
    }
    return pd.DataFrame(columns).mask(rng.random((n, 5)) < 0.03)


def assert_percent(text, share):
    assert float(text.strip("<>%")) == pytest.approx(100 * share, abs=0.51) and (text == "0%") == (share == 0)


def assert_summary_is_true(summary, cells):
    if summary.shares is not None:
        shares = cells.replace({0.0: "no", 1.0: "yes"}).value_counts(normalize=True)
        share, level = summary.text.split(" ")
        assert summary.shares == pytest.approx(shares.to_dict())
        return assert_percent(share, shares.get(level, 0))
    quartiles = cells.quantile([0.25, 0.5, 0.75]).tolist()
    assert summary.quartiles == pytest.approx(quartiles) and summary.mean == pytest.approx(cells.mean())
    median, *rest = re.sub(r"[()]| to| of rows", "", summary.text).split()
    assert float(median) == pytest.approx(quartiles[1], rel=0.005)
    if len(rest) == 2:
        assert list(map(float, rest)) == pytest.approx(quartiles[::2], rel=0.005)
    elif rest:
        assert_percent(rest[0], (cells == quartiles[1]).mean())


def assert_name_is_true(cluster, own, table):
    for grade, column in re.findall(r"(low|high) (\w+)", cluster.name):
        assert np.sign(own[column].median() - table[column].median()) == (1 if grade == "high" else -1)
        operators = {one.operator for one in cluster.rule.conditions if one.column == column}
        assert operators != {"<=" if grade == "high" else ">"}
    for level in re.findall(r"plan (\w+)", cluster.name):
        assert (own["plan"].dropna() == level).mean() >= 0.7


@pytest.mark.parametrize("seed", range(3))
def test_every_number_and_word_follows_from_the_labelled_table(seed):
    table = shop(seed)
    result = skyclust.explore(table.assign(twin=table["plan"]), exclude="twin")
    assert len({one.title for one in result}) == len(result)
    for clustering in (*result, result[0].split(0, 3).merge([0, 1])):
        labels, explanation = clustering.labels, clustering.explanation
        assert explanation.n_noise == (labels < 0).sum() and explanation.title.startswith(f"{labels.max() + 1} ")
        assert len({frozenset(name.split(", ")) for name in clustering.names}) == clustering.n_clusters
        for ami in explanation.matches.values():
            known = table["plan"].notna()
            assert ami == pytest.approx(adjusted_mutual_info_score(table["plan"][known], labels[known]))
        for cluster in clustering.clusters:
            own, met = table[labels == cluster.number], rows_meeting(cluster.rule, table)
            assert cluster.size == len(own) and {*cluster.typical_rows, *cluster.borderline_rows} <= set(own.index)
            assert (cluster.rule.coverage, cluster.rule.precision) == tuple(
                met[own.index].sum() / [len(own), met.sum()]
            )
            assert_name_is_true(cluster, own, table)
            for column in own.dropna(axis=1, how="all"):
                assert_summary_is_true(cluster.profile[column], own[column].dropna())


def test_a_rule_reads_one_way_and_admits_when_it_is_poor():
    size, plan = Condition(Number("size"), ">", (2.0,)), Condition(Category("plan", ("A", "B", "C")), "in", (0.0, 1.0))
    assert str(Rule((size, plan), 0.9, 0.9)) == "size > 2 and (plan is A or B)"
    assert str(Rule((plan,), 0.3, 0.9)) == "only roughly: plan is A or B"
    assert str(Rule((size,), 0.0, 0.0)) == "no short rule describes it"


def test_without_clusters_everything_says_segments():
    result = skyclust.explore(np.random.default_rng(0).normal(size=(300, 3)))
    said = [text for one in result[1:] for text in (one.title, one.description, one.explanation.relation.text)]
    assert said and not result.has_structure and not re.search(r"\b(cluster|group)", " ".join(said))


def test_plot_returns_a_figure_of_every_row(species, tmp_path):
    figure = species.plot()
    figure.savefig(tmp_path / "map.png")
    assert figure.axes[0].get_title() == species.title
    assert sum(len(dots.get_offsets()) for dots in figure.axes[0].collections) == 344
