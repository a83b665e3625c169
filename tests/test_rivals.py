import sys
from itertools import islice

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons

import skyclust
from skyclust.geometry.space import Space
from skyclust.search.rivals import autoclues
from skyclust.search.rivals.autocluster import majority_vote, nearest_stored
from skyclust.search.rivals.automl4clust import successive_halving
from skyclust.search.rivals.joint import interestingness
from skyclust.search.rivals.meta_features import autocluster_features, ml2dac_features, stored_tables
from skyclust.search.rivals.ml2dac import advice
from skyclust.search.rivals.trials import Optimiser
from tests.tables import all_labels, best_ami, blobs


@pytest.mark.parametrize(
    ("strategy", "options"),
    [
        *((name, {}) for name in ("autoclues", "autocluster", "ml2dac", "joint")),
        *(("automl4clust", {"optimiser": name}) for name in ("bayes", "random", "hyperband", "bohb")),
    ],
    ids=str,
)
def test_a_rival_recovers_blobs_and_its_result_is_like_any_other(strategy, options, three_blobs, tmp_path):
    X, truth = three_blobs
    result = skyclust.explore(X, strategy=strategy, strategy_options=options)
    assert best_ami(truth, result) > (0.85 if strategy == "autoclues" else 0.95) and result[0].title in result.html()
    result.save(tmp_path / "run.skyclust")
    assert (skyclust.load(tmp_path / "run.skyclust").predict(X) == all_labels(result)).all()


def test_autoclues_labels_removed_rows_as_noise_and_returns_three(three_blobs):
    result = skyclust.explore(three_blobs[0], strategy="autoclues", strategy_options={"evaluations": 25})
    assert len(result) == 3
    assert any(candidate.labels.min() < 0 for candidate in result.candidates if "outliers" in candidate.parameters)


def test_the_feature_selectors_keep_what_they_should():
    rng = np.random.default_rng(0)
    grouped, noise = blobs(200, 2, 2)[0], rng.normal(size=(200, 2))
    space = Space(np.column_stack([grouped, grouped[:, 0] * 2, noise]))
    kept = set(autoclues.by_pearson(space, 0.95, 0))
    assert {3, 4} <= kept and not {0, 2} <= kept
    tight = Space(
        np.column_stack([noise * 5, np.arange(200) % 2 + rng.normal(0, 0.01, (2, 200)).T[:, 0], noise[::-1, 0] / 50])
    )
    assert autoclues.by_weighted_kmeans(tight, 2, 7, 0).tolist() == [2, 3]


def test_autocluster_votes_after_matching_cluster_names():
    first, second, third = np.array([[0, 0, 0, 1, 1, 1], [1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 2]])
    assert majority_vote([first, second, third]).tolist() == [0, 0, 1, 1, 1, 1]


def test_autocluster_finds_the_nearest_stored_table(three_blobs):
    assert autocluster_features(Space(three_blobs[0]), np.random.default_rng(0)).shape == (24,)
    for table in stored_tables("autocluster")[::30]:
        assert nearest_stored(np.array(table["features"])) == table["promising"]


def test_hyperband_gives_the_best_third_three_times_the_iterations():
    runs = []

    def evaluate(trial, rounds):
        runs.append((rounds, trial.suggest_float("x", 0, 1)))
        return runs[-1][1]

    list(islice(successive_halving(Optimiser(0, is_random=True), evaluate), 13))
    assert [rounds for rounds, _ in runs] == [1] * 9 + [3] * 3 + [9]
    ranked = sorted((x for _, x in runs[:9]), reverse=True)
    assert [x for _, x in runs[9:]] == [*ranked[:3], ranked[0]]


def test_ml2dac_advises_by_the_kind_of_table():
    index, starts = advice(ml2dac_features(make_moons(1000, noise=0.04, random_state=5)[0]), 0)
    assert (index, starts[0]["family"]) == ("dbcv", "dbscan")
    index, starts = advice(ml2dac_features(make_blobs(1000, 30, centers=10, random_state=5)[0]), 0)
    assert index != "dbcv" and len(ml2dac_features(np.eye(4))) == 48


def test_a_set_of_copies_is_less_interesting_than_a_varied_one():
    rows = np.arange(40)
    assert interestingness(np.ones(2), np.array([rows % 2, rows % 2])) == 0.5
    assert interestingness(np.ones(2), np.array([rows % 2, rows // 20])) > 1


def test_a_missing_extra_says_how_to_install_it(three_blobs, monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(skyclust.InputError, match=r"pip install 'skyclust\[rivals\]'"):
        skyclust.explore(three_blobs[0], strategy="ml2dac")


@pytest.mark.parametrize("strategy", ["paper", "autoclues", "autocluster", "automl4clust", "ml2dac", "joint"])
def test_under_the_cosine_metric_the_length_of_a_row_changes_nothing(strategy):
    X, options = blobs(90, 3, 3)[0], {} if strategy == "paper" else {"evaluations": 8}
    result = skyclust.explore(X, strategy=strategy, metric="cosine", strategy_options=options)
    assert (result.predict(X * 2.0 ** (np.arange(90) % 7)[:, None]) == all_labels(result)).all()
