"""`outcome=`: a column that takes no part in the distances, and decides which good clustering comes first."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import adjusted_rand_score

import skyclust
from skyclust.explanation.outcome import Estimate
from tests.tables import all_labels


def customers(n=600, seed=0):
    """Three plain groups in two columns, and two others in two more. Only the latter differ in churn."""
    rng = np.random.default_rng(seed)
    plain, risky = rng.integers(0, 3, n), rng.integers(0, 2, n)
    X = np.column_stack([plain * 12, (plain == 1) * 12, risky * 5, risky * 5]) + rng.normal(size=(n, 4))
    churn = np.where(rng.random(n) < 0.1 + 0.5 * risky, "Yes", "No")
    return pd.DataFrame(X, columns=list("abcd")).assign(churn=churn), risky


def test_the_fewest_groups_that_separate_the_outcome_come_first(tmp_path):
    table, risky = customers()
    result = skyclust.explore(table, outcome="churn")
    assert adjusted_rand_score(risky, result[0].labels) > 0.95 and result.outcome.is_related
    assert (all_labels(result.candidates) == all_labels(skyclust.explore(table, exclude="churn").candidates)).all()
    result.save(tmp_path / "run.skyclust")
    for clustering in (*result, skyclust.load(tmp_path / "run.skyclust")[0].split(0)):
        for cluster in clustering.clusters:
            churned = table["churn"][clustering.labels == cluster.number] == "Yes"
            assert cluster.outcome.value == pytest.approx(churned.mean())
            wilson = stats.binomtest(churned.sum(), len(churned)).proportion_ci(method="wilson")
            assert cluster.outcome.interval == pytest.approx(tuple(wilson), abs=1e-6)


def test_a_mean_is_over_all_rows_of_a_large_table():
    table = customers(130_000)[0].drop(columns="churn")
    table["spent"] = (table["c"] * 10).where(table.index % 7 > 0)
    clustering = skyclust.explore(table, outcome="spent", max_results=1)[0]
    for cluster in clustering.clusters:
        spent = table["spent"][clustering.labels == cluster.number].dropna()
        assert cluster.outcome.value == pytest.approx(spent.mean()) and cluster.outcome.n_rows == len(spent)
        assert cluster.outcome.interval == pytest.approx(tuple(stats.ttest_1samp(spent, 0).confidence_interval()))


def test_of_two_words_the_rarer_is_counted_and_an_edit_withdraws_the_finding():
    table = customers(200)[0].replace({"Yes": "Left", "No": "Stayed"})
    result = skyclust.explore(table, outcome="churn", max_results=1)
    assert result.outcome.title == "share with churn Left" and result[0].rename({0: "A"}).result.outcome.finding
    assert result[0].split(0).result.outcome.is_related is None


def test_the_ends_of_an_interval_can_be_told_apart():
    assert str(Estimate(103.02, (102.61, 103.43), 100, False)) == "103 (102.6 to 103.4)"


def test_a_shuffled_outcome_is_unrelated_and_changes_no_order():
    table = customers(200)[0]
    usual = all_labels(skyclust.explore(table, exclude="churn"))
    shuffles = [np.random.default_rng(seed).permutation(table["churn"]) for seed in range(6)]
    results = [skyclust.explore(table.assign(churn=churn), outcome="churn") for churn in shuffles]
    unrelated = [result for result in results if result.outcome.is_related is False]
    # One run in fifty is fooled by chance.
    assert len(unrelated) >= 5
    for result in unrelated:
        assert "unrelated" in result.notes[-1] and np.array_equal(all_labels(result), usual)


@pytest.mark.parametrize(("outcome", "message"), [("island", "two answers"), ("wings", "wings"), (["sex"], "one col")])
def test_an_unusable_outcome_is_refused(penguins, outcome, message):
    with pytest.raises(skyclust.InputError, match=message):
        skyclust.explore(penguins, outcome=outcome)
