import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.metrics import silhouette_score

import skyclust
from skyclust.geometry.space import Space
from skyclust.indices.agreement import adjusted_mutual_information, adjusted_rand
from skyclust.indices.registry import INDICES
from tests.tables import PENGUINS, blobs

STANDALONE = [name for name, index in INDICES.items() if not index.needs_neighbours]


def noisy_labels(seed, n=90):
    rng = np.random.default_rng(seed)
    X, labels = blobs(n, 3, 4, seed, gap=3)
    return X, np.where(rng.random(n) < 0.15, -1, labels)


@pytest.mark.parametrize("seed", range(3))
def test_an_index_ignores_cluster_numbering(seed):
    X, labels = noisy_labels(seed)
    renamed = np.where(labels < 0, -1, np.random.default_rng(seed).permutation(50)[labels])
    assert skyclust.score(X, renamed, STANDALONE) == pytest.approx(skyclust.score(X, labels, STANDALONE))


def test_a_stack_of_labelings_scores_as_each_alone():
    X, first = noisy_labels(0)
    stack = np.array([first, noisy_labels(1)[1] % 2, np.arange(len(X)) % 7])
    together = skyclust.score(X, stack, STANDALONE)
    for position, labels in enumerate(stack):
        assert skyclust.score(X, labels, STANDALONE) == pytest.approx({n: v[position] for n, v in together.items()})


def test_noise_is_dropped_penalised_or_a_cluster():
    X, labels = noisy_labels(2)
    kept, names = labels >= 0, [name for name in STANDALONE if name != "viasckde"]
    dropped = skyclust.score(X, labels, names, "drop")
    assert dropped == pytest.approx(skyclust.score(X[kept], labels[kept], names))
    penalised = {name: value * kept.mean() ** INDICES[name].direction for name, value in dropped.items()}
    assert skyclust.score(X, labels, names) == pytest.approx(penalised)
    assert skyclust.score(X, labels, names, "cluster") == pytest.approx(skyclust.score(X, labels + 1, names))


def test_an_offset_changes_no_index():
    X, labels = noisy_labels(3)
    assert skyclust.score(X + 1e8, labels, STANDALONE) == pytest.approx(skyclust.score(X, labels, STANDALONE), 1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_scikit_learn(seed):
    X, labels = noisy_labels(seed, 700)
    labels[0] = 9
    names = ["silhouette", "calinski_harabasz", "davies_bouldin"]
    expected = {name: getattr(metrics, f"{name}_score")(X, labels) for name in names}
    assert skyclust.score(X, labels, names, "cluster") == pytest.approx(expected)
    other = noisy_labels(seed + 1, 700)[1]
    assert adjusted_rand(labels[None], other[None], False) == pytest.approx(metrics.adjusted_rand_score(labels, other))
    ami = metrics.adjusted_mutual_info_score(labels, other)
    assert adjusted_mutual_information(labels[None], other[None]) == pytest.approx(ami)


@pytest.mark.parametrize("labels", [[0] * 6, [-1] * 6, range(6)], ids=["one cluster", "all noise", "singletons"])
def test_an_undefined_value_is_nan_with_a_reason(labels):
    scores = skyclust.score(np.arange(12.0).reshape(6, 2), list(labels), STANDALONE)
    assert np.isnan(list(scores.values())).all()
    assert set(scores.reasons) == set(STANDALONE)


def test_clusters_without_spread_have_no_calinski_harabasz():
    scores = skyclust.score(np.repeat([[0.1, 0.7], [0.3, 0.2]], 3, axis=0), [0, 0, 0, 1, 1, 1], STANDALONE)
    assert np.isnan(scores["calinski_harabasz"]) and scores["silhouette"] == 1


@pytest.mark.parametrize("name", sorted(set(INDICES) - set(STANDALONE)))
def test_an_index_that_needs_neighbouring_partitions_is_refused(name, three_blobs):
    with pytest.raises(skyclust.InputError, match="choose_k"):
        skyclust.score(*three_blobs, [name])


def test_a_mixed_table_is_prepared_and_says_so(penguins):
    scores = skyclust.score(PENGUINS, "species", ["silhouette"])
    assert scores == skyclust.score(penguins.drop(columns="species"), penguins["species"], ["silhouette"])
    assert 0.2 < scores["silhouette"] < 0.5 and "The columns were standardised." in scores.notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [0, 1]}, "2 labels for 240 rows"),
        ({"indices": ["silhuette"]}, "Did you mean 'silhouette'"),
        ({"noise": "keep"}, "noise option"),
        ({"bandwidth": 0}, "bandwidth"),
        ({"bandwidth": 1, "indices": ["dbcv"]}, "needs 'viasckde'"),
    ],
)
def test_bad_input_is_named(three_blobs, options, message):
    with pytest.raises(skyclust.InputError, match=message):
        skyclust.score(three_blobs[0], **{"labels": three_blobs[1]} | options)


def test_too_many_rows_for_all_pairs_are_refused():
    X, labels = blobs(30_001, 1, 2)
    with pytest.raises(skyclust.InputError, match="limit is 30,000 rows"):
        skyclust.score(X, labels, ["calinski_harabasz", "gamma"])


def test_agreement_takes_cluster_numbers_beyond_the_number_of_rows():
    labels = np.array([[0, 0, 9_000_000, 9_000_000]])
    assert adjusted_rand(labels % 7, labels) == 1


def test_many_columns_keep_distances_exact_where_it_matters():
    X = np.random.default_rng(0).normal(size=(600, 80)) + 1e6
    X[1], X[3] = X[0], X[2] + 1e-7
    assert Space(X).condensed_distances() == pytest.approx(pdist(X), rel=1e-9, abs=0)
    assert (Space(X.round()).condensed_distances() == pdist(X.round())).all()


@pytest.mark.parametrize("most_held", [10**7, 50])
@pytest.mark.parametrize("digits", [0, 6])
def test_dsi_is_the_mean_kolmogorov_smirnov_statistic(digits, most_held, monkeypatch):
    monkeypatch.setattr("skyclust.indices.pairwise._MOST_HELD", most_held)
    X, labels = blobs(300, 3, 3, gap=2)
    X = X.round(digits) * 40
    gaps = [ks_2samp(pdist(X[labels == c]), cdist(X[labels == c], X[labels != c]).ravel()).statistic for c in range(3)]
    assert skyclust.score(X, labels, ["dsi"])["dsi"] == pytest.approx(np.mean(gaps), abs=1e-12)


def test_silhouettes_on_many_columns_equal_scikit_learns():
    X, labels = blobs(700, 80, 3, gap=3)
    stack = np.array([labels, np.where(np.arange(700) % 9, np.arange(700) % 4, -1)])
    expected = [silhouette_score(X[own >= 0], own[own >= 0]) for own in stack]
    assert skyclust.score(X, stack, ["silhouette"], noise="drop")["silhouette"] == pytest.approx(expected, abs=1e-12)
