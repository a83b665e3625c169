"""Quality out of fold: `python -m training.evaluation FOLDER [PART ...]`, after `python -m training`."""

import sys
import time
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score

import skyclust
from skyclust.base.threads import threads
from skyclust.exploration.choice import check_selection
from skyclust.exploration.exploration import search_table
from skyclust.indices.agreement import adjusted_mutual_information, adjusted_rand
from skyclust.io.sources import as_source
from skyclust.ranking.evidence import evidence_of_structure
from skyclust.search.options import SearchOptions
from skyclust.search.strategies import STRATEGIES, prepare_for
from skyclust.study.exploration import study_explore
from skyclust.study.index_comparison import study_choose_k
from skyclust.study.tables import generated_tables, marked_tables, read_folder
from training import records, shapes, tables
from training.corpus import LOCKED_GENERATORS, SINGLE, make, public_cases
from training.folds import CACHE, LOCKED, fold_ranker, ranker_for, ranker_without


def _explore(table, ranker, **options):
    with threads(1):
        exploration = replace(search_table(as_source(table), SearchOptions(**options), ranker), n_jobs=1)
        return skyclust.Result(exploration.select(check_selection()))


def _amis(truths, labelings):
    return adjusted_mutual_information(truths + 1, np.array([getattr(one, "labels", one) for one in labelings]))


def _print_means(measure, cases):
    groups = defaultdict(list)
    for rows in Parallel(n_jobs=-1)(map(delayed(measure), cases)):
        for group, row in rows:
            groups[group].append(row)
    for group, rows in sorted(groups.items()):
        print(f"{group} ({len(rows)}): {pd.DataFrame(rows).astype(float).mean().round(3).to_dict()}", flush=True)


def _groups(case):
    return ["corpus", "corpus, locked" if case.is_locked else "corpus, open"] if case.in_corpus else [case.group]


def _is_clear(folder, case):
    """The manifest has the best AMI in the pool of release 0.1, which picks the same tables for every version."""
    return case.in_corpus and pd.read_csv(folder / "corpus/manifest.csv", index_col="name").pool_ami[case.name] >= 0.6


def shortlist(folder, case):
    """`choose_k` answers the first result's count, or 1 without structure, so it needs no search of its own."""
    table, truths = make(folder, case)
    result = _explore(table, ranker_for(case))
    amis, classes = _amis(truths, result), truths[0].max() + 1
    row = {"first": amis[:, 0].max(), "five": amis.max(axis=1).mean(), "results": len(result)}
    row["pool"] = _amis(truths[:, result.candidates.rows], result.candidates).max(axis=1).mean()
    row["has_structure"] = result.has_structure
    answers = {"k": result[0].n_clusters if result.has_structure else 1} | {f"always {k}": k for k in range(2, 7)}
    row |= {f"{name}, exact": k == classes for name, k in answers.items()}
    row |= {f"{name}, log error": abs(np.log(k / classes)) for name, k in answers.items()}
    if case.in_corpus:
        other = _explore(table, ranker_for(case), seed=1)[0].labels
        row["ARI between seeds"] = adjusted_rand(result[0].labels[None], other[None], noise_apart=False)[0, 0]
    groups = _groups(case) + [f"{group}, clear" for group in _groups(case) if _is_clear(folder, case)]
    views = [(case.name, dict(enumerate(amis.max(axis=1))))] if case.group == "views" else []
    return [(group, row) for group in groups] + views


def sweep(folder, case):
    """Standardise, spread categories over columns, and rank k-means for k = 2 to 30 by silhouette."""
    table, truths = make(folder, case)
    numbers, words = table.select_dtypes("number"), table.select_dtypes(exclude="number")
    parts = [(numbers - numbers.mean()) / numbers.std(), *(pd.get_dummies(words[name]) for name in words)]
    rows = np.random.default_rng(0).permutation(len(table))[:2000]
    X = np.nan_to_num(pd.concat(parts, axis=1).to_numpy(float))[rows]
    runs = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, min(31, len(np.unique(X, axis=0))))]
    amis = _amis(truths[:, rows], sorted(runs, key=lambda labels: -silhouette_score(X, labels))[:5])[0]
    return [(group, {"first": amis[0], "five": amis.max()}) for group in _groups(case)]


