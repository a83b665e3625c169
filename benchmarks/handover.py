"""Finishing the job: edits, SQL, an outcome and `skyclust export`."""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.tree import DecisionTreeClassifier

import skyclust
from benchmarks.inputs import name_of, table, write_csv
from benchmarks.measuring import call, command, print_row

SHAPES = [(100, 2), (3000, 30), (3000, 500), (100_000, 2), (100_000, 30), (100_000, 30, "mixed")]
EDITS = {
    "rename": lambda clustering: clustering.rename({0: "Loyal"}),
    "merge": lambda clustering: clustering.merge([1, 2]),
    "split": lambda clustering: clustering.split(0),
}


def _explained(edit, clustering):
    """Explanations are made on first use, and nobody edits without looking."""
    return edit(clustering).names


def _first_merge(result):
    return skyclust.Result(replace(result._exploration))[0].merge([1, 2])


def _sql(clustering):
    """A clustering keeps its SQL, so each run takes a new one."""
    return clustering.rename({}).sql()


def handover(folder, tables):
    for shape in SHAPES:
        (frame, truth), name, saved = table(*shape), name_of(shape), folder / "result.skyclust"
        result = skyclust.explore(path := write_csv(frame, folder), n_clusters=6)
        first, numbers = result[0], frame.select_dtypes("number").fillna(0).to_numpy()
        result.save(saved)
        for word, edit in EDITS.items():
            peer = ("k-means", call(KMeans(2).fit, numbers[first.labels == 0])) if word == "split" else ()
            print_row(f"`{word}`, {name}", call(edit, first), *peer)
            target = "0.5 s" if len(frame) == 100_000 else ""
            print_row(f"`{word}` with its explanation, {name}", call(_explained, edit, first), target=target)
        print_row(f"a first `merge`, before anything is explained, {name}", call(_first_merge, result), target=target)
        tree = call(DecisionTreeClassifier(max_leaf_nodes=40).fit, numbers, first.labels)
        print_row(f"`sql`, {name}", call(_sql, first), "fitting a tree of 40 leaves", tree)
        print_row(f"summary, {name}", call(first.html))
        print_row(f"saving a model, {name}", call(first.save, folder / "model.skyclust"))
        edits = "--merge", "1,2", "--split", 0, "--name", "1=Loyal"
        print_row(f"`skyclust export`, {name}", command("export", saved, path, *edits, "--out", folder / "export"))

        frame = frame.assign(churn=np.random.default_rng(0).random(len(frame)) < 0.1 + 0.1 * truth)
        search = partial(skyclust.explore, frame)
        print_row(f"`outcome=`, {name}", call(search, outcome="churn"), "`exclude=`", call(search, exclude="churn"))
        words = "explore", write_csv(frame, folder), "--outcome", "churn", "--out", folder / "out"
        print_row(f"`skyclust explore --outcome`, {name}", command(*words))


GROUPS = {"handover": handover}
