"""Generated tables as people record them: flags, counts, ratings, money, categories and blanks."""

import numpy as np
import pandas as pd
from scipy.special import ndtr
from scipy.stats import nbinom, rankdata

from training.draws import log_uniform, rotation, shares

_KINDS = (
    "measure",
    "rounded",
    "money",
    "spending",
    "count",
    "rating",
    "flag",
    "category",
    "share",
    "capped",
    "even",
    "heaped",
)


def _cut(rng, values, n_levels, evenness):
    return np.searchsorted(
        np.quantile(values, rng.dirichlet(np.full(n_levels, evenness)).cumsum()[:-1].clip(0, 1)), values
    )


def _record(rng, z, kind):
    """One column of this kind, from a standardised trait."""
    if kind == "rounded":
        step = log_uniform(rng, 0.08, 1.1)
        return np.round(z / step + rng.random()) * rng.choice([1, 5, 10, 0.5]) + 100
    if kind in ("money", "spending"):
        amounts = np.round(np.exp(z.clip(-5, 5) * rng.uniform(0.3, 1.5) + rng.uniform(3, 7)), rng.choice([2, 0, -1]))
        behind = z if rng.random() < 0.5 else rng.normal(size=len(z))
        return amounts * (behind > np.quantile(behind, rng.uniform(0.1, 0.8)) if kind == "spending" else 1)
    if kind == "count":
        mean, shape = log_uniform(rng, 0.2, 25), log_uniform(rng, 0.7, 50)
        if rng.random() < 0.5:
            return rng.poisson(mean * np.exp(z.clip(-4, 4) * rng.uniform(0.3, 0.9)))
        return nbinom.ppf(ndtr(z.clip(-5, 5)), shape, shape / (shape + mean))
    if kind == "rating":
        top = rng.choice([3, 4, 5, 5, 5, 7, 10])
        return np.round((top + 1) / 2 + top * (rng.normal() * 0.12 + z * rng.uniform(0.14, 0.33))).clip(1, top)
    if kind == "flag":
        is_set = z > np.quantile(z, rng.uniform(0.1, 0.95))
        return np.array([(0, 1), ("no", "yes"), ("shop", "web")][rng.integers(3)])[is_set.astype(int)]
    if kind == "category":
        n_levels, behind = rng.choice([3, 3, 4, 5, 8]), z + rng.normal(size=len(z)) * rng.choice([0, 1, 10])
        return np.array(list("pqrstuvw"))[rng.permutation(n_levels)][_cut(rng, behind, n_levels, 4)]
    if kind == "share":
        return np.round(100 * ndtr(z * rng.uniform(0.4, 1) + rng.normal() * 0.5), rng.integers(2))
    if kind == "even":
        return np.floor(rankdata(z) / (len(z) + 1) * log_uniform(rng, 5, 400)) + 18
    if kind == "heaped":
        exact = np.round(z * rng.uniform(6, 30) + 100)
        return np.where(rng.random(len(z)) < rng.uniform(0.2, 0.7), np.round(exact / 5) * 5, exact)
    if kind == "capped":
        return np.round(np.minimum(z, rng.uniform(0.3, 2)) * 12 + 50, rng.integers(2))
    return np.round(z * log_uniform(rng, 1, 50) + 100, 2)


def _with_blanks(rng, frame, spared=()):
    chances, is_shared = rng.random(len(frame)), rng.random() < 0.3
    for name in frame.columns.difference(spared) if rng.random() < 0.4 else ():
        if rng.random() < 0.35:
            chances = chances if is_shared else rng.random(len(frame))
            frame[name] = frame[name].mask(chances < rng.choice([log_uniform(rng, 0.03, 0.5), rng.uniform(0.3, 0.96)]))
    return frame


def _traits(rng, n, d):
    """One population of correlated traits, with Gaussian, long or short tails."""
    n_factors, tails = rng.integers(1, 5), rng.choice(["gaussian", "long", "short", "skewed"], p=[0.7, 0.1, 0.1, 0.1])
    draws = rng.normal(size=(n, d + n_factors))
    if tails == "long":
        draws /= np.sqrt(rng.chisquare(6, (n, 1)) / 6)
    elif tails != "gaussian":
        draws = rng.uniform(-1.7, 1.7, draws.shape) if tails == "short" else rng.gamma(4, 0.5, draws.shape)
    loadings = rng.normal(rng.choice([0, 1]), 1, (n_factors, d)) * rng.choice([0, 0.3, 0.6, 1.2]) / np.sqrt(n_factors)
    return _standardised(draws[:, :d] + draws[:, d:] @ loadings)


def _standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)


