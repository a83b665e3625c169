import numpy as np
import pytest
from sklearn.metrics import adjusted_mutual_info_score

import skyclust
from tests.tables import PENGUINS, all_labels, best_ami, blobs


@pytest.mark.parametrize(("asked", "allowed"), [(3, {3}), (23, {23}), (range(6, 9), {6, 7, 8}), ((4, 6), {4, 5, 6})])
def test_n_clusters_constrains_the_shortlist(asked, allowed):
    result = skyclust.explore(PENGUINS, exclude="species", n_clusters=asked)
    assert len(result) >= 1 + (len(allowed) > 1) and {clustering.n_clusters for clustering in result} <= allowed


@pytest.mark.parametrize("strategy", ["auto", "paper"])
def test_sizes_and_noise_are_constrained(strategy):
    result = skyclust.explore(PENGUINS, strategy=strategy, select="coverage", min_cluster_size=60, allow_noise=False)
    assert len(result) >= 2 and all_labels(result).min() == 0
    assert min(clustering.sizes.min() for clustering in result) >= 60


def test_min_cluster_size_counts_rows_of_the_whole_table():
    result = skyclust.explore(blobs(9000, 4, 6, gap=5)[0], min_cluster_size=1600)
    assert min(clustering.sizes.min() for clustering in result) >= 1600


def test_only_the_named_columns_are_used():
    result = skyclust.explore(PENGUINS, columns=["bill_length_mm", "bill_depth_mm"])
    assert {name for candidate in result.candidates for name in candidate.columns} == {
        "bill_length_mm",
        "bill_depth_mm",
    }


def test_cosine_groups_by_direction_whatever_the_length():
    X, truth = blobs(300, 40, 4, gap=14)
    lengths = np.exp(np.random.default_rng(0).normal(0, 2, (300, 1)))
    result = skyclust.explore(X * lengths, metric="cosine")
    assert best_ami(truth, result[:1]) == 1
    assert (result[0].predict(X * 1000) == result[0].labels).all()


def test_a_larger_time_budget_buys_a_deeper_search(three_blobs):
    budgets = (0.001, None, 3)
    hurried, usual, deep = (skyclust.explore(three_blobs[0], time_budget=budget) for budget in budgets)
    assert hurried.candidates.n_evaluated < usual.candidates.n_evaluated < deep.candidates.n_evaluated
    assert best_ami(three_blobs[1], hurried) == best_ami(three_blobs[1], deep) == 1


def likeness(clustering, others):
    return [adjusted_mutual_info_score(clustering.labels, other.labels) for other in others]


def test_refining_keeps_the_liked_first_and_searches_near_it(penguin_result):
    liked, before = penguin_result[-1], all_labels(penguin_result)
    refined = penguin_result.refine(like=[len(penguin_result) - 1])
    assert (refined[0].labels == liked.labels).all() and len(refined.candidates) > len(penguin_result.candidates)
    assert max(likeness(liked, refined[1:])) > 0.6 and max(likeness(refined[1], penguin_result)) < 1
    assert (all_labels(penguin_result) == before).all()


def test_refining_keeps_away_from_the_disliked(penguin_result):
    assert max(likeness(penguin_result[0], penguin_result.refine(unlike=0))) < 0.75


def test_a_loaded_result_refines_only_with_its_own_table(penguin_result, penguins, tmp_path):
    penguin_result.save(tmp_path / "run.skyclust")
    loaded = skyclust.load(tmp_path / "run.skyclust")
    assert (all_labels(loaded.refine(like=1, table=penguins)) == all_labels(penguin_result.refine(like=1))).all()
    with pytest.raises(skyclust.InputError, match="table="):
        loaded.refine(like=1)
    for other in (penguins[:300], penguins[::-1], penguins.assign(body_mass_g=penguins["body_mass_g"] + 50)):
        with pytest.raises(skyclust.InputError, match="not the table"):
            loaded.refine(like=1, table=other)


@pytest.mark.parametrize(
    ("options", "message"), [({}, "at least one"), ({"like": 9}, "past the end"), ({"like": 0, "unlike": 0}, "both")]
)
def test_bad_likes_are_named(penguin_result, options, message):
    with pytest.raises(skyclust.InputError, match=message):
        penguin_result.refine(**options)
