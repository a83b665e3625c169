"""Sparse matrices, AnnData, vectors and embeddings; and tables that are transposed or cut by a range of columns."""

import json
import sys
import tracemalloc

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score as ami

import skyclust
from tests.tables import PENGUINS
from tests.texts import cells, messages

COUNTS, TYPES = cells()
GENES = [f"gene{number}" for number in range(COUNTS.shape[1])]
TEXTS, SUBJECTS = messages(120)
_RNG = np.random.default_rng(0)
VECTORS = _RNG.normal(size=(4, 80))[SUBJECTS] + _RNG.normal(size=(120, 80))


def annotated(counts, types):
    about = pd.DataFrame({"kind": pd.Categorical(types)}, index=[f"cell-{row}" for row in range(len(types))])
    return anndata.AnnData(sparse.csr_matrix(counts), about, pd.DataFrame(index=GENES))


@pytest.fixture(scope="module")
def result():
    return skyclust.explore(annotated(COUNTS, TYPES))


def test_cells_group_by_type_and_not_by_depth_and_are_named_by_their_markers(result):
    assert ami(TYPES, result[0].labels) > 0.97 and result[0].explanation.matches.keys() == {"kind"}
    assert result.row_names[:2] == ["cell-0", "cell-1"] and result.roles["kind"] is None
    for cluster in result[0].clusters:
        markers, members = cluster.name.split(", "), result[0].labels == cluster.number
        assert {GENES.index(name) // 10 for name in markers} == {TYPES[cluster.typical_rows[0]]}
        assert cluster.profile[markers[0]].mean == pytest.approx(COUNTS[members][:, [GENES.index(markers[0])]].mean())


def test_a_saved_model_matches_new_columns_by_name(result, tmp_path):
    result[0].save(tmp_path / "model.skyclust")
    model, (counts, types) = skyclust.load(tmp_path / "model.skyclust"), cells(100, seed=1)
    new = annotated(counts, types)
    assert ami(types, labels := model.predict(new)) > 0.9
    assert (model.predict(new[:, ::-1].copy()) == labels).all()
    with pytest.raises(skyclust.InputError, match="matrix lacks"):
        model.predict(new[:, :300].copy())
    with pytest.raises(skyclust.InputError, match="raw counts"):
        model.predict(annotated(counts.log1p(), types))


@pytest.mark.parametrize("form", [sparse.csc_matrix, sparse.coo_array, sparse.csr_array.toarray])
def test_the_format_and_the_order_of_rows_and_columns_change_nothing(result, form):
    rows, columns = (np.random.default_rng(0).permutation(size) for size in COUNTS.shape)
    shuffled = skyclust.explore(form(COUNTS[rows][:, columns]))[0]
    assert ami(shuffled.labels, result[0].labels[rows]) == pytest.approx(1)


def test_a_matrix_is_never_made_dense_nor_changed():
    wide = sparse.hstack([COUNTS, sparse.csr_array((COUNTS.shape[0], 1_000_000))], format="csr", dtype=float)
    before = wide.copy()
    tracemalloc.start()
    labels = skyclust.explore(wide, n_jobs=1)[0].rename({0: "explained"}).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ami(TYPES, labels) > 0.97 and peak < 8 * np.prod(wide.shape) / 10 and not (wide != before).nnz


def test_a_long_matrix_is_sampled_and_labelled_in_batches(monkeypatch):
    monkeypatch.setattr("skyclust.columns.sampling.probe_size", lambda *_: 500)
    monkeypatch.setattr("skyclust.io.table._CELLS_PER_BATCH", 10)
    counts, types = cells(2500, 200)
    first = skyclust.explore(counts)[0]
    assert ami(types, first.labels) > 0.9 and first.clusters[0].rule.precision > 0.7


def test_counts_from_one_population_have_no_clusters():
    assert not skyclust.explore(cells(boost=1.0)[0]).has_structure


def test_empty_rows_get_no_cluster_and_an_empty_matrix_is_refused():
    assert skyclust.explore(sparse.vstack([COUNTS[:99], COUNTS[:1] * 0]))[0].labels[-1] == -1
    for matrix in (COUNTS * 0, COUNTS[:0], COUNTS * 1j, sparse.coo_array((9, 10**9)), sparse.eye_array(99)):
        with pytest.raises(skyclust.InputError):
            skyclust.explore(matrix)


def test_a_file_goes_from_one_command_to_labels_without_its_matrix(result, run, monkeypatch):
    scaled = annotated(COUNTS, TYPES)
    scaled.raw, scaled.X = scaled.copy(), COUNTS.toarray() - 1.0
    scaled.write_h5ad("cells.h5ad")
    assert result[0].names[0] in run("explore", "cells.h5ad").stdout
    written = pd.read_csv("cells-clusters/labels.csv")
    assert (
        list(written)[:3] == ["obs_names", "kind", "clustering_1"] and (written.clustering_1 == result[0].labels).all()
    )
    run("export", "cells-clusters/result.skyclust", "cells.h5ad", "--merge", "0,1")
    monkeypatch.setitem(sys.modules, "anndata", None)
    assert "skyclust[anndata]" in run("explore", "cells.h5ad", status=2).output


def as_columns(table):
    return table.drop(columns="vector").join(pd.DataFrame(VECTORS).add_prefix("emb_"))


def in_csv(table):
    table.assign(vector=[json.dumps(row.tolist()) for row in VECTORS]).to_csv("table.csv", index=False)
    return "table.csv"


def in_parquet(table):
    table.to_parquet("table.parquet")
    return "table.parquet"


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, as_columns, in_csv, in_parquet])
def test_embeddings_are_named_by_the_text_beside_them(form, run):
    result = skyclust.explore(table := form(pd.DataFrame({"message": TEXTS, "vector": list(VECTORS)})))
    first = result[0]
    assert ami(SUBJECTS, first.labels) == 1 and first.title == "4 groups by message"
    assert "password" in first.names[first.labels[list(SUBJECTS).index(2)]] and first.typical_texts(0)[0] in TEXTS
    result.save("result.skyclust")
    assert (skyclust.load("result.skyclust", table)[0].predict(table) == first.labels).all()


