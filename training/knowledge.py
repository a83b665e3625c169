"""Rebuild the knowledge bases of autoCluster and ML2DAC from generated tables: `python -m training.knowledge`."""

import json
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import rankdata
from sklearn.datasets import make_blobs, make_circles, make_moons

from skyclust.base.threads import threads
from skyclust.columns.preparation import prepare
from skyclust.columns.schema import Usage
from skyclust.indices.agreement import adjusted_rand
from skyclust.io.sources import as_source
from skyclust.search.options import SearchOptions
from skyclust.search.pool import PoolBuilder
from skyclust.search.rivals import autocluster, ml2dac
from skyclust.search.rivals.meta_features import KNOWLEDGE, autocluster_features, ml2dac_features
from skyclust.search.rivals.trials import Trials
from training.shapes import flat_table
from training.tables import measured_table, plain_mixture

_ROWS = 500


def _trials(X, labels, standardise=False):
    prepared = prepare(as_source(X), Usage(), 0, lambda _: _ROWS, robust=False)
    truth = labels[None, prepared.rows].astype(np.int32)
    trials = Trials(PoolBuilder(prepared.sample), SearchOptions(), standardise)
    return trials, lambda found: float(adjusted_rand(truth, found[None], noise_apart=False)[0, 0])


def _rounded(features):
    return [float(f"{value:.5g}") for value in features]


def autocluster_entry(seed):
    rng = np.random.default_rng([seed, 1])
    with threads(1):
        trials, ari = _trials(*(flat_table, measured_table, plain_mixture)[seed % 3](rng))
        runs = list(autocluster.grid_search(trials, autocluster.FAMILIES))
        scores = np.array([[ari(labels), *values] for _, _, labels, values in runs])
        promising = {}
        for name, column in zip(("ari", *autocluster.INDICES), scores.T, strict=True):
            promising[name] = list(dict.fromkeys(runs[run][0] for run in np.argsort(-column, kind="stable")))[:3]
        return {"features": _rounded(autocluster_features(trials.space, rng)), "promising": promising}


def ml2dac_tables():
    for n in (1000, 5000, 10_000):
        for k, d, is_varied in product((10, 30, 50), (10, 30, 50), (False, True)):
            spreads = 0.5 + np.arange(k) / k if is_varied else 0.5
            yield make_blobs(n, d, centers=k, cluster_std=spreads, random_state=n + k + d)
        for noise in (0, 0.01, 0.05, 0.1):
            yield make_circles(n, factor=0.5, noise=noise, random_state=n)
            yield make_moons(n, noise=noise, random_state=n)


def ml2dac_entry(X, labels):
    runs = []

    def objective(configuration, found):
        runs.append((ari(found), configuration, [ml2dac.index_value(trials.space, found, i) for i in ml2dac.INDICES]))
        return runs[-1][0]

    with threads(1):
        trials, ari = _trials(X, labels, standardise=True)
        ml2dac.optimise(trials, ml2dac.FAMILIES, [], objective)
    ranks = rankdata(np.nan_to_num([[score, *values] for score, _, values in runs], nan=-np.inf), axis=0)
    with np.errstate(invalid="ignore"):
        correlations = np.nan_to_num(np.corrcoef(ranks.T)[0, 1:])
    best = {}
    for score, configuration, _ in sorted(runs, key=lambda run: -run[0]):
        if configuration["family"] in ml2dac.REUSED_FAMILIES and configuration.get("n_clusters", 0) <= 100:
            best.setdefault((configuration["family"], score), configuration)
    return {
        "features": _rounded(ml2dac_features(X)),
        "index": ml2dac.INDICES[correlations.argmax()],
        "configurations": list(best.values())[: ml2dac.MOST_WARM_STARTS],
    }


if __name__ == "__main__":
    KNOWLEDGE.mkdir(exist_ok=True)
    jobs = {
        "autocluster": [delayed(autocluster_entry)(seed) for seed in range(150)],
        "ml2dac": [delayed(ml2dac_entry)(X, labels) for X, labels in ml2dac_tables()],
    }
    for system, own in jobs.items():
        lines = [json.dumps(entry, separators=(",", ":")) for entry in Parallel(n_jobs=-1, verbose=1)(own)]
        (KNOWLEDGE / f"{system}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")
