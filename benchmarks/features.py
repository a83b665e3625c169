"""Every public feature, on inputs of many shapes, beside the fastest peer that has it."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
from sklearn import metrics

import skyclust
from benchmarks import peers
from benchmarks.inputs import SHAPES, name_of, table, write_csv
from benchmarks.measuring import call, command, print_row, script
from skyclust.counting.votes import DISTANCES, NBCLUST_METHODS
from skyclust.indices.registry import INDICES
from skyclust.search.strategies import STRATEGIES

_QUICK_GZIP = {"method": "gzip", "compresslevel": 1}
_CSV_READERS = {"Polars": pl.read_csv, "PyArrow": pyarrow.csv.read_csv}
FORMATS = {
    "csv": (partial(pd.DataFrame.to_csv, index=False), _CSV_READERS),
    "csv.gz": (partial(pd.DataFrame.to_csv, index=False, compression=_QUICK_GZIP), _CSV_READERS),
    "decimal-commas.csv": (
        partial(pd.DataFrame.to_csv, index=False, sep=";", decimal=","),
        {"Polars": partial(pl.read_csv, separator=";", decimal_comma=True)},
    ),
    "parquet": (pd.DataFrame.to_parquet, {"Polars": pl.read_parquet, "PyArrow": pyarrow.parquet.read_table}),
    "jsonl": (
        partial(pd.DataFrame.to_json, orient="records", lines=True),
        {"Polars": pl.read_ndjson, "PyArrow": pyarrow.json.read_json},
    ),
    "xlsx": (partial(pd.DataFrame.to_excel, index=False), {"pandas": partial(pd.read_excel, engine="calamine")}),
    "npy": (lambda frame, path: np.save(path, np.ascontiguousarray(frame)), {"NumPy": np.load}),
}
_SCIPY_METHODS = {"ward.D": "ward", "ward.D2": "ward", "mcquitty": "weighted"}


def _read(path):
    return [batch.n_rows for batch in skyclust.read_table(path).read(False)]


def reading(folder, tables):
    for shape in [(100, 30), (3000, 30), (30_000, 30), (300_000, 30), (3000, 500), (300_000, 30, "mixed")]:
        frame = table(*shape)[0]
        for ending, (write, others) in FORMATS.items():
            if (ending == "xlsx" and frame.size > 10**6) or (ending == "npy" and "mixed" in shape):
                continue
            write(frame, path := folder / f"table.{ending}")
            ours = call(_read, path)
            for name, peer in others.items():
                print_row(f"read {ending}, {name_of(shape)}", ours, name, call(peer, path))
            whole = command("explore", path, "--out", folder / "out", repeat=False)
            print_row(f"`skyclust explore`, {ending}, {name_of(shape)}", whole)


def shapes(folder, tables):
    for shape in SHAPES:
        frame, name = table(*shape)[0], name_of(shape)
        is_huge = frame.size > 20_000_000
        peer, theirs = "k-means sweep", call(peers.sweep, frame.select_dtypes("number").fillna(0))
        for function in (skyclust.explore, skyclust.choose_k):
            print_row(f"`{function.__name__}`, {name}", call(function, frame), peer, theirs)
        if not is_huge:
            path = write_csv(frame, folder)
            peer, theirs = "a sweep script", script(peers.SWEEP_SCRIPT, path)
            print_row(f"`skyclust explore`, {name}", command("explore", path, "--out", folder / "out"), peer, theirs)
            print_row(f"`skyclust choose-k`, {name}", command("choose-k", path), peer, theirs)


def results(folder, tables):
    for shape in SHAPES[:-1]:
        frame, name, saved = table(*shape)[0], name_of(shape), folder / "run.skyclust"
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
        path = write_csv(frame, folder)
        for words in (
            ("refine", saved, path, "--like", 1, "--out", folder / "out"),
            ("assign", saved, path, "--out", folder / "assigned.csv"),
        ):
            print_row(f"`skyclust {words[0]}`, {name}", command(*words, repeat=False))


def strategies(folder, tables):
    for shape in [(100, 2), (3000, 30), (3000, 500), (30_000, 2)]:
        frame, name = table(*shape)[0], name_of(shape)
        for strategy in list(STRATEGIES)[1:]:
            print_row(f"strategy {strategy}, {name}", call(skyclust.explore, frame, strategy=strategy))
            if shape == (3000, 30):
                words = "explore", write_csv(frame, folder), "--strategy", strategy, "--out", folder / "out"
                print_row(f"`skyclust explore --strategy {strategy}`, {name}", command(*words, repeat=False))


def each_index(folder, tables):
    from hdbscan import validity_index

    others = {name: getattr(metrics, f"{name}_score") for name in ("silhouette", "calinski_harabasz", "davies_bouldin")}
    for shape in [
        (100, 2),
        (100, 500),
        (3000, 30),
        (3000, 500),
        (30_000, 2),
        (30_000, 30, "duplicates"),
        (300_000, 30),
    ]:
        frame, labels = table(*shape)
        X, path = np.ascontiguousarray(frame), write_csv(frame.assign(label=labels), folder)
        peer_of = others | ({"dbcv": validity_index} if len(X) == 3000 else {})
        for name, index in INDICES.items():
            if index.needs_neighbours or (index.most_rows and len(X) > index.most_rows / 5):
                continue
            peer, theirs = (peer_of[name].__name__, call(peer_of[name], X, labels)) if name in peer_of else ("", None)
            print_row(f"{name}, {name_of(shape)}", call(skyclust.score, X, labels, [name]), peer, theirs)
            if shape == (3000, 30) or name in others:
                peer, theirs = ("a script", script(peers.SCORE_SCRIPT, path, name)) if name in others else ("", None)
                ours = command("score", path, "--labels", "label", "--indices", name)
                print_row(f"`skyclust score`, {name}, {name_of(shape)}", ours, peer, theirs)


def each_method(folder, tables):
    settings = [("method", name, {"method": _SCIPY_METHODS.get(name, name)}) for name in NBCLUST_METHODS]
    settings += [("metric", name, {"metric": DISTANCES[name]}) for name in list(DISTANCES)[1:]]
    for shape in [(100, 2), (3000, 30), (3000, 500), (30_000, 2)]:
        frame, name = table(*shape)[0], name_of(shape)
        X, path = np.ascontiguousarray(frame), write_csv(frame, folder)
        for option, value, in_scipy in settings if len(X) <= 3000 else settings[:3:2]:
            exponent = 3 if value == "minkowski" else 2
            peer, theirs = ("3 indices", call(peers.vote, X, **in_scipy)) if len(X) <= 3000 else ("", None)
            ours = call(skyclust.choose_k, X, exponent=exponent, **{option: value})
            print_row(f"26 indices, {value}, {name}", ours, peer, theirs)
            if shape == (3000, 30):
                ours = command("choose-k", path, f"--{option}", value, "--exponent", exponent)
                print_row(f"`skyclust choose-k`, {value}, {name}", ours)


GROUPS = {group.__name__: group for group in (reading, shapes, results, strategies, each_index, each_method)}
