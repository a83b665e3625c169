"""Tables of many shapes: six unequal groups with heavy tails."""

import numpy as np
import pandas as pd
import polars as pl

SHAPES = [(n, d) for d in (2, 30) for n in (100, 3000, 30_000, 300_000)]
SHAPES += [(30_000, 30, "mixed"), (300_000, 30, "mixed"), (30_000, 30, "duplicates")]
SHAPES += [(n, 500) for n in (100, 3000, 30_000, 300_000)]


def table(n, d, kind="numbers"):
    """A frame and its true labels. A mixed one has blanks, a category, a text ID and a date."""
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


def name_of(shape):
    return " ".join([f"{shape[0]:,} x {shape[1]}", *shape[2:]])


def write_csv(frame, folder):
    pl.from_pandas(frame).write_csv(path := folder / "table.csv")
    return path
