"""Each kernel against the library that it replaces, or a plain version, on ten data sets."""

import tracemalloc

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, pdist
from sklearn import cluster, datasets, manifold, mixture
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from skyclust.algorithms.communities import spectral
from skyclust.algorithms.density import dbscan, hdbscan, optics_ordering, xi_clusters
from skyclust.algorithms.hierarchies import cut, genie
from skyclust.algorithms.kmeans import kmeans, kmedoids, seed_rows
from skyclust.algorithms.linkage import linkage, linkage_of
from skyclust.algorithms.mixture import gaussian_mixtures
from skyclust.algorithms.modes import mean_shift
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space
from skyclust.search.families import FAMILIES, Plan
from skyclust.search.rivals.autoclues import tsne
from tests.tables import blobs

SETS = {
    **{
        f"blobs {d}d": (blobs(300, d, k, seed=d, gap=gap)[0], k)
        for d, k, gap in [(1, 3, 8), (2, 5, 6), (3, 4, 5), (8, 3, 7), (30, 4, 10)]
    },
    "moons": (datasets.make_moons(300, noise=0.05, random_state=0)[0], 2),
    "rings": (datasets.make_circles(300, noise=0.03, factor=0.4, random_state=0)[0], 2),
    "uneven": (datasets.make_blobs([200, 70, 30], cluster_std=[1.2, 0.6, 0.3], random_state=3)[0], 3),
    "stretched": (blobs(300, 2, 3, gap=9)[0] @ [[1, 0.6], [0.3, 0.8]], 3),
    "offset": (blobs(250, 4, 6, gap=8)[0] + 100, 6),
}


@pytest.fixture(params=SETS)
def case(request):
    X, k = SETS[request.param]
    return X, Space(X), k


def assert_same(ours, theirs):
    assert adjusted_rand_score(ours, theirs) >= 0.99


def test_kmeans(case):
    X, space, k = case
    starts = X[seed_rows(space, k + 2, np.random.default_rng(0))]
    assert_same(kmeans(space, starts)[0], cluster.KMeans(k + 2, init=starts, tol=0).fit_predict(X))


@pytest.mark.parametrize("leaves", [False, True])
def test_hdbscan_without_tied_edges(case, leaves):
    X, space, _ = case
    theirs = cluster.HDBSCAN(12, min_samples=1, cluster_selection_method="leaf" if leaves else "eom", copy=True)
    assert_same(hdbscan(space, 12, 0, leaves), theirs.fit_predict(X))


def test_hdbscan_with_core_distances(case):
    X, space, _ = case
    ours, theirs = hdbscan(space, 20, 7), cluster.HDBSCAN(20, min_samples=8, copy=True).fit_predict(X)
    # A row whose core distance is the height of a split may go to either side or to neither.
    at_a_split = (ours < 0) != (theirs < 0)
    shared = contingency_matrix(ours[~at_a_split], theirs[~at_a_split])
    assert shared.shape[0] == shared.shape[1] and len(X) - shared.max(axis=1).sum() <= len(set(theirs))


def test_spanning_tree(case):
    X, space, _ = case
    cores = np.sort(cdist(X, X), axis=1)[:, 5]
    expected = minimum_spanning_tree(np.maximum(cdist(X, X), np.maximum.outer(cores, cores))).data
    assert space.single_linkage(5).heights == pytest.approx(np.sort(expected))


def test_dbscan(case):
    X, space, _ = case
    eps = 1.001 * np.quantile(space.core_distances(4), 0.8)
    ours, theirs = dbscan(space, eps, 4), cluster.DBSCAN(eps, min_samples=5).fit(X)
    assert ((ours < 0) == (theirs.labels_ < 0)).all()
    # A border row within reach of two clusters is a tie.
    assert_same(ours[theirs.core_sample_indices_], theirs.labels_[theirs.core_sample_indices_])


@pytest.mark.parametrize(("min_samples", "xi"), [(5, 0.05), (15, 0.2)])
def test_optics(case, min_samples, xi):
    X, space, _ = case
    # Given the same distances, both sides see the same ties.
    theirs = cluster.OPTICS(min_samples=min_samples, xi=xi, metric="precomputed").fit_predict(cdist(X, X))
    assert_same(xi_clusters(optics_ordering(space, min_samples), xi), theirs)


def test_mean_shift(case):
    X, space, _ = case
    X, bandwidth = X[:120], cluster.estimate_bandwidth(X, quantile=0.15)
    assert_same(mean_shift(space.head(120), bandwidth), cluster.MeanShift(bandwidth=bandwidth).fit_predict(X))


LINKAGES = ["ward", "single", "complete", "average", "weighted", "median", "centroid"]


def test_single_linkage_from_the_spanning_tree(case):
    X, space, k = case
    assert_same(cut(space.single_linkage(0), [k + 3])[0], hierarchy.fcluster(hierarchy.single(X), k + 3, "maxclust"))


