"""The headline figures."""

import os
import shutil
import subprocess
import time

import pandas as pd
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import silhouette_score

import skyclust
from benchmarks import peers
from benchmarks.measuring import Measure, call, command, print_row, script
from skyclust.indices.registry import NBCLUST_INDICES

PENGUINS = "examples/penguins.csv"
NBCLUST = """
X <- as.matrix(read.csv(commandArgs(TRUE)[1])); pdf(NULL)
cat(system.time(capture.output(NbClust::NbClust(X, min.nc=2, max.nc=30, method="ward.D2")))[["elapsed"]])
"""


def blobs(n, d, centres=5):
    return make_blobs(n, d, centers=centres, cluster_std=2.0, random_state=0)


def paper(folder, tables):
    corners = [[0, 0], [0, 9], [9, 0], [9, 9]]
    sets = {path.name: pd.read_csv(path).filter(regex="^x").to_numpy(float) for path in tables} or {
        "four squares": make_blobs(1000, centers=corners, cluster_std=2, random_state=0)[0],
        "moons": make_moons(800, noise=0.08, random_state=0)[0] * 10,
        "blobs 600 x 7": blobs(600, 7)[0],
    }
    for name, X in sets.items():
        trials = peers.paper_trials(X)
        peers.paper_fits(X[:60], trials[:4])
        ours, theirs = call(skyclust.explore, X, strategy="paper"), call(peers.paper_fits, X, trials)
        print_row(f'`strategy="paper"`, {name}', ours, f"its {len(trials)} fits in scikit-learn", theirs, "100x")


def long_paper(folder, tables):
    ours = call(skyclust.explore, blobs(30_000, 30)[0], strategy="paper")
    print_row('`strategy="paper"`, 30,000 x 30, on a sample', ours, target="30 s")


def indices(folder, tables):
    from hdbscan import validity_index

    X = blobs(5000, 10)[0]
    stack = peers.kmeans_labelings(X)
    for name, peer, target in (("silhouette", silhouette_score, "20x"), ("dbcv", validity_index, "10x")):
        theirs = call(lambda peer=peer: [peer(X, labels) for labels in stack])
        print_row(
            f"{name} of 29 labelings, 5,000 x 10", call(skyclust.score, X, stack, [name]), peer.__name__, theirs, target
        )
    X, labels = blobs(20_000, 10)
    ours, theirs = call(skyclust.score, X, labels, ["silhouette"]), call(silhouette_score, X, labels)
    print_row("one silhouette, 20,000 x 10", ours, "silhouette_score", theirs, "3x, 500 MB")


def search(folder, tables):
    for n, d in ((100, 8), (300, 8), (2000, 12), (2000, 40), (20_000, 10)):
        X = blobs(n, d)[0]
        theirs, target = call(peers.sweep, X), "2x" if n > 100 else "1x"
        for function in (skyclust.explore, skyclust.choose_k):
            print_row(f"`{function.__name__}`, {n:,} x {d}", call(function, X), "k-means sweep", theirs, target)
    print_row("`explore`, penguins", call(skyclust.explore, PENGUINS), target="1 s")
    for budget in (0.5, 2, 10):
        ours = call(skyclust.explore, X, time_budget=budget)
        print_row(f"`explore`, 20,000 x 10, `time_budget={budget}`", ours, target="within 20%")
    for name, table in (("penguins", PENGUINS), ("20,000 x 10", X)):
        result, started = skyclust.explore(table), time.perf_counter()
        result.report(folder / "report.html")
        print_row(f"explanations and report, {name}", Measure(time.perf_counter() - started, 0), target="1 s")


def counting(folder, tables):
    X, options = blobs(2000, 10)[0], {"method": "ward.D2", "scale": False}
    theirs = None
    if shutil.which("Rscript"):
        pd.DataFrame(X).to_csv(folder / "blobs.csv", index=False)
        theirs = float(subprocess.check_output(["Rscript", "-e", NBCLUST, folder / "blobs.csv"]))
    for definitions in ("nbclust", "published"):
        ours = call(skyclust.choose_k, X, definitions=definitions, **options)
        print_row(f"26 {definitions} indices, ward.D2, 2,000 x 10", ours, "NbClust", theirs, "1000x")
    X = blobs(20_000, 10)[0]
    print_row("26 indices, ward.D2, 20,000 x 10", call(skyclust.choose_k, X, **options), target="60 s, 4 GB")
    ours = call(skyclust.choose_k, X, indices=[*NBCLUST_INDICES, "gamma", "gplus", "tau"], **options)
    print_row("the same with Gamma, Gplus and Tau", ours)


def startup(folder, tables):
    print_row("`skyclust --help`", command("--help"), target="0.3 s")
    words = ("explore", PENGUINS, "--out", folder / "out")
    ours, theirs = min(command(*words) for _ in range(3)), min(script(peers.SWEEP_SCRIPT, PENGUINS) for _ in range(3))
    print_row("command, penguins with report", ours, "a sweep script", theirs, "0.67x")
    first = command(*words, environment=os.environ | {"NUMBA_CACHE_DIR": str(folder / "kernels")})
    print_row("compiling on the first run", first._replace(seconds=first.seconds - ours.seconds), target="20 s")


GROUPS = {group.__name__: group for group in (startup, paper, long_paper, indices, search, counting)}
