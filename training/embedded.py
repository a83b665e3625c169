"""Tunes and measures the judging of text, embeddings and counts: `python -m training.embedded FOLDER`.

It needs none of the forests. With `--locked` it also reports the tables that no choice may rest on.
"""

import pickle
import zlib
from functools import cache
from itertools import product
from pathlib import Path

import click
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score

import skyclust
from skyclust.columns import sentences
from skyclust.indices.agreement import adjusted_mutual_information
from skyclust.ranking import embedded
from skyclust.ranking.shortlist import shortlist
from training.corpus import Case, read_public
from training.draws import log_uniform
from training.folds import CACHE

MODELS = ("sentences", "words")
COUNT_TABLES = ("authorship", "bacteria_mass_spectra", "blood_cells", "leaf_margins", "namibian_vegetation")
GRID = [embedded.Weights(*one) for one in product((0.5, 0.65, 0.8, 1.0), (0.0, 0.2, 0.4, 0.6), (0.0, 0.15, 0.3))]
_PARTS, _GENERATED = 3, 12


def is_locked(name):
    return Case("whole", "wide", name, 0, name).is_locked


@cache
def read_texts(folder, name):
    frame = pd.read_csv(Path(folder) / "corpus" / "text" / f"{name}.csv.gz", keep_default_na=False)
    return frame[["text"]], frame.label.factorize()[0]


def remember_vectors():
    """From now on, each text is embedded once for all runs of this module."""
    path, embed = CACHE / "sentence-vectors.pickle", sentences._Network.embed
    known = pickle.loads(path.read_bytes()) if path.exists() else {}

    def remembering(network, texts):
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, embed(network, new).astype(np.float32), strict=True))
            path.write_bytes(pickle.dumps(known))
        return np.array([known[text] for text in texts], float)

    sentences._Network.embed = remembering


def generated_counts(rng, n_types):
    """Overdispersed counts at unequal depths. Each type has its own levels in a few columns."""
    n, width = int(rng.integers(200, 1500)), int(rng.integers(300, 2000))
    truth = rng.choice(n_types, n, p=rng.dirichlet(np.full(n_types, 4.0)))
    changes = rng.normal(0, rng.uniform(1, 2), (n_types, width)) * (rng.random((n_types, width)) < 0.1)
    rates = np.exp(rng.normal(rng.uniform(-3, -1), 1.2, width) + changes)[truth] * rng.lognormal(0, 0.5, (n, 1))
    return csr_array(rng.poisson(rates * rng.gamma(4, 0.25, rates.shape))), truth


def generated_vectors(rng, n_types):
    """Clouds with a few long axes each, as topics have. In some, rows follow a few templates."""
    n, width = int(rng.integers(150, 1500)), int(rng.integers(64, 256))
    truth = rng.choice(n_types, n, p=rng.dirichlet(np.full(n_types, 4.0)))
    axes = rng.normal(0, rng.uniform(0, 0.5), (n_types, 5, width))
    points = rng.normal(0, rng.uniform(0.5, 1.2), (n_types, width))[truth] + rng.normal(size=(n, width))
    if n_types > 1 and rng.random() < 0.5:
        points += rng.normal(0, 0.6, (n_types, 5, width))[truth, rng.integers(5, size=n)]
    return pd.DataFrame({"vector": list(points + np.einsum("na,naw->nw", rng.normal(size=(n, 5)), axes[truth]))}), truth


def shuffled_words(rng, table):
    """The same words and lengths, and no subjects."""
    words = rng.permutation(" ".join(table.text).split())
    return table.assign(text=list(map(" ".join, np.split(words, table.text.str.split().str.len().cumsum()[:-1]))))


def cases(folder, locked):
    """Each one's kind, family and form, then its table, options and truth. One population has no truth."""
    manifest = pd.read_csv(Path(folder) / "corpus" / "manifest.csv")
    for name, model in product(manifest.name[manifest.kind == "text"], MODELS):
        if is_locked(name) != locked:
            continue
        (table, truth), rng = read_texts(folder, name), np.random.default_rng(zlib.crc32(name.encode()))
        yield model, name, "whole", table, {"text_model": model}, truth
        for _ in range(0 if locked else _PARTS):
            classes = rng.choice(truth.max() + 1, rng.integers(3, truth.max() + 2), replace=False)
            rows = rng.permutation(np.flatnonzero(np.isin(truth, classes)))[: rng.integers(200, 1500)]
            yield model, name, "part", table.iloc[rows], {"text_model": model}, truth[rows]
        if model == "words":
            yield model, name, "single", shuffled_words(rng, table[:1000]), {}, None
    for name in (name for name in COUNT_TABLES if is_locked(name) == locked):
        table, truths = read_public(folder, "wide", name)
        yield "counts", name, "whole", csr_array(table.to_numpy(float)), {}, truths[0]
    for (kind, make), seed in product(
        {"counts": generated_counts, "vectors": generated_vectors}.items(), range(_GENERATED)
    ):
        rng = np.random.default_rng([seed, locked])
        table, truth = make(rng, int(log_uniform(rng, 2, 20)))
        yield kind, f"{kind} {seed % 3}", "generated", table, {}, truth
        yield kind, f"{kind} {seed % 3}", "single", make(rng, 1)[0], {}, None


