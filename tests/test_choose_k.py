import numpy as np
import pytest
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.spatial.distance import pdist
from sklearn import metrics

import skyclust
from skyclust.counting.votes import METHODS, Metric
from skyclust.indices.registry import INDICES, NBCLUST_INDICES
from tests import plain_indices
from tests.tables import blobs

ALL_30 = [*NBCLUST_INDICES, "gap", "gamma", "gplus", "tau"]


@pytest.mark.parametrize("digits", [8, 0], ids=["no ties", "tied distances"])
def test_published_forms_agree_with_plain_versions(digits):
    X = blobs(48, 3, 4, gap=2.5)[0].round(digits)
    ladder = dict(enumerate(cut_tree(linkage(X, "ward"), range(1, 8)).T[1:], 2)) | {1: np.zeros(len(X), int)}
    choice = skyclust.choose_k(X, partitions=ladder, n_clusters=range(2, 7), scale=False, indices=ALL_30)
    for place, k in enumerate(choice.counts):
        expected = plain_indices.all_values(X, ladder[k - 1], ladder[k], ladder[k + 1], ladder[6])
        for name in ("silhouette", "calinski_harabasz", "davies_bouldin"):
            expected[name] = getattr(metrics, f"{name}_score")(X, ladder[k])
        assert set(ALL_30) - set(expected) == {"gap"}
        assert {name: choice.values[name][place] for name in expected} == pytest.approx(expected, rel=1e-8)


def test_gap_agrees_with_a_plain_version_and_can_say_one():
    X, rng = blobs(150, 2, 3)[0], np.random.default_rng(1)

    def logs(points):
        ladder = cut_tree(linkage(points, "ward"), range(2, 6)).T
        return np.log([plain_indices.within(points, labels).trace() for labels in ladder])

    expected = np.mean([logs(rng.uniform(X.min(axis=0), X.max(axis=0), X.shape)) for _ in range(30)], axis=0) - logs(X)
    choice = skyclust.choose_k(X, indices=["gap"], n_clusters=(2, 5), scale=False)
    assert choice.values["gap"] == pytest.approx(expected, abs=0.08)
    assert choice.votes == {"gap": 3}
    assert skyclust.choose_k(rng.random((200, 2)), method="kmeans", indices=["gap"], n_clusters=(2, 5)).votes == {
        "gap": 1
    }


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_clear_blobs(method):
    X, truth = blobs(160, 4, 4)
    choice = skyclust.choose_k(X, method=method, n_clusters=range(2, 12))
    assert choice.n_clusters == choice.majority == 4
    assert metrics.adjusted_rand_score(truth, choice.labels) == 1
    assert set(choice.votes) == set(NBCLUST_INDICES) and 0 not in choice.votes.values()


def test_minkowski_takes_its_exponent(three_blobs):
    X = three_blobs[0]
    assert Metric("minkowski", 3).space(X).condensed_distances() == pytest.approx(pdist(X, "minkowski", p=3))
    first, second = (
        skyclust.choose_k(X, **options).values["silhouette"]
        for options in ({"metric": "manhattan"}, {"metric": "minkowski", "exponent": 1})
    )
    assert first == pytest.approx(second)


def test_bend_rules_can_answer_two_unless_as_nbclust():
    X = blobs(100, 3, 2)[0]
    published, theirs = (skyclust.choose_k(X, method="ward.D2", definitions=d).votes for d in ("published", "nbclust"))
    assert [published[name] for name in ("tracew", "hubert", "dindex")] == [2, 2, 2]
    assert theirs["tracew"] > 2 and theirs["hubert"] == theirs["dindex"] == 0


def test_the_authors_rules_are_an_option(three_blobs):
    choice = skyclust.choose_k(three_blobs[0], indices=["hartigan", "marriot"], authors_rules=True)
    assert choice.votes["hartigan"] == choice.counts[np.argmax(choice.values["hartigan"] <= 10)]
    assert choice.votes["marriot"] == choice.counts[choice.values["marriot"].argmin()]


