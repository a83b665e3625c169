from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment
from sklearn import datasets
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

import skyclust
from tests.tables import best_ami, blobs
from training import records, shapes


def fresh(seed):
    """A stream that no training table came from."""
    return np.random.default_rng([seed, 2**41])


def measures(rng, n, d):
    return pd.DataFrame(rng.normal(size=(n, d)), columns=[f"m{column}" for column in range(d)])


def ratings(rng):
    return pd.DataFrame((3 + 0.6 * rng.normal(size=(134, 1)) + 0.8 * rng.normal(size=(134, 3))).round().clip(1, 5))


def mostly_blank(rng):
    table = measures(rng, 600, 3)
    return table.assign(m0=table["m0"].mask(rng.random(600) < 0.95))


ONE_POPULATION = {
    "three ratings": ratings,
    "a flag": lambda rng: measures(rng, 300, 3).assign(online=rng.integers(0, 2, 300)),
    "indicators": lambda rng: pd.get_dummies(
        measures(rng, 300, 2).assign(plan=rng.choice(list("abcd"), 300)), dtype=int
    ),
    "a mostly blank column": mostly_blank,
    "counts": lambda rng: rng.poisson(np.exp(rng.normal(size=(300, 1)) / 2), (300, 4)),
    "spending": lambda rng: (rng.lognormal(4, 1, (300, 3)) * (rng.random((300, 3)) < 0.6)).round(2),
    "rounded values": lambda rng: (2 * rng.normal(size=(400, 2))).round(),
}


@pytest.mark.parametrize("name", ONE_POPULATION)
def test_how_values_were_recorded_makes_no_clusters(name):
    assert not any(skyclust.explore(ONE_POPULATION[name](fresh(seed))).has_structure for seed in range(2))


def test_groups_among_ordinary_columns_come_first():
    """The second table is a near tie between candidates, which rounding settles."""
    tables = [records.recorded_table(fresh(seed), distance=8.0) for seed in range(6)]
    results = [(truth, skyclust.explore(table)) for table, truth in tables]
    assert all(result.has_structure for _, result in results)
    assert sum(best_ami(truth, result[:1]) > 0.9 for truth, result in results) >= 5


@pytest.mark.parametrize("make", [shapes.plain_pieces, shapes.strokes])
def test_plain_pieces_are_neither_cut_nor_joined_and_need_few_results(make):
    tables = [make(fresh(seed)) for seed in range(5)]
    results = [skyclust.explore(X) for X, _ in tables]
    assert [adjusted_rand_score(truth, own[0].labels) for (_, truth), own in zip(tables, results, strict=True)] == [
        1
    ] * 5
    assert np.mean(list(map(len, results))) <= 2


def test_a_small_distant_group_is_a_cluster():
    rng = fresh(0)
    result = skyclust.explore(np.vstack([rng.normal(size=(9000, 2)), rng.normal(size=(12, 2)) + 30]))
    assert result.has_structure and result[0].sizes.tolist() == [9000, 12]


def test_many_clusters_widen_the_sample_and_the_range_of_k():
    truth, rng = np.arange(3000) % 75, fresh(0)
    X = rng.uniform(0, 60, (75, 6))[truth] + rng.normal(size=(3000, 6))
    choice = skyclust.choose_k(X)
    assert choice.n_clusters == 75 and not choice.at_edge and adjusted_rand_score(truth, choice.labels) == 1
    assert not any("used a sample" in note for note in choice.notes)


def test_classes_in_categories_alone_are_found():
    rng, truth = fresh(0), np.arange(300) % 3
    answers = np.where(rng.random((300, 12)) < 0.7, rng.integers(0, 4, (3, 12))[truth], rng.integers(0, 4, (300, 12)))
    result = skyclust.explore(pd.DataFrame(np.array(["oak", "elm", "ash", "yew"])[answers]))
    assert result.has_structure and best_ami(truth, result[:1]) > 0.85
    assert "latent_classes" in {candidate.family for candidate in result.candidates}


def test_groups_that_size_hides_are_found():
    rng, truth = fresh(0), np.arange(300) % 2
    shape = np.outer(truth, [0.15, -0.15, 0.15, -0.15, 0]) + rng.normal(size=(300, 5)) * 0.03
    assert best_ami(truth, skyclust.explore(np.exp(shape + rng.normal(size=(300, 1)) * 0.6))[:1]) > 0.95


@pytest.mark.parametrize("load", [datasets.load_wine, datasets.load_iris])
def test_choose_k_and_explore_have_one_opinion_and_no_result_retells_another(load):
    result, choice = skyclust.explore(load().data), skyclust.choose_k(load().data)
    assert choice.n_clusters == result[0].n_clusters and (choice.labels == result[0].labels).all()
    for first, second in combinations(result, 2):
        table = contingency_matrix(first.labels, second.labels)
        assert first.n_clusters != second.n_clusters or table[linear_sum_assignment(-table)].sum() < 0.8 * table.sum()


def test_a_forced_answer_is_no_finding():
    forced = skyclust.choose_k(fresh(0).normal(size=(200, 3)), n_clusters=(2, 6))
    assert forced.n_clusters > 1 and forced.verdict.startswith("No evidence of clusters")
    capped = skyclust.choose_k(blobs(300, 2, 6)[0], n_clusters=(2, 4))
    assert capped.n_clusters <= 4 and "The table has" not in capped.verdict and "at 6 clusters" in capped.verdict


def test_one_population_gets_sizeable_segments_by_how_well_they_reproduce():
    rng = fresh(0)
    result = skyclust.explore(rng.lognormal(size=(500, 1)) * rng.lognormal(0, 0.5, (500, 5)))
    assert not result.has_structure
    for one in result:
        assert 3 <= one.n_clusters <= 7 and one.labels.min() == 0 and one.sizes.min() >= 15
        assert not one.explanation.apart
    figures = [one.explanation.stability for one in result]
    assert figures == sorted(figures, reverse=True) and result[0].explanation.standing == "touching, reproduces"


def test_lying_apart_and_reproducing_are_separate_facts():
    rng = fresh(0)
    X = np.vstack([rng.uniform(0, 1, (400, 2)) * [8, 1], rng.normal(size=(100, 2)) / 4 + [4, 6]])
    whole, halved = (skyclust.explore(X, n_clusters=k)[0] for k in (2, 3))
    assert whole.explanation.standing == "apart, reproduces"
    assert [cluster.apart for cluster in halved.clusters] == [number == halved.labels[-1] for number in range(3)]
    assert not halved.explanation.apart and halved.explanation.stability_word != "arbitrary"


def test_a_labeling_without_clusters_is_dropped_with_a_reason(three_blobs):
    result = skyclust.explore(three_blobs[0], labelings={"mine": np.full(len(three_blobs[0]), -1)})
    assert any("'mine' was dropped" in note for note in result.notes)