def new_rows(folder, case):
    table, truths = make(folder, case)
    seen, unseen = np.split(np.random.default_rng(0).permutation(len(table)), [4 * len(table) // 5])
    fitted = _explore(table.iloc[seen], ranker_for(case))
    predicted = _amis(truths[:, unseen], fitted.predict(table.iloc[unseen]))
    return [(case.group, {"on 80%": _amis(truths[:, seen], fitted).mean(), "on the other 20%": predicted.mean()})]


def refining(folder, case):
    (table, truths), started = make(folder, case), time.perf_counter()
    result = _explore(table, ranker_for(case))
    amis = _amis(truths[:1], result)[0]
    refined = result.refine(like=int(amis.argmax()))
    unguided = _explore(table, ranker_for(case), time_budget=time.perf_counter() - started)
    best = {name: _amis(truths[:1], own).max() for name, own in (("refined", refined), ("unguided", unguided))}
    return [(case.group, {"before": amis.max()} | best)]


def _fresh(seed):
    """No training table has this stream."""
    return np.random.default_rng([seed, 2**40])


def _named(generator):
    return f"{generator} (locked)" if generator in LOCKED_GENERATORS else generator


def false_alarms(seed):
    rows, options = [], SearchOptions()
    for name, (generator, _) in SINGLE.items():
        with threads(1):
            sample = prepare_for(as_source(generator(_fresh(seed))[0]), options).sample
            chance = fold_ranker(LOCKED).chance_of_structure(evidence_of_structure(sample, options))
        rows.append((_named(name), {"has_structure": chance > 0.5}))
    return rows


def clear_groups(seed):
    """The first result is right if it has as many clusters, and all but a few rows in their place."""
    rows, planted = [], partial(records.recorded_table, distance=7.0)
    for name, generator in {"planted": planted, "plain_pieces": shapes.plain_pieces, "strokes": shapes.strokes}.items():
        table, truth = generator(_fresh(seed))
        result = _explore(table, fold_ranker(LOCKED))
        agreement = adjusted_rand(truth[None], result[0].labels[None])[0, 0]
        is_right = result[0].n_clusters == truth.max() + 1 and agreement >= (0.9 if name == "planted" else 0.99)
        rows.append((_named(name), {"right": is_right, "results": len(result), "has_structure": result.has_structure}))
    return rows


def views(seed):
    X, truths = tables.views_table(_fresh(seed), rotated=bool(seed % 2))
    found = _amis(truths, _explore(X, fold_ranker(LOCKED))).max(axis=1)
    return [("rotated views" if seed % 2 else "views in columns", {"found": ami >= 0.9}) for ami in found]


def _rivals(folder):
    classed = [table for table in read_folder(folder / "datasets", "label") if table.group in ("real", "synthetic")]
    capped = [table.cut_to(1000, 0) for table in classed]
    study_explore(capped, CACHE / "rivals", list(STRATEGIES), ranker_for=ranker_without)


def _indices(folder):
    marked = read_folder(folder / "datasets", "label", marked_tables(folder / "datasets"))
    study_choose_k(marked + generated_tables(0), CACHE / "indices", ranker_for=ranker_without)


def main(folder, parts):
    cases = public_cases(folder)
    real = [case for case in cases if case.group == "real"]
    everything = {
        "shortlist": lambda: _print_means(partial(shortlist, folder), cases),
        "sweep": lambda: _print_means(partial(sweep, folder), [case for case in cases if case.is_real]),
        "new_rows": lambda: _print_means(partial(new_rows, folder), real),
        "refining": lambda: _print_means(partial(refining, folder), real),
        "false_alarms": lambda: _print_means(false_alarms, range(200)),
        "clear_groups": lambda: _print_means(clear_groups, range(150)),
        "views": lambda: _print_means(views, range(60)),
        "rivals": lambda: _rivals(folder),
        "indices": lambda: _indices(folder),
    }
    for part in parts or everything:
        print(f"# {part}", flush=True)
        everything[part]()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
