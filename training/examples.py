"""Searches each table of the corpus, and caches its candidates' traits and their agreement with the truth."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from skyclust.base.threads import threads
from skyclust.indices.agreement import adjusted_mutual_information, adjusted_rand
from skyclust.io.sources import as_source
from skyclust.ranking.features import candidate_traits
from skyclust.ranking.filters import telling_candidates
from skyclust.search.options import SearchOptions
from skyclust.search.strategies import prepare_for, search
from training.corpus import make


def cache_path(cache, case):
    return Path(cache) / f"{case.group}-{case.name}-{case.variant}.npz"


def _search(folder, cache, case):
    X, labelings = make(folder, case)
    with threads(1):
        prepared = prepare_for(as_source(X), SearchOptions())
        pool = search(prepared, SearchOptions())
        truth = np.array([np.unique(labels, return_inverse=True)[1] for labels in labelings[:, prepared.rows]])
        traits = candidate_traits(pool)
        arrays = {
            "names": np.array(list(traits)),
            "traits": np.array(list(traits.values()), np.float32).T,
            "ami": adjusted_mutual_information(truth, pool.labels),
            "ari": adjusted_rand(truth, pool.labels, noise_apart=False),
            "classes": [len(np.unique(labels[labels >= 0])) for labels in labelings],
            "labels": pool.labels[:, :1000].astype(np.int8),
            "telling": telling_candidates(pool, prepared.sample),
        }
    partial = cache_path(cache, case).with_suffix(".part.npz")
    np.savez(partial, **arrays)
    partial.replace(cache_path(cache, case))


def search_all(folder, cache, cases):
    Path(cache).mkdir(parents=True, exist_ok=True)
    missing = [case for case in cases if not cache_path(cache, case).exists()]
    Parallel(n_jobs=-1, verbose=1)(delayed(_search)(folder, cache, case) for case in missing)
