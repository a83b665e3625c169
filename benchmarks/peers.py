"""What people would otherwise run."""

import fastcluster
import numpy as np
from joblib import Parallel, delayed
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score, silhouette_score
from sklearn.preprocessing import StandardScaler

from skyclust.search import paper
from skyclust.search.default import sample_size

SWEEP_SCRIPT = """
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import StandardScaler
X = StandardScaler().fit_transform(pd.read_csv(sys.argv[1]).select_dtypes("number").dropna())
sample = X[np.random.default_rng(0).permutation(len(X))[: 8000 if X.shape[1] <= 3 else 2000]]
fits = [KMeans(k, random_state=0).fit(sample) for k in range(2, 31)]
print(max(fits, key=lambda fit: silhouette_score(sample, fit.labels_)).predict(X))
"""

POLARS_SCRIPT = """
import polars as pl
from sklearn.cluster import KMeans
table = pl.read_csv(sys.argv[1])
X = table.to_numpy(order="c")
X = (X - X.mean(axis=0)) / X.std(axis=0)
fits = [KMeans(k, random_state=0).fit(X) for k in range(2, 11)]
table.with_columns(cluster=fits[3].labels_).write_csv(sys.argv[2])
"""

SCORE_SCRIPT = """
import pandas as pd
from sklearn import metrics
table = pd.read_csv(sys.argv[1], engine="pyarrow")
print(getattr(metrics, f"{sys.argv[2]}_score")(table.drop(columns="label"), table["label"]))
"""


def kmeans_labelings(X, counts=range(2, 31)):
    return np.array([cluster.KMeans(k, random_state=0).fit_predict(X) for k in counts])


def sweep(X):
    """On as many random rows as we search. The best fit then labels all rows."""
    X = StandardScaler().fit_transform(X)
    sample = X[np.random.default_rng(0).permutation(len(X))[: sample_size(X.shape[1])]]
    fits = [cluster.KMeans(k, random_state=0).fit(sample) for k in range(2, 31)]
    return max(fits, key=lambda fit: silhouette_score(sample, fit.labels_)).predict(X)


def vote(X, method="ward", metric="euclidean"):
    """Python has no NbClust, so this is the partitions and only scikit-learn's three indices."""
    if method == "kmeans":
        labelings, distances = kmeans_labelings(X), None
    else:
        condensed = pdist(X, metric, **({"p": 3} if metric == "minkowski" else {}))
        tree = fastcluster.linkage(condensed, method)
        tree[:, 2] = np.arange(len(tree))
        labelings = [fcluster(tree, k, "maxclust") for k in range(2, 31)]
        distances = None if metric == "euclidean" else squareform(condensed)
    for labels in labelings:
        silhouette_score(X, labels) if distances is None else silhouette_score(distances, labels, metric="precomputed")
        calinski_harabasz_score(X, labels)
        davies_bouldin_score(X, labels)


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
