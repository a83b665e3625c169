"""Generated tables of many columns: mixtures as measurements give them, several views, or one population."""

import numpy as np

from training.draws import cluster_count, log_uniform, rotation, shares


def _in_own_units(rng, X):
    return X * np.exp(rng.normal(size=X.shape[1]) * rng.choice([0, 0.5, 2])) + rng.normal(size=X.shape[1]) * 10


def _skewed(rng, X, share):
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    bent = np.exp(standard.clip(-6, 6) * rng.uniform(0.3, 1.0, X.shape[1]))
    return np.where(rng.random(X.shape[1]) < share, bent, X)


def _coarsened(rng, X, share):
    """Cut some columns into a few ordered codes."""
    X = X.copy()
    for column in np.flatnonzero(rng.random(X.shape[1]) < share):
        cuts = np.quantile(X[:, column], np.sort(rng.uniform(0.1, 0.9, rng.choice([1, 1, 2, 3, 4, 9]))))
        X[:, column] = np.searchsorted(cuts, X[:, column])
    return X


def measured_table(rng):
    """Classes in a few hidden factors, seen through correlated, skewed, coarse and irrelevant columns."""
    n, d = int(log_uniform(rng, 70, 600)), int(log_uniform(rng, 4, 60))
    k = min(cluster_count(rng), n // 20)
    n_factors = int(np.clip(rng.integers(2, k + 4), 2, d))
    centres = rng.normal(size=(k, n_factors))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) + np.diag(np.full(k, np.inf))
    centres *= log_uniform(rng, 2.2, 10) / np.median(gaps.min(axis=1))
    variety, heavy, curved = rng.choice([0, 0.25, 0.5]), rng.random() < 0.25, rng.random() < 0.2
    sizes, parts = shares(rng, k, n), []
    for centre, size in zip(centres, sizes, strict=True):
        points = rng.normal(size=(size, n_factors))
        points[:, 1] += curved * rng.normal() * 0.5 * (points[:, 0] ** 2 - 1)
        points /= np.sqrt(rng.chisquare(5, (size, 1)) / 5) if heavy else 1
        points *= np.exp(variety * (rng.normal(size=n_factors) + rng.normal() / 2))
        parts.append(centre + points @ rotation(rng, n_factors))
    factors, labels = np.vstack(parts), np.repeat(np.arange(k), sizes)
    n_informative = d if rng.random() < 0.6 else int(rng.integers(n_factors, d + 1))
    X = factors @ rotation(rng, n_informative)[:n_factors] * np.sqrt(n_informative / n_factors)
    X += rng.normal(size=X.shape) * log_uniform(rng, 0.2, 1.5)
    if rng.random() < 0.35:
        X += rng.normal(size=(len(X), 1)) * rng.normal(1, 0.5, n_informative) * rng.uniform(1, 3)
    X = np.hstack([X, rng.normal(size=(len(X), d - n_informative)) * X.std(axis=0).mean()])
    X = _skewed(rng, X, rng.choice([0, 0, 0.4, 1]))
    return _in_own_units(rng, _coarsened(rng, X, rng.choice([0, 0, 0, 0.3, 0.6, 1]))), labels


