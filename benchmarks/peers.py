"""What people would otherwise run."""

import numpy as np
from joblib import Parallel, delayed
from sklearn import cluster
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler

from skyclust.strategies import paper

SWEEP_SCRIPT = """
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
X = StandardScaler().fit_transform(pd.read_csv(sys.argv[1]).select_dtypes("number").dropna())
print(max((silhouette_score(X, KMeans(k, random_state=0).fit_predict(X)), k) for k in range(2, 31)))
"""


def kmeans_labelings(X, counts=range(2, 31)):
    return np.array([cluster.KMeans(k, random_state=0).fit_predict(X) for k in counts])


def sweep(X):
    X = StandardScaler().fit_transform(X)
    return max(silhouette_score(X, labels) for labels in kmeans_labelings(X))


def _fit(X, family, parameters):
    makers = {"kmeans": cluster.KMeans, "mean_shift": cluster.MeanShift, "optics": cluster.OPTICS}
    (makers[family](**parameters) if family in makers else cluster.HDBSCAN(copy=True, **parameters)).fit(X)


def paper_trials(X):
    """The settings that the paper's swarms visit on this table."""
    import skyclust

    trials, original = [], paper.run_swarms
    paper.run_swarms = lambda seed, evaluate: original(seed, lambda own: trials.extend(own) or evaluate(own))
    try:
        skyclust.explore(X, strategy="paper")
    finally:
        paper.run_swarms = original
    return trials


def paper_fits(X, trials):
    """Only the fits, spread over all cores, with no scoring."""
    Parallel(n_jobs=-1)(delayed(_fit)(X, *trial) for trial in trials)
