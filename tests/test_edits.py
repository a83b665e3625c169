"""Renaming, merging and splitting clusters, and making a clustering of any candidate."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

import skyclust
from skyclust.explanation.wording import relate
from tests.tables import blobs


@pytest.fixture(scope="module", params=[600, 5000], ids=["whole", "sampled"])
def five(request):
    X, truth = blobs(request.param, 4, 5)
    kept = np.random.default_rng(0).random(len(X)) < 1 - 0.15 * truth
    return X[kept], skyclust.explore(X[kept], n_clusters=5, max_results=2)[0]


def names_of_rows(clustering):
    return np.array([*clustering.names, None])[clustering.labels]


def test_a_split_undoes_a_merge_and_other_names_follow_their_rows(five):
    X, found = five
    named = found.rename({0: "Loyal"})
    merged = named.merge([3, 4])
    assert merged.n_clusters == 4 and sorted(merged.sizes) == sorted([*found.sizes[:3], found.sizes[3:].sum()])
    again = merged.split(merged.labels[found.labels == 3][0])
    assert adjusted_rand_score(again.labels, found.labels) == 1 and found.names[0] != "Loyal"
    for edited in (merged, again):
        assert (names_of_rows(edited) == names_of_rows(named))[found.labels < 3].all()
        assert (edited.predict(X, names=True) == names_of_rows(edited)).all()
    before, after = (one.predict_details(X).confidence for one in (found, merged))
    assert (after >= before - 1e-12).all() and after.mean() > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_any_chain_of_edits_keeps_the_conventions(five, seed, tmp_path):
    (X, edited), rng = five, np.random.default_rng(seed)
    for step in range(4):
        before, (first, second) = edited, rng.permutation(edited.n_clusters)[:2]
        edited = edited.rename({first: f"step {step}"})
        edited = edited.merge([first, second]) if rng.random() < 0.4 else edited.split(first, rng.integers(2, 4))
        untouched = ~np.isin(before.labels, [first, second])
        assert (names_of_rows(edited) == names_of_rows(before))[untouched].all()
        assert all(f"step {step}" in name for name in names_of_rows(edited)[before.labels == first])
        assert (np.diff(edited.sizes) <= 0).all() and len(set(edited.names)) == edited.n_clusters
        assert [cluster.size for cluster in edited.clusters] == edited.sizes.tolist()
    edited.result.save(tmp_path / "run.skyclust")
    loaded = skyclust.load(tmp_path / "run.skyclust")[0]
    assert loaded.names == edited.names and (loaded.predict(X) == edited.labels).all()
    assert loaded.merge([0, 1]).names


def test_editing_before_reading_gives_the_same_explanations(penguin_result):
    edited = []
    for is_read_first in (True, False):
        result = penguin_result.select("top", indices=["silhouette"], max_results=2)
        assert not is_read_first or result[1].title
        renamed = result[1].rename({0: "A"}).result[0].rename({0: "B"}).result
        edited.append([one.explanation for one in (*renamed, *renamed[1].split(0).result)])
    assert edited[0] == edited[1] and edited[1][1].relation.kind != "first"
    first, second = renamed[0].split(0, 4).rename({1: "C"}).result
    assert second.explanation.relation == relate(first.labels, second.labels) != renamed[1].explanation.relation


def test_an_edited_clustering_is_scored_as_it_is(three_blobs):
    X = three_blobs[0] / three_blobs[0].std(axis=0)
    edited = skyclust.explore(X).select("best", indices=["silhouette"])[0].split(0)
    assert edited.score(["silhouette"])["silhouette"] == pytest.approx(silhouette_score(X, edited.labels), abs=0.02)


def test_any_candidate_becomes_a_clustering(five):
    X, found = five
    candidates = found.result.candidates
    for candidate in (candidates[0], candidates[-1]):
        clustering = candidate.clustering()
        assert adjusted_rand_score(clustering.labels[candidates.rows], candidate.labels) == 1
        assert (clustering.predict(X) == clustering.labels).all() and len(clustering.names) == candidate.n_clusters


@pytest.mark.parametrize(
    ("edit", "arguments", "message"),
    [
        ("merge", [[1]], "at least two"),
        ("merge", [[0, 5]], "no cluster 5"),
        ("merge", [[-1, 0]], "no cluster -1"),
        ("merge", [range(5)], "every cluster"),
        ("split", [0, 1], "n_clusters"),
        ("split", [0, 9000], "distinct rows"),
        ("rename", [{0: "A", 1: "A"}], "Two clusters"),
        ("rename", [{0: " "}], "some text"),
        ("rename", [["A"]], "dict"),
    ],
)
def test_an_impossible_edit_names_its_cause(five, edit, arguments, message):
    with pytest.raises(skyclust.InputError, match=message):
        getattr(five[1], edit)(*arguments)
