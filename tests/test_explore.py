import pickle
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn import datasets
from sklearn.cluster import AgglomerativeClustering, KMeans
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import skyclust
from tests.tables import PENGUINS, all_labels, best_ami, blobs
from training import tables as generators


def test_labels_follow_the_conventions(penguin_result):
    assert 1 < len(penguin_result) <= 5 and penguin_result.has_structure
    for clustering in penguin_result:
        sizes = np.bincount(clustering.labels[clustering.labels >= 0])
        assert clustering.labels.shape == (344,) and clustering.labels.dtype.kind == "i"
        assert len(sizes) == clustering.n_clusters and (np.diff(sizes) <= 0).all() and sizes.min() >= 2


def test_no_two_results_are_near_copies(penguin_result):
    for first, second in combinations(all_labels(penguin_result), 2):
        assert max(adjusted_rand_score(first, second), adjusted_mutual_info_score(first, second)) < 0.9


def test_the_shortlist_is_not_spent_on_moved_borders():
    for first, second in combinations(skyclust.explore(datasets.load_wine().data), 2):
        assert first.n_clusters != second.n_clusters or adjusted_rand_score(first.labels, second.labels) < 0.75


def test_an_obvious_table_gets_fewer_results(three_blobs):
    result = skyclust.explore(three_blobs[0], max_results=10)
    assert best_ami(three_blobs[1], result[:1]) == 1 and len(result) < 10


@pytest.mark.parametrize(
    "make", [datasets.make_moons, lambda n, **options: datasets.make_circles(n, factor=0.4, **options)]
)
def test_shapes_come_first(make):
    X, truth = make(500, noise=0.05, random_state=0)
    assert best_ami(truth, skyclust.explore(X)[:1]) == 1


@pytest.mark.parametrize("strategy", ["auto", "paper"])
@pytest.mark.parametrize("n_rows", [344, 2600])
def test_threads_and_the_order_of_rows_and_columns_change_nothing(penguins, strategy, n_rows):
    rng = np.random.default_rng(0)
    table = penguins.sample(n_rows, replace=True, random_state=0) if n_rows > 344 else penguins
    table = table.assign(bill_depth_mm=table["bill_depth_mm"] + rng.integers(0, 9, n_rows) / 10)
    order = rng.permutation(n_rows)
    shuffled = table.iloc[order, rng.permutation(table.shape[1])]
    first, second = (skyclust.explore(t, strategy=strategy, n_jobs=jobs) for t, jobs in ((table, 1), (shuffled, 3)))
    assert (all_labels(first)[:, order] == all_labels(second)).all()


@pytest.mark.parametrize("strategy", ["auto", "paper"])
def test_identical_rows_get_the_same_label(strategy):
    X = np.random.default_rng(1).integers(0, 7, (300, 2)).astype(float)
    copies = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    result = skyclust.explore(X, strategy=strategy)
    for labels in [*all_labels(result), *all_labels(result.candidates)]:
        assert len(set(zip(copies, labels, strict=True))) == copies.max() + 1


def test_every_kind_of_table_gives_the_same_result(penguins, penguin_result):
    for table in (penguins, pl.read_csv(PENGUINS, null_values="NA")):
        assert (all_labels(skyclust.explore(table, exclude="species")) == all_labels(penguin_result)).all()


def test_excluded_columns_shape_nothing(penguins, penguin_result):
    assert (all_labels(skyclust.explore(penguins.drop(columns="species"))) == all_labels(penguin_result)).all()


def test_a_result_survives_pickling(penguin_result):
    assert (pickle.loads(pickle.dumps(penguin_result)).predict(PENGUINS) == all_labels(penguin_result)).all()


def test_a_role_applies_to_an_excluded_column():
    result = skyclust.explore(PENGUINS, exclude=["year"], roles={"year": "category"})
    assert set(result[0].clusters[0].profile["year"].shares) == {"2007", "2008", "2009"}


def with_copies(table, count):
    return table.iloc[[*range(len(table)), *[7] * count]]


def with_typo(table):
    table.loc[30, "body_mass_g"] = 999_999
    return table


SPOILT = {
    "clean": (lambda t: t, ""),
    "ID": (lambda t: t.assign(tag=[f"P{7 * row}" for row in range(len(t))]), "'tag'"),
    "row counter": (lambda t: t.assign(n=range(len(t))), "'n'"),
    "constant": (lambda t: t.assign(site=3), "'site'"),
    "duplicated column": (lambda t: t.assign(again=t["body_mass_g"]), "duplicate of column"),
    "100 copies": (lambda t: with_copies(t, 100), "101 identical copies"),
    "1,000 copies": (lambda t: with_copies(t, 1000), "1,001 identical copies"),
    "typo": (with_typo, "row 31: 999999"),
    "unit": (lambda t: t.assign(body_mass_g=t["body_mass_g"] / 1000), ""),
    "offset": (lambda t: t.assign(bill_depth_mm=t["bill_depth_mm"] + 1e6), ""),
}