@pytest.mark.parametrize("method", LINKAGES)
def test_linkage(case, method):
    X, space, _ = case
    for n in (2, 3, len(X)):
        tree, expected = linkage(space.head(n), method), hierarchy.linkage(X[:n], method)
        assert np.array_equal(tree.children, expected[:, :2])
        assert tree.heights == pytest.approx(expected[:, 2], abs=1e-6)
        assert np.array_equal(tree.sizes[n:], expected[:, 3])


@pytest.mark.parametrize("method", LINKAGES)
def test_linkage_joins_copies_first_and_works_in_place(method):
    kinds = np.random.default_rng(0).integers(0, 9, 600)
    linkage_of(np.ones(3), method)
    distances = pdist(np.column_stack(np.divmod(kinds, 3)))
    tracemalloc.start()
    tree = linkage_of(distances, method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(cut(tree, [9])[0], kinds)
    assert peak < distances.nbytes / 10


@pytest.mark.parametrize("covariance", ["full", "tied", "diagonal", "spherical"])
def test_mixture(case, covariance):
    X, space, k = case
    X, kind = space.components(8), covariance.replace("diagonal", "diag")
    start = cluster.KMeans(k, n_init=5, random_state=0).fit_predict(X)
    sizes, full = np.bincount(start), np.array([np.atleast_2d(np.cov(X[start == c].T)) for c in range(k)])
    variances = np.diagonal(full, axis1=1, axis2=2)
    precisions = {"full": np.linalg.inv(full), "tied": np.linalg.inv(np.average(full, 0, sizes))}
    precisions |= {"diag": 1 / variances, "spherical": 1 / variances.mean(axis=1)}
    means = [X[start == c].mean(axis=0) for c in range(k)]
    theirs = mixture.GaussianMixture(
        k,
        covariance_type=kind,
        weights_init=sizes / len(X),
        means_init=means,
        precisions_init=precisions[kind],
        max_iter=500,
    ).fit(X)
    ours = gaussian_mixtures(X, start[None], covariance, floor=1e-8, rounds=theirs.n_iter_ + 1)[0]
    # Ours lends each component one row's worth of the pooled covariance, which moves only undecided rows.
    is_decided = theirs.predict_proba(X).max(axis=1) > 0.7
    assert_same(ours[is_decided], theirs.predict(X)[is_decided])


def test_spectral(case):
    _, space, k = case
    starts, targets, weights = space.graph(10)
    affinity = csr_array((weights, targets, starts)).toarray()
    roots = np.sqrt(affinity.sum(axis=1))
    values, vectors = np.linalg.eigh(np.eye(len(roots)) - affinity / np.outer(roots, roots))
    spectrum = space.spectrum(10, 20)
    assert spectrum.values[:10] == pytest.approx(values[:10], abs=1e-4)
    on_sphere = vectors[:, :k] / np.linalg.norm(vectors[:, :k], axis=1, keepdims=True)
    assert_same(spectral(spectrum.vectors, k), cluster.KMeans(k, n_init=10, random_state=0).fit_predict(on_sphere))


def test_genie(case):
    X, space, k = case
    tree = minimum_spanning_tree(cdist(X[:80], X[:80])).tocoo()
    edges, labels = [(tree.row[e], tree.col[e]) for e in np.argsort(tree.data)], np.arange(80)
    while len(sizes := np.unique(labels, return_counts=True)[1]) > k:
        is_forced = np.abs(sizes[:, None] - sizes).sum() / (2 * (len(sizes) - 1) * 80) > 0.3
        own = np.bincount(labels)[labels]
        a, b = next(edge for edge in edges if not is_forced or own[list(edge)].min() == sizes.min())
        edges.remove((a, b))
        labels[labels == labels[a]] = labels[b]
    assert_same(cut(genie(space.head(80), 0.3), [k])[0], labels)


def test_each_medoid_is_the_most_central_row_of_its_cluster(case):
    X, space, k = case
    distances = cdist(X, X)
    medoids = kmedoids(distances, seed_rows(space, k, np.random.default_rng(0)))
    labels = distances[medoids].argmin(axis=0)
    for label, medoid in enumerate(medoids):
        costs = distances[:, labels == label].sum(axis=1)
        assert costs[medoid] == pytest.approx(costs[labels == label].min())


def test_nearest_neighbours(case):
    X = case[0]
    assert nearest(X, X[:50] + 0.1, 7).distances == pytest.approx(np.sort(cdist(X[:50] + 0.1, X), axis=1)[:, :7])


def test_tsne_keeps_neighbours_as_well_as_scikit_learn(case):
    X = np.pad(case[0][:150], ((0, 0), (0, 1)))
    ours, theirs = tsne(Space(X), np.random.default_rng(0)), manifold.TSNE(random_state=0).fit_transform(X)
    assert manifold.trustworthiness(X, ours) >= manifold.trustworthiness(X, theirs) - 0.015


@pytest.mark.parametrize("family", sorted(set(FAMILIES) - {"density_levels"}))
def test_every_family_recovers_clear_blobs(family, three_blobs):
    X, truth = blobs(300, 6, 30, gap=30) if family == "many" else three_blobs
    runs = FAMILIES[family](Space(X), Plan((2, 3, 4), 10, 0))
    assert max(adjusted_rand_score(truth, labels) for _, labels in runs) >= 0.95
