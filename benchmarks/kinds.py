"""Text, a sparse matrix and a log, each against its target."""

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import skyclust
from benchmarks.measuring import call, command, print_row, script
from skyclust.columns.sentences import TextModel
from tests.texts import messages

# The library's own way: sorted by length, in padded batches of 32, on its own threads.
_PLAIN_EMBEDDING = """
import json, sys, time, numpy as np, onnxruntime, tokenizers
from huggingface_hub import hf_hub_download
names = "tokenizer.json", "onnx/model.onnx"
files = [hf_hub_download("Xenova/all-MiniLM-L6-v2", name, local_files_only=True) for name in names]
tokenizer = tokenizers.Tokenizer.from_str(json.dumps(json.load(open(files[0])) | {"padding": None})).compile()
session = onnxruntime.InferenceSession(files[1])
tokens = sorted((one.ids for one in tokenizer.encode_batch(open(sys.argv[1]).read().splitlines())), key=len)
for start in range(0, len(tokens), 32):
    batch = tokens[start : start + 32]
    ids = np.array([own + [0] * (len(batch[-1]) - len(own)) for own in batch])
    session.run(None, {"input_ids": ids, "attention_mask": np.sign(ids), "token_type_ids": 0 * ids})
"""
_OUR_EMBEDDING = """
import sys
from skyclust.base.threads import threads
from skyclust.columns.sentences import TextModel
with threads(None):
    TextModel("sentences").embed(open(sys.argv[1]).read().splitlines())
"""
_SPARSE = """
import sys, scipy.sparse, skyclust
assert skyclust.explore(scipy.sparse.load_npz(sys.argv[1]))[0].names
"""
_LOG = "import sys, skyclust; skyclust.explore(sys.argv[1], group_by='customer_id')"
_LOG_IN_POLARS = """
import sys, polars as pl, skyclust
log = pl.scan_csv(sys.argv[1], try_parse_dates=True) if sys.argv[1].endswith("csv") else pl.scan_parquet(sys.argv[1])
date, amounts = pl.col("date"), pl.col("amount", "items")
rows = log.group_by("customer_id", maintain_order=True).agg(
    pl.len(), amounts.sum().name.prefix("total "), amounts.mean().name.prefix("mean "),
    date.min().alias("first"), date.max().alias("last"),
    *[(pl.col("channel") == level).mean().alias(level) for level in ("phone", "shop", "web")],
).with_columns(**{end: (pl.col("last").max() - pl.col(end)).dt.total_days() for end in ("first", "last")})
skyclust.explore(rows.collect(), roles={"customer_id": "name"})
"""


def _umap_then_hdbscan(vectors):
    """As in BERTopic's defaults, on all cores."""
    from hdbscan import HDBSCAN
    from umap import UMAP

    HDBSCAN(min_cluster_size=10).fit_predict(UMAP(n_components=5, min_dist=0.0, metric="cosine").fit_transform(vectors))


def text(folder, tables):
    texts = list(dict.fromkeys(messages(4000)[0]))[:2000]
    (path := folder / "texts.txt").write_text("\n".join(texts))
    ours, theirs = script(_OUR_EMBEDDING, path), script(_PLAIN_EMBEDDING, path)
    print_row("embed 2,000 texts, as a script", ours, "ONNX Runtime", theirs, "as fast")
    vectors = TextModel("sentences").embed(texts)
    table = pd.DataFrame({"text": texts, "vector": list(vectors)})
    _umap_then_hdbscan(vectors[:300])
    theirs = call(_umap_then_hdbscan, vectors)
    print_row("search 2,000 embedded texts", call(skyclust.explore, table), "UMAP, HDBSCAN, compiled", theirs, "3x")
    print_row("search and name them", call(lambda: skyclust.explore(table)[0].names), "the same, with no names", theirs)
    for n in (2000, 100_000):
        pd.DataFrame({"text": messages(n)[0]}).to_csv(path := folder / "texts.csv", index=False)
        print_row(f"`skyclust explore`, {n:,} texts by words", command("explore", path, "--out", folder / "out"))


def counts(n=100_000, width=30_000, n_types=12):
    """1% of the cells are filled, and a sixth of those in columns that the row's type favours."""
    rng, each = np.random.default_rng(0), width // 100
    types, steps = rng.integers(n_types, size=(n, 1)), rng.integers(100, size=(n, each), dtype=np.int32)
    is_favoured = rng.random((n, each), np.float32) < 1 / 6
    places = 100 * np.arange(each, dtype=np.int32) + np.where(is_favoured, types.astype(np.int32), steps)
    values = 1 + rng.poisson(0.5, n * each).astype(np.float32)
    return sparse.csr_array((values, places.ravel(), np.arange(n + 1, dtype=np.int32) * each), (n, width))


def matrix(folder, tables):
    sparse.save_npz(path := folder / "counts.npz", counts(), compressed=False)
    print_row("search and name 100,000 x 30,000 at 1%, as a script", script(_SPARSE, path), target="30 s, 2 GB")


def purchases(n=10_000_000, n_customers=500_000):
    rng = np.random.default_rng(0)
    who = (n_customers * rng.random(n) ** 2).astype(int)
    columns = {
        "customer_id": who + 10**6,
        "date": np.datetime64("2023-01-01") + np.sort(rng.integers(730, size=n)),
        "amount": rng.lognormal(3 + who % 3, 0.5).round(2),
        "items": 1 + rng.poisson(1, n),
        "channel": pl.Series(["phone", "shop", "web"]).gather((who + (rng.random(n) < 0.2)) % 3),
    }
    return pl.DataFrame(columns)


def log(folder, tables):
    frame = purchases()
    frame.write_parquet(folder / "log.parquet")
    frame.write_csv(folder / "log.csv")
    for path in (folder / "log.parquet", folder / "log.csv"):
        ours, theirs = script(_LOG, path), script(_LOG_IN_POLARS, path)
        work = f"roll up and search 10 million records of {path.suffix[1:]}, as a script"
        print_row(work, ours, "Polars, then the search", theirs, "0.5x, 2 GB")


GROUPS = {group.__name__: group for group in (text, matrix, log)}
