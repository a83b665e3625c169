"""Slow, plain versions of the published formulas, written apart from the library's."""

from itertools import combinations, permutations

import numpy as np
from scipy.spatial.distance import pdist
from scipy.stats import pearsonr


def groups(X, labels):
    return [X[labels == label] for label in np.unique(labels)]


def scatter(rows):
    return (rows - rows.mean(axis=0)).T @ (rows - rows.mean(axis=0))


def within(X, labels):
    return sum(map(scatter, groups(X, labels)))


def pair_distances(X, labels):
    is_within = pdist(labels[:, None]) == 0
    return pdist(X)[is_within], pdist(X)[~is_within]


def ccc(X, labels):
    (n, p), k = X.shape, labels.max() + 1
    s = np.sqrt(np.linalg.eigvalsh(scatter(X) / (n - 1))[::-1])
    q = min((s / (s.prod() / k) ** (1 / p) >= 1).sum(), k - 1)
    u = s / (s[:q].prod() / k) ** (1 / q)
    spread = ((1 / (n + u[:q])).sum() + (u[q:] ** 2 / (n + u[q:])).sum()) / (u**2).sum()
    expected, found = 1 - spread * (n - k) ** 2 / n * (1 + 4 / n), 1 - within(X, labels).trace() / scatter(X).trace()
    return np.log((1 - expected) / (1 - found)) * np.sqrt(n * q / 2) / (0.001 + expected) ** 1.2


def scat_and_dis(X, labels):
    parts = groups(X, labels)
    centres = np.array([part.mean(axis=0) for part in parts])
    scat = np.mean([np.linalg.norm(part.var(axis=0)) for part in parts]) / np.linalg.norm(X.var(axis=0))
    sums = [np.linalg.norm(centres - centre, axis=1).sum() for centre in centres]
    return scat, pdist(centres).max() / pdist(centres).min() * np.sum(1 / np.array(sums))


def sdbw(X, labels):
    parts, density = groups(X, labels), 0.0
    radius = np.sqrt(sum(np.linalg.norm(part.var(axis=0)) for part in parts)) / len(parts)
    for first, second in permutations(parts, 2):
        ends = first.mean(axis=0), second.mean(axis=0)
        at = [(np.linalg.norm(np.vstack([first, second]) - x, axis=1) <= radius).sum() for x in (*ends, sum(ends) / 2)]
        density += at[2] / max(at[:2]) if max(at[:2]) else 0
    return scat_and_dis(X, labels)[0] + density / (len(parts) * (len(parts) - 1))


def split_tests(X, labels, finer):
    parent = next(label for label in np.unique(labels) if len(np.unique(finer[labels == label])) == 2)
    rows, p = labels == parent, X.shape[1]
    j1, j2, n = scatter(X[rows]).trace(), within(X[rows], finer[rows]).trace(), rows.sum()
    return {
        "duda": j2 / j1,
        "pseudot2": (j1 - j2) * (n - 2) / j2,
        "beale": (j1 - j2) / j2 / ((n - 1) / (n - 2) * 2 ** (2 / p) - 1),
    }


def all_values(X, coarser, labels, finer, finest):
    """Every index but Gap at `labels`, given its neighbours and the partition at the top of the range."""
    (n, p), k, W, T = X.shape, labels.max() + 1, within(X, labels), scatter(X)
    w_before, w, w_after = (within(X, own).trace() for own in (coarser, labels, finer))
    inside, across = pair_distances(X, labels)
    inside_after, across_after = pair_distances(X, finer)
    everything = np.sort(pdist(X))
    least, most, pairs_of_pairs = (
        everything[: len(inside)].sum(),
        everything[-len(inside) :].sum(),
        len(list(combinations(range(len(everything)), 2))),
    )
    plus, minus = (inside[:, None] < across).sum(), (inside[:, None] > across).sum()
    centres = np.array([part.mean(axis=0) for part in groups(X, labels)])[labels]
    scat, dis = scat_and_dis(X, labels)
    return split_tests(X, labels, finer) | {
        "kl": abs(
            ((k - 1) ** (2 / p) * w_before - k ** (2 / p) * w) / (k ** (2 / p) * w - (k + 1) ** (2 / p) * w_after)
        ),
        "hartigan": (w / w_after - 1) * (n - k - 1),
        "ccc": ccc(X, labels),
        "scott": n * np.log(np.linalg.det(T) / np.linalg.det(W)),
        "marriot": k**2 * np.linalg.det(W),
        "trcovw": W.var(axis=0, ddof=1).sum(),
        "tracew": w,
        "friedman": np.linalg.solve(W, T - W).trace(),
        "rubin": np.linalg.det(T) / np.linalg.det(W),
        "cindex": (inside.sum() - least) / (most - least),
        "ratkowsky": np.sqrt(1 - np.diag(W) / np.diag(T)).mean() / np.sqrt(k),
        "ball": w / k,
        "ptbiserial": (across.mean() - inside.mean())
        * np.sqrt(len(inside) * len(across))
        / (len(everything) * everything.std(ddof=1)),
        "frey": (across_after.mean() - across.mean()) / (inside_after.mean() - inside.mean()),
        "mcclain": inside.mean() / across.mean(),
        "gamma": (plus - minus) / (plus + minus),
        "gplus": minus / pairs_of_pairs,
        "tau": (plus - minus) / np.sqrt(float(len(inside) * len(across)) * pairs_of_pairs),
        "dunn": across.min() / inside.max(),
        "hubert": pearsonr(pdist(X), pdist(centres)).statistic,
        "sdindex": scat_and_dis(X, finest)[1] * scat + dis,
        "dindex": np.linalg.norm(X - centres, axis=1).mean(),
        "sdbw": sdbw(X, labels),
    }