def plain_mixture(rng):
    """Round or stretched Gaussians in which every column takes part, with unrelated codes beside them."""
    n, d = int(log_uniform(rng, 24, 800)), int(log_uniform(rng, 1, 50))
    k = min(cluster_count(rng), n // 10, 3 * d + 1)
    sizes = shares(rng, k, n)
    labels = np.repeat(np.arange(k), sizes)
    centres = rng.uniform(-1, 1, (k, d)) if d > 1 else np.arange(k)[:, None] * 0.6
    X = centres[labels] * log_uniform(rng, 7, 25) / d**0.4 + rng.normal(size=(len(labels), d))
    if rng.random() < 0.3:
        X = X @ (np.eye(d) + rng.normal(size=(d, d)) / np.sqrt(d))
    if rng.random() < 0.3:
        X = np.hstack([X, rng.integers(0, rng.integers(2, 5), (len(X), rng.integers(1, 4)))])
    return _in_own_units(rng, X), labels


def with_far_group(rng):
    """One population or a few, and a small group far from them."""
    X, labels = plain_mixture(rng) if rng.random() < 0.6 else single_population(rng, "gaussian", 1500)
    size = max(8, int(len(X) * log_uniform(rng, 0.004, 0.05)))
    spread, direction = X[labels == 0].std(axis=0), rng.normal(size=X.shape[1])
    centre = X.mean(axis=0) + X.std(axis=0) * direction / np.linalg.norm(direction) * log_uniform(rng, 9, 50)
    far = centre + spread * rng.normal(size=(size, X.shape[1])) * rng.uniform(0.3, 1)
    return np.vstack([X, far]), np.append(labels, np.full(size, labels.max() + 1))


def wide_table(rng, clustered=True):
    """Hundreds of columns, as embeddings and expression data have."""
    n, d = int(log_uniform(rng, 50, 400)), int(log_uniform(rng, 60, 600))
    sizes = shares(rng, min(cluster_count(rng), n // 15) if clustered else 1, n)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = rng.normal(size=(len(sizes), d)) * (rng.random(d) < rng.choice([1, 0.3, 0.1]))
    centres *= log_uniform(rng, 3, 10) * max(1, d / n) ** 0.25 / np.linalg.norm(centres, axis=1).mean()
    X = centres[labels] + rng.normal(size=(len(labels), d))
    if rng.random() < 0.5:
        X += rng.normal(size=(len(X), 8)) @ rng.normal(size=(8, d)) * rng.uniform(0.05, 0.4)
    return _skewed(rng, X, rng.choice([0, 0, 1])), labels


def mixed_table(rng, clustered=True):
    """Measurements beside categories, which follow the classes, shift the measurements, or do neither."""
    if clustered:
        n, d, k = int(log_uniform(rng, 100, 600)), rng.integers(2, 9), rng.integers(2, 7)
        labels = np.repeat(np.arange(k), shares(rng, k, n))
        centres = rng.normal(size=(k, d))
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)]
        X = centres[labels] * log_uniform(rng, 3, 8) / np.quantile(gaps, 0.1) + rng.normal(size=(len(labels), d))
        X += rng.normal(size=(len(X), 1)) * rng.uniform(0, 1.2)
    else:
        X, labels = single_population(rng, most_rows=600)
    categories = []
    for _ in range(rng.integers(1, 5)):
        n_levels, role = rng.choice([2, 2, 3, 4, 6]), rng.choice(["follows", "shifts", "neither"])
        chances = rng.dirichlet(np.full(n_levels, 0.5 if role == "follows" else 8), labels.max() + 1)
        codes = (rng.random((len(X), 1)) > chances.cumsum(axis=1)[labels * (role == "follows")]).sum(axis=1)
        if role == "shifts" and clustered:
            X = X + np.outer(codes / (n_levels - 1), rng.uniform(0.3, 1.6, X.shape[1]))
        categories.append(np.char.add("level ", codes.astype(str)))
    return np.column_stack([_in_own_units(rng, X).astype(object), *categories]), labels


def many_clusters(rng):
    """Dozens or hundreds of small groups, most of them clear."""
    k, d = int(log_uniform(rng, 30, 160)), int(log_uniform(rng, 2, 20))
    labels = np.repeat(np.arange(k), shares(rng, k, min(k * rng.integers(10, 30), 1600)))
    trials = rng.random((20 * k, d))
    centres, gaps = [], np.full(len(trials), np.inf)
    for _ in range(k):
        centres.append(trials[gaps.argmax()])
        least, gaps = gaps.max(), np.minimum(gaps, np.linalg.norm(trials - centres[-1], axis=1))
    return np.array(centres)[labels] / least * log_uniform(rng, 6, 20) + rng.normal(size=(len(labels), d)), labels


def views_table(rng, n=None, most_irrelevant=30, rotated=None):
    """Two to four unrelated groupings, each in columns of its own, and one labeling a row."""
    n, blocks, labelings = n or int(log_uniform(rng, 400, 1200)), [], []
    is_echoed = rotated is None and rng.random() < 0.25
    for _ in range(rng.integers(2, 5)):
        k, d = rng.integers(2, 6), rng.integers(2, 4)
        while True:
            centres = rng.uniform(0, 14, (k, d))
            if np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min() > 6:
                break
        labelings.append(rng.choice(k, n, p=rng.dirichlet(np.full(k, rng.choice([1000, 10])))))
        block = centres[labelings[-1]] + rng.normal(size=(n, d))
        # Some groupings show in many columns that repeat one another.
        echoes = block @ rng.normal(size=(d, rng.integers(2, 30) * is_echoed)) / d
        blocks += [block, echoes + rng.normal(size=echoes.shape) * rng.uniform(0.1, 1)]
    n_irrelevant = rng.integers(0, most_irrelevant + 1) if rng.random() < 0.8 else 0
    noise = rng.normal(size=(n, n_irrelevant)) if rng.random() < 0.8 else rng.uniform(-2, 2, (n, n_irrelevant))
    X = np.hstack([*blocks, noise * rng.uniform(1, 4)])
    if rng.random() < 0.5 if rotated is None else rotated:
        X = X @ rotation(rng, X.shape[1])
    return X[:, rng.permutation(X.shape[1])], np.array(labelings)


POPULATIONS = ("gaussian", "uniform", "skewed", "heavy-tailed", "round", "coarse")


def single_population(rng, kind=None, most_rows=5000):
    n, d = int(log_uniform(rng, 30 if kind is None else 50, most_rows)), int(log_uniform(rng, 2, 51))
    kind = kind or rng.choice(POPULATIONS, p=[0.2, 0.22, 0.22, 0.18, 0.08, 0.1])
    d = int(rng.choice([d, rng.integers(1, 4)], p=[0.75, 0.25])) if most_rows < 5000 else d
    mixing = np.eye(d) + rng.normal(size=(d, d)) * rng.choice([0, 0, 0.3, 1])
    X = rng.normal(size=(n, d))
    if kind == "uniform":
        X = rng.random((n, d)) @ mixing
    elif kind == "skewed":
        bent = np.exp(X @ (mixing / np.linalg.norm(mixing, axis=0)) * rng.uniform(0.4, 1.3))
        X = bent if rng.random() < 0.5 else rng.gamma(rng.choice([0.5, 1, 2, 4]), size=(n, d)) @ mixing
    elif kind == "heavy-tailed":
        freedom = rng.choice([1.5, 2, 3, 3, 5])
        X = X / np.sqrt(rng.chisquare(freedom, (n, rng.choice([1, d]))) / freedom) @ mixing
    elif kind == "round":
        # A filled ball, or in three dimensions and up its surface.
        d = min(d, 5)
        X = X[:, :d] / np.linalg.norm(X[:, :d], axis=1, keepdims=True)
        X *= rng.random((n, 1)) ** (1 / d) if d < 3 or rng.random() < 0.5 else 1
    elif kind == "coarse":
        X = X @ mixing
        X = _coarsened(rng, X, rng.choice([0.3, 1])) if rng.random() < 0.5 else np.round(X * rng.uniform(1, 5))
    else:
        X = X @ mixing
    return _in_own_units(rng, X), np.zeros(n, int)


def small_population(rng):
    """Few rows in few unrelated columns, where chance makes the most convincing clumps."""
    shape = int(log_uniform(rng, 40, 1000)), rng.choice([1, 2, 2, 2, 2, 3, 3, 4])
    draws = [rng.normal, rng.uniform, rng.uniform, rng.lognormal, rng.lognormal, rng.exponential, rng.laplace]
    return draws[rng.integers(len(draws))](size=shape), np.zeros(shape[0], int)


def thinned_population(rng):
    """One population in a few columns, spread more evenly than chance would, as in a designed experiment."""
    X, _ = single_population(rng, rng.choice(["uniform", "round"]), 3000)
    X, kept = X[:, :4] / X[:, :4].std(axis=0), []
    gaps = np.full(len(X), np.inf)
    for _ in range(max(25, len(X) // rng.integers(2, 5))):
        kept.append(gaps.argmax())
        gaps = np.minimum(gaps, np.linalg.norm(X - X[kept[-1]], axis=1))
    return X[kept], np.zeros(len(kept), int)