@pytest.mark.parametrize(("k", "d"), [(2, 2), (3, 1), (5, 6), (12, 2)])
def test_the_estimate_is_right_on_blobs_whatever_the_range(k, d):
    X, truth = blobs(50 * k, d, k)
    choice = skyclust.choose_k(X)
    assert choice.n_clusters == k == max(choice.support, key=choice.support.get) and not choice.at_edge
    assert list(choice.support) == list(range(1, 41)) and sum(choice.support.values()) == pytest.approx(1)
    assert metrics.adjusted_rand_score(truth, choice.labels) == 1
    assert choice.votes == choice.by_method[choice.method].votes
    assert skyclust.choose_k(X, n_clusters=range(1, 46)).n_clusters == k


def test_an_answer_at_the_edge_is_flagged():
    choice = skyclust.choose_k(blobs(300, 2, 6)[0], n_clusters=range(2, 7))
    assert choice.n_clusters == 6 and choice.at_edge and "edge of the range" in choice.verdict


@pytest.mark.parametrize("gap", [0.01, 2, 3, 4, 8])
def test_the_estimate_is_one_exactly_without_structure(gap):
    X = blobs(200, 3, 2, gap=gap)[0]
    choice, has_structure = skyclust.choose_k(X), skyclust.explore(X).has_structure
    assert (choice.n_clusters == 1) == (not has_structure) == (not choice.labels.any())


X3 = blobs(90, 3, 3)[0]
AWKWARD = {
    "constant column": np.column_stack([X3, np.ones(90)]),
    "collinear columns": np.column_stack([X3, X3[:, 0] - 2 * X3[:, 1]]),
    "more columns than rows": blobs(45, 120, 3, gap=40)[0],
    "one column": blobs(90, 1, 3)[0],
    "duplicates": np.repeat(X3, 3, axis=0),
    "offset": X3 + 1e8,
    "few distinct rows": np.repeat(X3[:3], 10, axis=0) + np.tile([[0.0], [0.1]], (15, 1)),
}


@pytest.mark.parametrize(
    "options", [{}, {"method": "ward.D2"}, {"method": "kmeans"}, {"definitions": "nbclust"}], ids=str
)
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_work_and_abstentions_have_reasons(name, options):
    choice = skyclust.choose_k(
        AWKWARD[name], **options | ({"indices": ALL_30, "n_clusters": (2, 8)} if options else {})
    )
    assert choice.n_clusters == 3
    assert {index for index, vote in choice.votes.items() if vote is None} == set(choice.reasons)


def test_matrix_indices_survive_collinear_columns_and_abstain_when_flat():
    plain, collinear = (
        skyclust.choose_k(X, partitions=[np.arange(90) % 3], scale=False) for X in (X3, AWKWARD["collinear columns"])
    )
    for name in ("scott", "friedman", "rubin"):
        assert collinear.values[name] == pytest.approx(plain.values[name])
    assert (
        "more columns than rows"
        in skyclust.choose_k(AWKWARD["more columns than rows"], method="average").reasons["scott"]
    )


def test_row_order_changes_no_vote():
    X, order = blobs(120, 3, 4, gap=3)[0].round(1), np.random.default_rng(0).permutation(120)
    first, second = (skyclust.choose_k(rows, method="kmeans") for rows in (X, X[order]))
    assert first.votes == second.votes and (first.labels[order] == second.labels).all()


def test_any_registered_index_can_vote(three_blobs):
    choice = skyclust.choose_k(three_blobs[0], indices=INDICES, n_clusters=(2, 6))
    assert choice.votes["dbcv"] == choice.votes["coggins_jain"] == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "ward"}, "Did you mean 'ward.D"),
        ({"metric": "cosine"}, "Unknown metric"),
        ({"exponent": 3}, "needs metric='minkowski'"),
        ({"authors_rules": True, "indices": ["ball"]}, "neither is among"),
        ({"n_clusters": range(300, 310), "method": "single"}, "distinct rows"),
        ({"partitions": [[0, 1]]}, "2 labels for 240 rows"),
        ({"partitions": [np.arange(240) % 2] * 2}, "Two partitions have 2 clusters"),
    ],
)
def test_bad_options_are_named(three_blobs, options, message):
    with pytest.raises(skyclust.InputError, match=message):
        skyclust.choose_k(three_blobs[0], **options)
