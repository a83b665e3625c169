from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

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
