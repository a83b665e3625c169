"""Every public feature, on inputs of many shapes, beside the fastest peer that has it."""

from functools import partial

import fastcluster
import numpy as np
import pandas as pd
import polars as pl
from sklearn import metrics

import skyclust
from benchmarks import peers
from benchmarks.measuring import call, command, print_row
from skyclust.counting.ladders import NBCLUST_METHODS
from skyclust.geometry.metrics import DISTANCES
from skyclust.indices.registry import INDICES
from skyclust.strategies.registry import STRATEGIES


def table(n, d, kind="numbers"):
    rng = np.random.default_rng([n, d])
    labels = rng.choice(6, n, p=[0.35, 0.25, 0.2, 0.1, 0.05, 0.05])
    X = rng.normal(0, 3, (6, d))[labels] + rng.standard_t(6, (n, d))
    frame = pd.DataFrame(X.round(5), columns=[f"c{column}" for column in range(d)])
    if kind == "mixed":
        frame = frame.mask(rng.random(frame.shape) < 0.02)
        frame["c0"], frame["c1"] = rng.choice(list("abcde"), n), [f"id-{row}" for row in range(n)]
        frame["c2"] = (np.datetime64("2024-01-01") + rng.integers(0, 700, n)).astype(str)
    if kind == "duplicates":
        rows = rng.integers(0, n // 50, n)
        frame, labels = frame.iloc[rows], labels[rows]
    return frame, labels


SHAPES = [(100, 2), (3000, 2), (30_000, 2), (300_000, 2), (100, 30), (3000, 30), (30_000, 30), (300_000, 30)]
SHAPES += [(100, 500), (3000, 500), (30_000, 500), (30_000, 30, "mixed"), (30_000, 30, "duplicates")]


def name_of(shape):
    return " ".join([f"{shape[0]:,} x {shape[1]}", *shape[2:]])


def reading(folder, tables):
    formats = {
        "csv": (partial(pd.DataFrame.to_csv, index=False), pl.read_csv),
        "parquet": (pd.DataFrame.to_parquet, pl.read_parquet),
        "jsonl": (partial(pd.DataFrame.to_json, orient="records", lines=True), pl.read_ndjson),
        "xlsx": (partial(pd.DataFrame.to_excel, index=False), partial(pd.read_excel, engine="calamine")),
        "npy": (lambda frame, path: np.save(path, frame), np.load),
    }
    for n in (3000, 300_000):
        for ending, (write, peer) in formats.items():
            frame, path = table(min(n, 10_000) if ending == "xlsx" else n, 30)[0], folder / f"table.{ending}"
            write(frame, path)
            ours, library = (
                call(lambda path=path: skyclust.read_table(path).whole(10**6)),
                {"xlsx": "pandas", "npy": "NumPy"},
            )
            print_row(f"read {ending}, {name_of(frame.shape)}", ours, library.get(ending, "Polars"), call(peer, path))


def shapes(folder, tables):
    for shape in SHAPES:
        frame, name = table(*shape)[0], name_of(shape)
        theirs = call(peers.sweep, frame) if len(shape) == 2 and shape[0] <= 3000 else None
        print_row(f"`explore`, {name}", call(skyclust.explore, frame), "k-means sweep" if theirs else "", theirs)
        print_row(f"`choose_k`, {name}", call(skyclust.choose_k, frame), "k-means sweep" if theirs else "", theirs)


def results(folder, tables):
    for shape in [(100, 2), (3000, 30), (3000, 500), (30_000, 30, "mixed"), (300_000, 30)]:
        (frame, labels), name, saved = table(*shape), name_of(shape), folder / "run.skyclust"
        result = skyclust.explore(frame)
        steps = {
            "explanations": lambda result=result: result.select("coverage")[0].title,
            "report": partial(result.report, folder / "report.html"),
            "`refine`": partial(result.refine, like=0),
            "`save`": partial(result.save, saved),
            "`load`": partial(skyclust.load, saved),
            "`predict`": partial(result.predict, frame),
        }
        for step, function in steps.items():
            print_row(f"{step}, {name}", call(function))
        frame.assign(label=labels).to_csv(path := folder / "table.csv", index=False)
        for words in (
            ("explore", path, "--exclude", "label", "--out", folder / "out"),
            ("refine", saved, path, "--like", 1, "--out", folder / "out"),
            ("assign", saved, path, "--out", folder / "assigned.csv"),
            ("choose-k", path, "--exclude", "label"),
            ("score", path, "--labels", "label", "--indices", "silhouette" if len(frame) < 10**5 else "ccc"),
        ):
            print_row(f"`skyclust {words[0]}`, {name}", command(*words, repeat=False))


def strategies(folder, tables):
    for shape in [(100, 2), (3000, 30)]:
        for strategy in list(STRATEGIES)[1:]:
            print_row(
                f"strategy {strategy}, {name_of(shape)}", call(skyclust.explore, table(*shape)[0], strategy=strategy)
            )


def each_index(folder, tables):
    from hdbscan import validity_index

    others = {name: getattr(metrics, f"{name}_score") for name in ("silhouette", "calinski_harabasz", "davies_bouldin")}
    others["dbcv"] = validity_index
    for shape in [(100, 2), (3000, 30), (3000, 500), (30_000, 2), (300_000, 30)]:
        frame, labels = table(*shape)
        X = np.ascontiguousarray(frame)
        for name, index in INDICES.items():
            is_too_large = index.most_rows and len(X) > index.most_rows / 5
            is_shown = name in others or shape in [(3000, 30), (30_000, 2)]
            if is_shown and not index.needs_neighbours and not is_too_large:
                theirs = (
                    call(others[name], X, labels) if name in others and (name != "dbcv" or len(X) == 3000) else None
                )
                print_row(
                    f"{name}, {name_of(shape)}",
                    call(skyclust.score, X, labels, [name]),
                    others[name].__name__ if theirs else "",
                    theirs,
                )


def _peer_vote(X):
    """Python has no NbClust, so this is the tree and only scikit-learn's three indices."""
    from scipy.cluster.hierarchy import fcluster

    tree = fastcluster.linkage(X, "ward")
    for labels in (fcluster(tree, k, "maxclust") for k in range(2, 31)):
        for index in (metrics.silhouette_score, metrics.calinski_harabasz_score, metrics.davies_bouldin_score):
            index(X, labels)


def each_method(folder, tables):
    for shape in [(100, 2), (3000, 500), (3000, 30)]:
        X = np.ascontiguousarray(table(*shape)[0])
        ours = call(skyclust.choose_k, X, method="ward.D2")
        print_row(f"26 indices, ward.D2, {name_of(shape)}", ours, "3 indices in scikit-learn", call(_peer_vote, X))
    for option, values in (("method", NBCLUST_METHODS), ("metric", list(DISTANCES)[1:])):
        for value in values:
            ours = call(skyclust.choose_k, X, exponent=3, **{option: value})
            print_row(f"26 indices, {value}, {name_of(shape)}", ours)


GROUPS = {group.__name__: group for group in (reading, shapes, results, strategies, each_index, each_method)}
