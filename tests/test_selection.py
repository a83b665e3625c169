import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import skyclust
from skyclust.indices.agreement import adjusted_rand
from skyclust.indices.registry import INDICES, SKYLINE_INDICES
from skyclust.selection import best, maximal_marginal_relevance, prune, skyline
from tests.tables import all_labels, best_ami, blobs


def dominates(first, second):
    return all(first >= second) and any(first > second)


@pytest.fixture(scope="module")
def table():
    return blobs(200, 2, 4, gap=5)


@pytest.fixture(scope="module")
def paper(table):
    return skyclust.explore(table[0], strategy="paper")


@pytest.mark.parametrize("seed", range(20))
def test_the_skyline_is_exactly_the_undominated(seed):
    rng = np.random.default_rng(seed)
    quality = rng.integers(0, 5, (30, rng.integers(1, 5))).astype(float)
    quality[rng.random(quality.shape) < 0.1] = np.nan
    ranked = np.nan_to_num(quality, nan=-1.0)
    assert skyline(quality).tolist() == [c for c in range(30) if not any(dominates(o, ranked[c]) for o in ranked)]


@pytest.mark.parametrize("seed", range(20))
def test_pruned_members_are_pairwise_below_epsilon_and_none_could_join(seed):
    rng = np.random.default_rng(seed)
    similarity, epsilon = np.triu(rng.uniform(-0.1, 1, (12, 12)), 1), rng.uniform(0.1, 0.9)
    similarity += similarity.T + np.eye(12)
    kept = prune(similarity, epsilon)
    assert (similarity[np.ix_(kept, kept)] - np.eye(len(kept)) < epsilon).all()
    assert (similarity[:, kept].max(axis=1) >= epsilon).all()
    assert len(prune(similarity, 0)) == 1 and len(prune(similarity, 1)) == 12


def test_nan_never_wins():
    assert best(np.array([[np.nan], [-5.0], [np.nan]]), np.mean).tolist() == [1]
    assert maximal_marginal_relevance(np.array([np.nan, 0.1]), lambda _: np.zeros(2), 2).tolist() == [1]


def test_marginal_relevance_passes_over_a_near_copy():
    similarity = np.array([[1, 0.95, 0.1], [0.95, 1, 0.1], [0.1, 0.1, 1]])
    assert maximal_marginal_relevance(np.array([0.9, 0.88, 0.6]), similarity.__getitem__, 2).tolist() == [0, 2]


def test_the_papers_pool_is_distinct_and_from_its_four_families(paper, table):
    candidates = paper.candidates
    assert 60 < candidates.n_evaluated <= 120
    assert (
        {"kmeans", "hdbscan", "optics"}
        <= {one.family for one in candidates}
        <= {"kmeans", "hdbscan", "optics", "mean_shift"}
    )
    assert len({one.labels.tobytes() for one in candidates}) == len(candidates)
    assert best_ami(table[1], paper.select("skyline")) > 0.85


def test_the_skyline_of_a_result_follows_from_public_scores(paper, table):
    scores = skyclust.score(table[0], all_labels(paper.candidates), ["silhouette", "cdr"])
    quality = np.column_stack([scores["silhouette"], -scores["cdr"]])
    expected = {paper.candidates[c].description for c in skyline(quality.round(12))}
    assert {one.description for one in paper.select("skyline", indices=["silhouette", "cdr"])} == expected


def test_the_default_of_the_paper_is_the_pruned_skyline(paper):
    labels = all_labels(paper)
    assert (adjusted_rand(labels, labels) - np.eye(len(labels)) < 0.5).all()
    assert {one.description for one in paper} < {one.description for one in paper.select("skyline")}
    assert set(paper[0].scores) == set(SKYLINE_INDICES)


@pytest.mark.parametrize("index", ["silhouette", "davies_bouldin"])
def test_best_takes_the_best_in_the_direction_of_the_index(paper, table, index):
    values = skyclust.score(table[0], all_labels(paper.candidates), [index])[index] * INDICES[index].direction
    (chosen,) = paper.select("best", indices=[index])
    assert chosen.scores[index] * INDICES[index].direction == pytest.approx(np.nanmax(values))


def test_users_can_pass_their_own_functions(paper):
    def near_five(X, labels):
        return -abs(len(set(labels)) - 5)

    assert paper.select("best", indices=[near_five])[0].n_clusters == 5
    assert paper.select("best", indices=["dbcv", near_five], reduce=lambda vector: vector[1])[0].n_clusters == 5
    assert len(paper.select("pruned", similarity=lambda a, b: 1.0)) == 1
    chosen = paper.select(lambda quality, similarity: [3, 1], similarity=adjusted_rand_score, indices=["dbcv"])
    assert [one.description for one in chosen] == [paper.candidates[c].description for c in (3, 1)]
    with pytest.raises(skyclust.InputError, match="must return positions"):
        paper.select(lambda quality, similarity: [10_000])


@pytest.mark.parametrize("select", ["coverage", "best", "top", "mmr", "pruned"])
def test_any_selection_works_on_any_pool(paper, penguin_result, select):
    for result in (paper, penguin_result):
        chosen = result.select(select, max_results=2)
        assert 1 <= len(chosen) <= 2 and len(chosen.candidates) == len(result.candidates)


def test_a_clustering_is_scored_by_name_or_function(paper, table):
    scores = paper[0].score(["silhouette", lambda X, labels: len(X)])
    assert scores["silhouette"] == pytest.approx(skyclust.score(table[0], paper[0].labels, "silhouette")["silhouette"])
    assert scores["lambda"] > 0 and paper.candidates[0].score("dunn")["dunn"] > 0


def test_reading_a_result_starts_no_search(table):
    X = table[0].copy()
    result = skyclust.explore(X, strategy="paper")
    X[:] = np.random.default_rng(0).normal(size=X.shape)
    assert result.has_structure
    before = result.html()
    result.select("coverage")
    assert result.html() == before
