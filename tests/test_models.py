"""Labelling new rows."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

import skyclust
from tests.tables import all_labels, blobs


@pytest.mark.parametrize("options", [{}, {"strategy": "paper"}, {"select": "mmr", "max_results": 8}], ids=str)
@pytest.mark.parametrize("n_rows", [300, 3000])
def test_predict_gives_the_labels_also_after_loading(n_rows, options, tmp_path):
    X = blobs(n_rows, 4, 4, gap=4)[0].round(1)
    X[::17, 1] = np.nan
    result = skyclust.explore(X, **options)
    result.save(tmp_path / "run.skyclust")
    loaded = skyclust.load(tmp_path / "run.skyclust")
    for one, again in zip(result, loaded, strict=True):
        assert (one.predict(X) == one.labels).all() and (again.predict(X) == one.labels).all()
        assert (again.labels == one.labels).all() and again.explanation == one.explanation
        assert again.description == one.description
    assert loaded.notes == result.notes
    # Histograms are of all rows, and a file holds only the searched ones.
    whole = loaded if len(result.candidates.rows) == n_rows else skyclust.load(tmp_path / "run.skyclust", table=X)
    is_same_page = whole.html() == result.html()
    assert is_same_page


def test_predict_does_not_depend_on_batching(penguin_result, penguins):
    singly = np.hstack([penguin_result.predict(penguins[row : row + 1]) for row in range(0, 344, 3)])
    assert (singly == all_labels(penguin_result)[:, ::3]).all()


def test_a_shape_extends_to_new_rows():
    (X, _), (new, truth) = (make_moons(400, noise=0.05, random_state=seed) for seed in range(2))
    assert adjusted_rand_score(truth, skyclust.explore(X)[0].predict(new)) > 0.98


def test_new_tables_may_have_other_columns_but_not_lack_one(penguin_result, penguins):
    changed = (
        penguins.iloc[:, ::-1]
        .drop(columns="species")
        .assign(remark="new")
        .rename(columns={"body_mass_g": "Body Mass G"})
    )
    assert (penguin_result.predict(changed) == all_labels(penguin_result)).all()
    with pytest.raises(skyclust.InputError, match="lacks 1 needed column: 'body_mass_g'"):
        penguin_result[0].predict(penguins.drop(columns="body_mass_g"))


def test_details_flag_rows_unlike_anything_seen(penguin_result, penguins):
    new = penguins.iloc[[0, 1, 2, 4]].reset_index(drop=True)
    new.loc[1, "island"], new.loc[2, "body_mass_g"], new.loc[3, "flipper_length_mm"] = "Atlantis", 40_000, 330
    details = penguin_result[0].predict_details(new)
    assert details.unusual.tolist() == [False, True, True, True] and details.confidence[0] > 0.9
    assert (details.labels == penguin_result[0].predict(new)).all()


def test_confidence_falls_between_clusters():
    X, truth = blobs(400, 2, 2, gap=5)
    centres = np.array([X[truth == label].mean(axis=0) for label in range(2)])
    confidence = skyclust.explore(X, n_clusters=2)[0].predict_details(np.linspace(*centres, 41)).confidence
    assert confidence[[0, -1]].min() > 0.99 and confidence[15:26].min() < 0.8