def _centres(rng, k, d, distance):
    """Centres whose nearest two are `distance` apart."""
    if d == 1:
        return np.arange(k)[:, None] * distance
    centres = rotation(rng, max(k, d))[:k, :d] if k <= d else rng.normal(size=(k, d))
    for _ in range(20):
        gaps = np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)]
        if gaps.max() < 3 * gaps.min():
            break
        centres = rng.normal(size=(k, d))
    return centres * distance / np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min()


def _groups(rng, n):
    k = min(rng.choice([2, 3, 3, 4, 5, 6]), n // 20)
    return rng.permutation(np.repeat(np.arange(k), shares(rng, k, n))), k


def recorded_table(rng, distance=0.0):
    """One population in ordinary columns or, given a `distance` in deviations, groups that lie so far apart."""
    n, d = int(log_uniform(rng, 60, 800 if distance else 2500)), int(log_uniform(rng, 2, 18))
    kinds = rng.choice(_KINDS, d, p=rng.dirichlet(np.full(len(_KINDS), rng.choice([0.15, 1, 5]))))
    labels, k = _groups(rng, n) if distance else (np.zeros(n, int), 1)
    traits, carriers = _traits(rng, len(labels), d), np.arange(0)
    if d > 2 and rng.random() < 0.15:
        # One trait recorded twice, as an age and as a flag for pensioners.
        traits[:, -1] = traits[:, -2]
    if distance:
        # Groups show in a few columns that are fine enough to hold them, or in every column.
        carriers = np.arange(d if rng.random() < 0.4 else min(d, rng.integers(1, 5)))
        kinds[carriers[:4]] = rng.choice(
            ["measure", "measure", "money", "capped"][: rng.integers(2, 4)], len(carriers[:4])
        )
        traits[:, carriers] += _centres(rng, k, len(carriers), distance)[labels]
        traits = _standardised(traits)
    frame = pd.DataFrame({f"{kind} {c}": _record(rng, traits[:, c], kind) for c, kind in enumerate(kinds)})
    return _with_blanks(rng, frame, frame.columns[carriers]), labels


def far_planted_table(rng):
    return recorded_table(rng, rng.uniform(6, 9))


def planted_table(rng):
    return recorded_table(rng, rng.choice([log_uniform(rng, 3.5, 10), 7.0]))


def survey(rng, clustered=False):
    """Ratings of a few attitudes, by people who use the scale in their own way."""
    n, d, n_factors = int(log_uniform(rng, 100, 1200)), int(log_uniform(rng, 3, 30)), rng.integers(1, 6)
    labels, k = _groups(rng, n) if clustered else (np.zeros(n, int), 1)
    n, top = len(labels), rng.choice([4, 5, 5, 6, 7])
    loadings = (np.arange(d) % n_factors == np.arange(n_factors)[:, None]) * rng.uniform(0.3, 1.3, d)
    traits = _standardised(
        rng.normal(size=(n, n_factors)) @ (loadings * rng.choice([1, 1, -1], d)) + rng.normal(size=(n, d))
    )
    if clustered:
        traits = _standardised(traits + _centres(rng, k, d, log_uniform(rng, 4, 8))[labels])
    style = rng.choice([0, 0.15, 0.3])
    traits = (traits + rng.normal(size=d) * 0.5) * np.exp(style * rng.normal(size=(n, 1))) + style * rng.normal(
        size=(n, 1)
    )
    answers = np.round((top + 1) / 2 + traits * top * rng.uniform(0.18, 0.3)).clip(1, top)
    frame = pd.DataFrame(answers, columns=[f"question {c}" for c in range(d)])
    frame = frame.mask(rng.random(frame.shape) < rng.choice([0, 0.02]))
    if rng.random() < 0.4:
        frame = frame.assign(age=np.round(18 + rng.gamma(2, 8, n)), sex=rng.choice(["female", "male"], n))
    return frame, labels


def latent_classes(rng):
    """Categories whose chances differ between classes, with a few measurements or none."""
    labels, k = _groups(rng, int(log_uniform(rng, 70, 600)))
    columns, sharpness = {}, log_uniform(rng, 0.15, 0.7)
    for c in range(int(log_uniform(rng, 5, 30))):
        chances = rng.dirichlet(np.full(rng.choice([2, 2, 3, 4, 6]), sharpness), k)[labels * (rng.random() < 0.8)]
        columns[f"trait {c}"] = np.array(list("pqrstuv"))[
            (rng.random((len(labels), 1)) > chances.cumsum(axis=1)).sum(axis=1)
        ]
    for c in range(rng.choice([0, 0, 1, 3])):
        columns[f"measure {c}"] = rng.normal(size=k)[labels] * 1.5 + rng.normal(size=len(labels))
    return _with_blanks(rng, pd.DataFrame(columns)), labels


def ledger(rng):
    """One population of customers, summed up from their purchases. Its columns depend on each other by arithmetic."""
    n = int(log_uniform(rng, 100, 1200))
    months, taste = rng.integers(1, rng.integers(12, 72), n), np.exp(rng.normal(3, rng.uniform(0.2, 0.7), n))
    rates = rng.gamma(shape := rng.uniform(1, 5), log_uniform(rng, 2, 20) / shape, n)
    orders = rng.poisson(rates) + rng.integers(2)
    spent = rng.gamma(4 * orders + 1e-9, taste / 4).round(2)
    frame = pd.DataFrame(
        {
            "months": months,
            "orders": orders,
            "spent": spent,
            "days since order": np.minimum(rng.exponential(365 / rates), 365).round(),
            "returns": rng.binomial(orders, rng.uniform(0.02, 0.2)),
            "newsletter": rng.random(n) < rates / (rates + rates.mean()),
            "stars": np.where(rng.random(n) < 0.6, 1 + rng.binomial(4, 0.75, n), np.nan),
            "age": rng.triangular(18, 35, 80, n).round(),
            "region": rng.choice(["north", "south", "east", "west"], n),
        }
    )
    return frame[rng.permutation(frame.columns)[: rng.integers(3, 10)]], np.zeros(n, int)


def _one_peaked(cells, z):
    """New cells with about the skew, range, rounding and ties at the ends that these have."""
    ordered = np.sort(cells)
    if len(distinct := np.unique(cells)) <= 7:
        return ordered[rankdata(z, "ordinal") - 1]
    low, middle, high = np.quantile(distinct if np.ptp(np.quantile(cells, [0.1, 0.5])) == 0 else cells, [0.1, 0.5, 0.9])
    skew = np.clip(np.log(max(high - middle, 1e-9) / max(middle - low, 1e-9)) / 1.28, -0.9, 0.9) + 1e-6
    bent = np.expm1(skew * z) / skew
    fresh = middle + bent * (high - low) / np.ptp(np.expm1(skew * np.array([-1.28, 1.28])) / skew)
    step = np.diff(distinct).min()
    return np.where(ndtr(z) < (cells == ordered[0]).mean(), ordered[0], np.round(fresh / step) * step)


def twin_of(rng, frame, distance=0.0):
    """One population with a real table's kinds of column, ties, blanks and correlations. Groups may be planted."""
    codes = frame.apply(
        lambda cells: cells if cells.dtype.kind in "fi" else pd.Series(cells.factorize()[0], cells.index)
    )
    scores = np.nan_to_num(((codes.rank() - codes.rank().mean()) / codes.rank().std()).to_numpy(float))
    n, d = scores.shape
    traits = _standardised(rng.normal(size=(n, n)) @ scores + rng.normal(size=(n, d)) * 0.05 * np.sqrt(n))
    twin = {}
    for name, z in zip(frame.columns, traits.T, strict=True):
        known = rng.permutation(frame[name].notna().to_numpy())
        cells, twin[name] = frame[name].dropna(), pd.Series(np.nan, range(n), object)
        if cells.dtype.kind in "fi" and len(cells):
            twin[name] = twin[name].astype(float)
            twin[name][known] = _one_peaked(cells.to_numpy(float), z[known])
        else:
            twin[name][known] = cells.to_numpy()[np.argsort(cells.factorize()[0])][rankdata(z[known], "ordinal") - 1]
    twin, labels = pd.DataFrame(twin), np.zeros(n, int)
    fine = [
        name for name in twin if twin[name].dtype.kind == "f" and twin[name].nunique() > 15 and twin[name].notna().all()
    ]
    if distance and fine:
        carriers, k = rng.permutation(fine)[: rng.integers(2, 7)], rng.integers(2, 5)
        labels = rng.choice(k, n, p=rng.dirichlet(np.full(k, 10)))
        twin[carriers] += _centres(rng, k, len(carriers), distance)[labels] * twin[carriers].std().to_numpy()
    return twin, labels


def rounded_groups(rng):
    """Groups in a few columns of whole numbers, where every value is a pile of ties."""
    (labels, k), d = _groups(rng, int(log_uniform(rng, 100, 1500))), rng.choice([1, 1, 2, 2, 2, 3, 4])
    values = _centres(rng, k, d, log_uniform(rng, 5, 12))[labels] + rng.normal(size=(len(labels), d))
    return np.round(values * log_uniform(rng, 0.6, 3) + rng.uniform(20, 21, d)), labels
