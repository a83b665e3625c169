"""Quality out of fold: `python -m training.evaluation DATASETS [PART ...]`, after `python -m training`."""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

import skyclust
from skyclust.base.threads import threads
from skyclust.counting.estimate import estimate
from skyclust.counting.votes import Metric, Voting
from skyclust.exploration.choice import check_selection
from skyclust.exploration.exploration import search_table
from skyclust.indices.agreement import adjusted_mutual_information
from skyclust.indices.registry import INDICES, NBCLUST_INDICES
from skyclust.io.table import in_memory
from skyclust.search.options import Constraints, SearchOptions
from skyclust.search.strategies import STRATEGIES
from skyclust.study.exploration import study_explore
from skyclust.study.index_comparison import study_choose_k
from skyclust.study.tables import generated_tables, marked_tables, read_folder
from training import tables as generators
from training.folds import CACHE, ranker_without


def _search(labelled, table=None, **options):
    ranker = ranker_without(labelled.group, labelled.name)
    return replace(search_table(in_memory(table or labelled.table), SearchOptions(**options), ranker), n_jobs=1)


def _explore(labelled, table=None, most=None, **options):
    with threads(1):
        return skyclust.Result(_search(labelled, table, **options).select(check_selection(max_results=most)))


def _amis(truths, labelings):
    return adjusted_mutual_information(truths, np.array([getattr(one, "labels", one) for one in labelings]))


def _print_means(measure, cases):
    groups = defaultdict(list)
    for rows in Parallel(n_jobs=-1)(map(delayed(measure), cases)):
        for group, row in rows:
            groups[group].append(row)
    for group, rows in groups.items():
        means = {name: round(float(np.nanmean([row[name] for row in rows])), 3) for name in rows[0]}
        print(f"{group} ({len(rows)}): {means}", flush=True)


def shortlist(labelled):
    result, n = _explore(labelled), labelled.table.n_rows
    amis, rows = _amis(labelled.truths, result), result.candidates.rows
    row = {"first": amis[:, 0].max(), "five": amis.max(axis=1).mean(), "results": len(result)}
    row["angelic"] = _amis(labelled.truths[:, rows], result.candidates).max(axis=1).mean()
    row["has_structure"] = result.has_structure
    seen, unseen = np.split(np.random.default_rng(0).permutation(n), [4 * n // 5])
    fitted = _explore(labelled, labelled.table.take(seen))
    on_seen, predicted = _amis(labelled.truths[:, seen], fitted), fitted.predict(labelled.table.take(unseen))
    row["on 80%"], row["on the other 20%"] = on_seen.mean(), _amis(labelled.truths[:, unseen], predicted).mean()
    each = [(labelled.name, dict(enumerate(amis.max(axis=1))))] if labelled.group == "views" else []
    return [(labelled.group, row), *each]


def counting(labelled):
    k = labelled.n_classes
    with threads(1):
        choice = estimate(_search(labelled), None, Voting([], Metric(), False, 0))
    answers = {"estimate": choice.n_clusters} | {f"always {guess}": guess for guess in range(1, 8)}
    indices = [INDICES[name] for name in NBCLUST_INDICES]
    for method in ("kmeans", "ward.D2"):
        vote = skyclust.choose_k(labelled.cut_to(2000, 0).table, method=method, indices=indices, n_jobs=1)
        answers |= {
            f"{name} on {method}": own or np.nan for name, own in (vote.votes | {"majority": vote.majority}).items()
        }
    row = {"exact": choice.n_clusters == k, "error": abs(choice.n_clusters - k)}
    rival = choice.n_clusters > 1 and _explore(labelled, most=1, constraints=Constraints((choice.n_clusters,)))
    row["AMI"], row["AMI of explore at that k"] = _amis(labelled.truths[:1], [choice, *(rival or [choice])])[0]
    kind = f"real, {'two' if k == 2 else 'more'} classes" if labelled.group == "real" else labelled.group
    return [(kind, row), ("all", row), ("mean error over all", {name: abs(own - k) for name, own in answers.items()})]


def refining(labelled):
    started = time.perf_counter()
    result = _explore(labelled)
    amis = _amis(labelled.truths[:1], result)[0]
    refined = result.refine(like=int(amis.argmax()))
    unguided = _explore(labelled, time_budget=time.perf_counter() - started)
    best = {name: _amis(labelled.truths[:1], own).max() for name, own in (("refined", refined), ("unguided", unguided))}
    return [(labelled.group, {"before": amis.max()} | best)]


def fresh_tables(seed):
    """The shipped models, on generated tables that they never saw."""
    rng, kind = np.random.default_rng([seed, 2**20]), generators.POPULATIONS[seed % 4]
    population = skyclust.explore(generators.single_population(rng, kind)[0], n_jobs=1)
    rows = [(f"one {kind} population", {"has_structure": population.has_structure})]
    mixed = skyclust.explore(generators.mixed_table(np.random.default_rng([seed, 2**21]), False)[0], n_jobs=1)
    rows.append(("one population with unrelated categories", {"has_structure": mixed.has_structure}))
    if seed % 2:
        X, views = generators.views_table(rng, rotated=(rotated := seed % 4 == 1))
        found = _amis(views, skyclust.explore(X, n_jobs=1)).max(axis=1)
        rows += [("rotated views" if rotated else "views in columns", {"found": ami >= 0.9}) for ami in found]
    return rows


def main(folder, parts):
    tables = read_folder(folder, "label")
    classed = [table for table in tables if table.group in ("real", "synthetic")]
    marked = [table for table in tables if table.name in marked_tables(folder)]
    capped = [table.cut_to(1000, 0) for table in classed]
    everything = {
        "shortlist": lambda: _print_means(shortlist, tables),
        "counting": lambda: _print_means(counting, classed),
        "refining": lambda: _print_means(refining, classed),
        "fresh": lambda: _print_means(fresh_tables, range(240)),
        "rivals": lambda: study_explore(capped, CACHE / "rivals", list(STRATEGIES), ranker_for=ranker_without),
        "indices": lambda: study_choose_k(marked + generated_tables(0), CACHE / "indices", ranker_for=ranker_without),
    }
    for part in parts or everything:
        print(f"# {part}", flush=True)
        everything[part]()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