@pytest.mark.parametrize("name", SPOILT)
def test_the_species_are_among_the_first_three_in_a_spoilt_table(penguins, name):
    spoil, note = SPOILT[name]
    table = spoil(penguins)
    result = skyclust.explore(table, exclude=["species"])
    assert best_ami(table["species"], result[:3]) >= 0.85
    assert note in " ".join(result.notes)


def test_the_shortlist_does_not_restate_categories():
    X, truth = blobs(400, 3, 3, gap=6)
    rng = np.random.default_rng(0)
    colour, size = rng.choice(["red", "green", "blue"], 400), rng.choice(["small", "large"], 400)
    result = skyclust.explore(np.column_stack([X.astype(object), colour, size]))
    assert best_ami(truth, result[:1]) > 0.9
    assert max(best_ami(column, result) for column in (colour, size, np.char.add(colour, size))) < 0.85


def test_a_few_outliers_are_no_result():
    X = blobs(300, 3, 2, gap=4)[0]
    X[:3] += 15
    assert all(clustering.sizes[1] >= 9 for clustering in skyclust.explore(X))


@pytest.mark.parametrize("rotated", [False, True])
@pytest.mark.parametrize("seed", range(2))
def test_each_view_gets_its_own_result(seed, rotated):
    X, views = generators.views_table(np.random.default_rng(seed), n=900, most_irrelevant=12, rotated=rotated)
    result = skyclust.explore(X)
    assert min(best_ami(view, result) for view in views) >= 0.9


def test_a_view_names_the_columns_that_carry_it():
    (first, by_first), (second, by_second) = blobs(600, 2, 3, gap=8), blobs(600, 2, 4, seed=1, gap=8)
    order = np.random.default_rng(0).permutation(600)
    result = skyclust.explore(np.hstack([first, np.random.default_rng(2).normal(size=(600, 6)), second[order]]))
    for truth, columns in ((by_first, ["x1", "x2"]), (by_second[order], ["x9", "x10"])):
        found = max(result, key=lambda clustering: best_ami(truth, [clustering]))
        assert found.columns == columns and all(name in found.title for name in columns)


def test_one_population_has_no_structure_and_is_still_segmented():
    rng, shapes = np.random.default_rng(0), [(80, 2), (200, 1), (300, 3), (500, 5), (700, 30)]
    results = [
        skyclust.explore(draw(size=s)) for draw in (rng.normal, rng.uniform, rng.lognormal, rng.laplace) for s in shapes
    ]
    honest = [result for result in results if not result.has_structure]
    assert len(honest) >= 0.95 * len(results)
    assert all(len(result) and result.verdict.startswith("No evidence of clusters") for result in honest)


def test_the_paper_strategy_has_a_verdict_too(three_blobs):
    assert skyclust.explore(three_blobs[0], strategy="paper").has_structure


class Broken(KMeans):
    def fit_predict(self, X, y=None):
        raise RuntimeError("out of order")


def test_users_add_candidates_and_a_failure_costs_only_its_own(three_blobs):
    X, truth = three_blobs
    own = np.where(np.arange(len(X)) < 100, "a", "b")
    algorithms = [AgglomerativeClustering(17, linkage="complete"), Broken(), "minibatch_kmeans", "kmedoids"]
    result = skyclust.explore(X, algorithms=algorithms, labelings={"mine": own})
    by_family = {candidate.family: candidate for candidate in result.candidates}
    assert by_family["AgglomerativeClustering"].n_clusters == 17 and {"minibatch_kmeans", "kmedoids"} <= set(by_family)
    assert adjusted_rand_score(own, by_family["mine"].labels) == 1
    assert best_ami(truth, result) == 1 and any("out of order" in note for note in result.notes)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("missing.csv", {}, "No such file"),
        (np.empty((0, 3)), {}, "no rows"),
        (np.ones((1, 3)), {}, "only 1 row"),
        (np.ones((30, 2)), {}, "No usable column.*constant"),
        (np.ones((5, 5, 5)), {}, "shape"),
        (PENGUINS, {"exclude": ["speces"]}, "Did you mean 'species'"),
        (PENGUINS, {"strategy": "fast"}, "Unknown strategy 'fast'"),
        (PENGUINS, {"select": "all"}, "Unknown selection"),
        (PENGUINS, {"max_results": 0}, "max_results"),
        (PENGUINS, {"epsilon": 2}, "epsilon"),
        (PENGUINS, {"epsilon": 0.3}, "needs select='pruned'"),
        (PENGUINS, {"indices": ["dbcv"]}, "not by indices="),
        (PENGUINS, {"similarity": "ami", "select": "best"}, "similarity= needs"),
        (PENGUINS, {"metric": "hamming"}, "Unknown metric"),
        (PENGUINS, {"time_budget": -1}, "time_budget"),
        (PENGUINS, {"n_clusters": 1}, "n_clusters"),
        (PENGUINS, {"min_cluster_size": 200}, "min_cluster_size=200"),
        (PENGUINS, {"algorithms": [KMeans]}, "Unknown algorithm"),
        (PENGUINS, {"roles": {"year": "era"}}, "Unknown role"),
    ],
)
def test_bad_input_is_named(table, options, message):
    with pytest.raises(skyclust.InputError, match=message):
        skyclust.explore(table, **options)
