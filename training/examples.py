"""What the models learn from, cached table by table: the evidence of structure, and each candidate's features."""

from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from skyclust.base.labels import cluster_sizes, members_by_cluster
from skyclust.base.threads import threads
from skyclust.indices.agreement import adjusted_mutual_information, adjusted_rand
from skyclust.io.sources import as_source
from skyclust.ranking.evidence import evidence_of_structure
from skyclust.ranking.features import candidate_traits
from skyclust.ranking.filters import telling_candidates
from skyclust.search.options import SearchOptions
from skyclust.search.strategies import prepare_for, search
from training.corpus import make
from training.folds import CACHE

CANDIDATES, EVIDENCE = CACHE / "candidates", CACHE / "evidence"


def cache_path(cache, case):
    return Path(cache) / f"{case.form}-{case.group}-{case.name}-{case.seed}.npz"


def _mean_jaccards(truth, labels):
    """Each true class against its best match in each labeling, so that a small class counts as much as a large one."""
    sizes, matches = cluster_sizes(labels), []
    for rows in filter(len, members_by_cluster(truth)):
        shared = cluster_sizes(labels[:, rows])
        matches.append((shared / (len(rows) + sizes[:, : shared.shape[1]] - shared)).max(axis=1))
    return np.mean(matches, axis=0)


def candidates(table, truths, seed=0):
    pool = search(table, SearchOptions(seed=seed))
    traits = candidate_traits(pool)
    return {
        "names": np.array(list(traits)),
        "traits": np.array(list(traits.values()), np.float32).T,
        "ami": adjusted_mutual_information(truths + 1, pool.labels),
        "ari": adjusted_rand(truths, pool.labels, noise_apart=False),
        "jaccard": [_mean_jaccards(truth, pool.labels) for truth in truths],
        "classes": [len(np.unique(truth[truth >= 0])) for truth in truths],
        "labels": pool.labels[:, :2000].astype(np.int16),
        "telling": telling_candidates(pool, table.sample),
    }


def evidence(table, truths, seed=0):
    found = evidence_of_structure(table.sample, SearchOptions(seed=seed))
    return {"names": np.array(list(found)), "values": np.array(list(found.values()), float)}


def _store(measure, folder, cache, case, seed=0):
    cells, truths = make(folder, case)
    with threads(1):
        table = prepare_for(as_source(cells), SearchOptions(seed=seed))
        arrays = measure(table, truths[:, table.rows].astype(np.int32), seed)
    partial = cache_path(cache, case).with_suffix(".part.npz")
    np.savez(partial, **arrays)
    partial.replace(cache_path(cache, case))


def store_all(measure, folder, cache, cases, n_jobs=-1):
    Path(cache).mkdir(parents=True, exist_ok=True)
    missing = [case for case in cases if not cache_path(cache, case).exists()]
    Parallel(n_jobs=n_jobs, verbose=1)(delayed(_store)(measure, folder, cache, case) for case in missing)