def test_an_array_of_unit_vectors_is_one_block_and_other_arrays_are_not():
    unit = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)
    result = skyclust.explore(unit, metric="cosine")
    assert set(result.roles.values()) == {"vector"} and ami(SUBJECTS, result[0].predict(unit)) == 1
    assert set(skyclust.explore(VECTORS).roles.values()) == {"number"}


def test_short_vectors_keep_their_proportions():
    """Standardised one by one, nine small noises would drown the groups."""
    rng, truth = np.random.default_rng(0), np.arange(90) % 3
    vectors = np.column_stack([10.0 * truth + rng.normal(size=90), rng.normal(size=(90, 9))])
    result = skyclust.explore(pd.DataFrame({"v": [None, *vectors[1:]]}))
    points = result._exploration.pool.main.geometry.points
    assert result.roles == {"v": "vector"} and points[:, 0].std() > 5 * points[:, 1].std()
    assert result[0].labels[0] == -1 and ami(truth[1:], result[0].labels[1:]) == 1


def test_a_transposed_file_is_the_same_table(penguins, run):
    penguins.index = [f"bird {row}" for row in penguins.index]
    penguins.drop(columns=["species", "island", "sex"]).T.to_csv("turned.csv", index_label="measure")
    expected = skyclust.explore(penguins.drop(columns=["species", "island", "sex"]))
    result = skyclust.explore(skyclust.read_table("turned.csv", transpose=True))
    assert result.row_names == list(penguins.index) and (result[0].labels == expected[0].labels).all()
    run("explore", "turned.csv", "--transpose", "--out", "out")
    assert pd.read_csv("out/labels.csv", index_col="sample").clustering_1.tolist() == expected[0].labels.tolist()


def test_columns_take_a_range(run):
    document = json.loads(run("explore", PENGUINS, "--columns", "bill_length_mm:flipper_length_mm", "--json").stdout)
    used = {column["name"] for column in document["clusterings"][0]["separation"] if column["is_used"]}
    assert used == {"bill_length_mm", "bill_depth_mm", "flipper_length_mm"}
    table = pd.DataFrame(VECTORS[:, :5], columns=["a", "b", "a:c", "c", "d"])
    assert [name for name, role in skyclust.explore(table, exclude=["a:c", "d:c"]).roles.items() if role] == ["a", "b"]
    with pytest.raises(skyclust.InputError, match="Unknown column 'e'"):
        skyclust.explore(table, columns="a:e")