def searched(kind, family, form, table, options, truth):
    result = skyclust.explore(table, n_jobs=1, **options)
    found = {"kind": kind, "family": family, "form": form, "has_structure": result.has_structure}
    pool, rows = result._exploration.pool, result._exploration.table.rows
    if truth is None:
        return found
    amis, traits = (
        adjusted_mutual_information(truth[None, rows], pool.labels)[0],
        embedded.traits(pool.main.geometry, pool.labels),
    )
    listed = [adjusted_mutual_info_score(truth, one.labels) for one in result]
    by_weights = np.array([amis[shortlist(pool.labels, embedded.merit(traits, one), 1)[0]] for one in GRID])
    found |= {"first": listed[0], "listed": max(listed), "pool": amis.max(), "by_weights": by_weights}
    return found | {"k": result[0].n_clusters, "classes": len(set(truth))}


def best_weights(runs):
    """Each kind and form of table counts the same."""
    return int(
        np.mean([np.mean(list(own.by_weights), axis=0) for _, own in runs.groupby(["kind", "form"])], axis=0).argmax()
    )


def peers(folder, name):
    from hdbscan import HDBSCAN
    from sklearn.cluster import KMeans
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize
    from umap import UMAP

    table, truth = read_texts(folder, name)
    vectors, kmeans = (
        sentences.TextModel("sentences").embed(list(table.text)),
        KMeans(truth.max() + 1, n_init=10, random_state=0),
    )
    layout = UMAP(n_components=5, min_dist=0.0, metric="cosine", random_state=0, n_jobs=1).fit_transform(vectors)
    weighted = TfidfVectorizer(sublinear_tf=True, min_df=2, stop_words="english").fit_transform(table.text)
    reduced = TruncatedSVD(min(100, weighted.shape[1] - 1), random_state=0).fit_transform(weighted)
    found = {
        "UMAP, HDBSCAN": HDBSCAN(min_cluster_size=10).fit_predict(layout),
        "UMAP, k-means told k": kmeans.fit_predict(layout),
        "TF-IDF, k-means told k": kmeans.fit_predict(normalize(reduced)),
    }
    return {peer: adjusted_mutual_info_score(truth, labels) for peer, labels in found.items()}


@click.command()
@click.argument("folder")
@click.option("--locked", is_flag=True)
@click.option("--peers", "with_peers", is_flag=True)
def main(folder, locked, with_peers):
    pd.set_option("display.width", 200, "display.max_columns", 20)
    CACHE.mkdir(exist_ok=True)
    remember_vectors()
    runs = pd.DataFrame([searched(*case) | {"locked": own} for own in {False, locked} for case in cases(folder, own)])
    runs.to_pickle(CACHE / "embedded-runs.pickle")
    scored = runs[runs.form != "single"].copy()
    tuning = scored[~scored.locked]
    scored["out_of_fold"] = [
        run.by_weights[best_weights(tuning[tuning.family != run.family])] for run in scored.itertuples()
    ]
    figures = ["out_of_fold", "first", "listed", "pool", "k", "classes"]
    print(f"Best: {GRID[best_weights(tuning)]}. Shipped, as in the column `first`: {embedded.WEIGHTS}.\n")
    print(scored[scored.form == "whole"].set_index(["kind", "family", "locked"])[figures].sort_index().round(3), "\n")
    for keys in (["kind", "form", "locked"], ["kind", "form"])[: 1 + locked]:
        print(scored.groupby(keys)[figures].mean().round(3), "\n")
    print(runs.groupby(["kind", "form", "locked"]).has_structure.agg(["sum", "size"]), "\n")
    if with_peers:
        names = scored.family[(scored.kind == "words") & (scored.form == "whole")]
        table = pd.DataFrame({name: peers(folder, name) for name in names})
        print(table.assign(mean=table.mean(axis=1)).T.round(3))


if __name__ == "__main__":
    main()
