"""Long and wide tables, from a file to a file."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from pyarrow import csv, parquet

import skyclust
from benchmarks import peers
from benchmarks.inputs import table, write_csv
from benchmarks.measuring import call, command, print_row, script
from benchmarks.targets import blobs

_BATCH_ROWS = 500_000
_ON_DASK = """
import dask.dataframe as dd
from distributed import Client, LocalCluster
import skyclust
with LocalCluster(host="127.0.0.1", threads_per_worker=1, dashboard_address=None) as cluster, Client(cluster):
    result = skyclust.explore(dd.read_parquet(sys.argv[1], split_row_groups=2))
    assert len(result[0].labels) == int(sys.argv[2])
"""


def _write_groups(path, n_rows, n_columns=20):
    """Eight round groups."""
    centres, rng = np.random.default_rng(0).uniform(-10, 10, (8, n_columns)), np.random.default_rng(1)
    schema = pa.schema([(f"x{column}", pa.float64()) for column in range(n_columns)])
    is_text = path.suffix == ".csv"
    with csv.CSVWriter(path, schema) if is_text else parquet.ParquetWriter(path, schema, use_dictionary=False) as file:
        for _ in range(n_rows // _BATCH_ROWS):
            points = centres[rng.integers(0, 8, _BATCH_ROWS)] + rng.normal(0, 2, (_BATCH_ROWS, n_columns))
            file.write_table(pa.table(list(points.T), schema=schema))
    return path


def _explore(path):
    return command("explore", path, "--out", path.with_name(f"{path.name}-clusters"))


def scale(folder, tables):
    path = _write_groups(folder / "large.parquet", 1_000_000)
    X = np.ascontiguousarray(pd.read_parquet(path))
    print_row("`explore`, array 1,000,000 x 20", call(skyclust.explore, X), "k-means sweep", call(peers.sweep, X), "1x")
    print_row("command, Parquet 1,000,000 x 20", _explore(path), target="30 s, 2 GB")
    path = _write_groups(folder / "large.csv", 1_000_000)
    theirs = script(peers.POLARS_SCRIPT, path, folder / "theirs.csv")
    print_row("command, CSV 1,000,000 x 20", _explore(path), "Polars and nine k-means fits", theirs, "2x")
    frame = table(300_000, 30)[0]
    pl.from_pandas(frame).write_ndjson(path := folder / "table.jsonl")
    print_row("command, JSON Lines 300,000 x 30", _explore(path), "on CSV", _explore(write_csv(frame, folder)), "0.67x")
    for name, (n, d) in (("embeddings", (5000, 768)), ("expression data", (200, 20_000))):
        np.save(path := folder / f"{name}.npy", blobs(n, d)[0])
        print_row(f"command, {name} {n:,} x {d:,}", _explore(path), target="20 s")


def ten_million(folder, tables):
    for kind in ("parquet", "csv"):
        path = _write_groups(folder / f"large.{kind}", 10_000_000)
        print_row(f"command, {kind} 10,000,000 x 20", _explore(path), target="10 times the time, 2 GB")


def hundred_million(folder, tables):
    path = _write_groups(folder / "large.parquet", 10**8, 5)
    print_row("command, Parquet 100,000,000 x 5", _explore(path), target="2 GB")
    print_row("`explore` on a local Dask cluster, the same; memory of the caller", script(_ON_DASK, path, 10**8))


GROUPS = {group.__name__: group for group in (scale, ten_million, hundred_million)}
