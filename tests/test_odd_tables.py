"""Any table gives a valid result or an InputError. The test settings turn every warning into a failure."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import skyclust
from skyclust.indices.registry import INDICES

STRATEGIES = ["auto", "paper", "autoclues", "autocluster", "automl4clust", "ml2dac", "joint"]
COLUMNS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "two groups": lambda rng, n: rng.normal(size=n) + 9 * rng.integers(0, 2, n),
    "huge": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.choice([30, 90, 200, 307]),
    "tiny": lambda rng, n: rng.normal(size=n) * 10.0 ** -rng.choice([30, 90, 200, 315]),
    "offset": lambda rng, n: rng.normal(size=n) + 1e15,
    "long tail": lambda rng, n: np.exp(rng.normal(size=n) * 20),
    "infinite": lambda rng, n: rng.choice([np.inf, -np.inf, 0.0, 1.0, 2.5], n),
    "nearly constant": lambda rng, n: (np.arange(n) == 0).astype(float),
    "few values": lambda rng, n: rng.integers(0, 3, n),
    "category": lambda rng, n: rng.choice(["a", "b", "ü", " A"], n),
    "many levels": lambda rng, n: rng.integers(0, 30, n).astype(str).astype(object) + "x",
    "truth": lambda rng, n: rng.random(n) < 0.3,
    "date": lambda rng, n: np.datetime64("2020-01-01") + rng.integers(0, 10**7, n).astype("timedelta64[s]"),
    "anything": lambda rng, n: rng.choice(np.array([1, 2.5, "x", None, "", "1e400", (1, 2)], object), n),
}


def odd_table(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.choice([1, 4, 5, 7, 12, 20, 45, 130]))
    kinds = rng.choice(list(COLUMNS), rng.choice([1, 1, 2, 3, 5, 12]))
    kinds = kinds[:1].repeat(len(kinds)) if rng.random() < 0.3 else kinds
    table = pd.DataFrame({f"{kind} {place}": COLUMNS[kind](rng, n) for place, kind in enumerate(kinds)})
    table = table.mask(rng.random(table.shape) < rng.choice([0, 0, 0.1, 0.7]))
    return table.iloc[rng.integers(0, max(n // 4, 1), n)] if rng.random() < 0.25 else table


@pytest.mark.parametrize("seed", [*range(120), 190, 215, 249, 260])
def test_explore(seed, tmp_path):
    table, strategy = odd_table(seed), STRATEGIES[seed // 2 % len(STRATEGIES) if seed % 2 else 0]
    options = {"strategy_options": {"evaluations": 14}} if strategy in STRATEGIES[2:] else {}
    try:
        result = skyclust.explore(table, strategy=strategy, metric="euclidean" if seed % 5 else "cosine", **options)
    except skyclust.InputError:
        return
    assert not result.candidates.failures
    for clustering in result:
        assert set(clustering.labels) - {-1} == set(range(clustering.n_clusters)) and clustering.n_clusters > 1
        assert (clustering.predict_details(table).labels == clustering.labels).all()
        assert set(clustering.scores.reasons) == {name for name, value in clustering.scores.items() if np.isnan(value)}
    result.save(tmp_path / "run.skyclust")
    assert skyclust.load(tmp_path / "run.skyclust").html(include_rows=bool(seed % 3))


@pytest.mark.parametrize("seed", [*range(1000, 1060), 1172])
def test_choose_k_and_score(seed):
    table, options = odd_table(seed), [{}, {"method": "kmeans"}, {"scale": False}, {"definitions": "nbclust"}][seed % 4]
    with suppress(skyclust.InputError):
        choice = skyclust.choose_k(table, **options)
        assert len(choice.labels) == len(table) and choice.labels.max() + 1 == choice.n_clusters and choice.html()
    with suppress(skyclust.InputError):
        scores = skyclust.score(
            table, np.arange(len(table)) % 3 - seed % 2, [n for n, i in INDICES.items() if not i.needs_neighbours]
        )
        assert set(scores.reasons) == {name for name, value in scores.items() if np.isnan(value)}
