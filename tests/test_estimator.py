import inspect
import io
import pickle
import zipfile

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import skyclust
from skyclust import SkyClust


@parametrize_with_checks([SkyClust()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_works_in_a_pipeline(three_blobs):
    X, truth = three_blobs
    pipeline = make_pipeline(StandardScaler(), SkyClust())
    labels = pipeline.fit_predict(X)
    assert adjusted_rand_score(truth, labels) == 1 and (pipeline.predict(X) == labels).all()


def test_takes_a_mixed_frame(penguins, penguin_result):
    fitted = SkyClust(exclude=["species"]).fit(penguins)
    assert (fitted.labels_ == penguin_result[0].labels).all() and len(fitted.result_) == len(penguin_result)


def test_takes_every_option_of_explore():
    options = inspect.signature(skyclust.explore).parameters
    assert SkyClust().get_params() == {name: one.default for name, one in options.items() if name != "table"}


def test_takes_what_scikit_learn_takes(three_blobs):
    X, truth = three_blobs
    fitted = SkyClust(random_state=np.random.RandomState(0), n_jobs=-2).fit(X)
    assert adjusted_rand_score(truth, fitted.labels_) == 1 and (fitted.predict(pd.DataFrame(X)) == fitted.labels_).all()


def test_a_pickle_holds_no_id(penguins):
    table = penguins.assign(ring=[f"RING{row}Z" for row in range(344)])
    fitted = SkyClust().fit(table)
    pickled = pickle.dumps(fitted)
    again = pickle.loads(pickled)
    assert (again.predict(table) == fitted.labels_).all()
    assert "RING5Z" not in again.result_.html() and again.result_[0].title == fitted.result_[0].title
    assert again.result_.html(include_rows=False) == fitted.result_.html(include_rows=False)
    with zipfile.ZipFile(io.BytesIO(pickled[pickled.index(b"PK\3\4") :])) as saved:
        assert not any(b"RING5Z" in content for content in [pickled, *map(saved.read, saved.namelist())])
