"""SciPy's sparse matrices, AnnData and its files, as tables with one column that holds the whole matrix."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from scipy import sparse

from skyclust.base.errors import InputError, import_extra
from skyclust.io.frames import from_array, from_frame
from skyclust.io.matrix import MOST_PLAIN_COLUMNS, Matrix
from skyclust.io.table import MAX_ROWS, MAX_SPARSE_COLUMNS, Cells, Table, check_limit, distinct_names

MATRIX, ROW_NAMES = "X", "obs_names"


def _from_matrix(given: Any, names: Sequence[str] | None = None) -> Table:
    if len(given.shape) != 2 or given.dtype.kind not in "biuf":
        raise InputError(f"A matrix must have rows and columns of real numbers, not {given.shape} of {given.dtype}.")
    check_limit("rows", given.shape[0], MAX_ROWS)
    check_limit("columns", given.shape[1], MAX_SPARSE_COLUMNS)
    if given.shape[1] > MOST_PLAIN_COLUMNS:
        columns: dict[str, Cells] = {
            MATRIX: Matrix(sparse.csr_array(given) if sparse.issparse(given) else given, names)
        }
        return Table(columns, given.shape[0])
    table = from_array(given.toarray() if sparse.issparse(given) else given)
    return table if names is None else Table(dict(zip(names, table.columns.values(), strict=True)), table.n_rows)


def from_sparse(given: Any) -> Table:
    return _from_matrix(given)


def from_anndata(given: Any) -> Table:
    """Its observations' names and annotations describe the clusters, and its matrix shapes them."""
    if given.isbacked:
        raise InputError("This AnnData is backed by its file. Pass adata.to_memory(), or the file's path.")
    if given.X is None:
        raise InputError(
            "This AnnData has no matrix X. Put the layer to cluster there, as in adata.X = adata.layers[k]."
        )
    # Scaling hides which cells are zero, and that is what marks a cluster.
    is_scaled = given.raw is not None and all(given.shape) and given.X.min() < 0 <= given.raw.X.min()
    source = given.raw if is_scaled else given
    matrix, notes = _from_matrix(source.X, distinct_names(list(map(str, source.var_names)))), []
    if is_scaled:
        notes.append("X is scaled, so the values were taken from raw.X.")
    about = from_frame(given.obs.rename(columns=lambda name: f"obs {name}" if name in matrix.columns else name))
    columns = {ROW_NAMES: list(map(str, given.obs_names)), **about.columns, **matrix.columns}
    return replace(
        about,
        columns=columns,
        n_rows=given.n_obs,
        notes=notes,
        name_column=ROW_NAMES,
        describing=frozenset(about.columns),
    )


def read_h5ad(path: str) -> Iterator[Table]:
    anndata = import_extra("anndata", "anndata")
    # Its warnings are about the parts of older files that are not used here.
    with warnings.catch_warnings(action="ignore"):
        try:
            content = anndata.read_h5ad(path)
        except (TypeError, AttributeError) as error:
            raise ValueError("it holds no AnnData") from error
    yield from_anndata(content)
