"""`score`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from skyclust.api.first_run import compile_once
from skyclust.base.errors import InputError, check_positive
from skyclust.base.threads import threads
from skyclust.columns.labels import read_labels
from skyclust.columns.preparation import encode_all
from skyclust.columns.schema import Columns, check_usage
from skyclust.geometry.space import Space
from skyclust.indices.registry import SKYLINE_INDICES
from skyclust.indices.scoring import IndexLike, Scores, resolve_indices, score_labelings
from skyclust.io.sources import TableLike, as_source
from skyclust.io.table import LARGEST
from skyclust.search.spaces import standardised

MAX_ROWS = 1_000_000


def _is_plain_matrix(table: TableLike) -> bool:
    is_numeric = type(table) is np.ndarray and table.ndim == 2 and table.size > 0 and table.dtype.kind in "biuf"
    if not is_numeric:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(float(np.vdot(cells := table.ravel("K"), cells)) < LARGEST**2)


def _stack_of(labels: Any, n_rows: int) -> tuple[np.ndarray, bool]:
    """The labelings, one a row, and whether there was just one."""
    if hasattr(labels, "columns") or not hasattr(labels, "__len__") or not len(labels):
        raise InputError("labels must be a column's name, one label per row, or one such labeling per row.")
    is_single = np.ndim(next(iter(labels))) == 0
    stack = [read_labels(labeling) for labeling in ([labels] if is_single else labels)]
    if wrong := [len(labeling) for labeling in stack if len(labeling) != n_rows]:
        raise InputError(f"There are {wrong[0]:,} labels for {n_rows:,} rows.")
    return np.array(stack), is_single


def score(
    table: TableLike,
    labels: Any,
    indices: IndexLike | Iterable[IndexLike] = SKYLINE_INDICES,
    noise: str = "penalise",
    *,
    bandwidth: float | None = None,
    scale: bool | None = None,
    columns: Columns = None,
    exclude: Columns = None,
    roles: Mapping[str, str] | None = None,
    n_jobs: int | None = None,
) -> Scores:
    """Validity indices of your own clustering, exact on all rows.

    Parameters
    ----------
    table : path, NumPy array or data frame
        Of shape (n_rows, n_columns), with at most 1,000,000 rows.
    labels : column name, or array of shape (n_rows,) or (n_labelings, n_rows)
        With -1 or a blank for noise.
    indices : list of names or functions, optional
        By default "silhouette", "dbcv", "dsi", "cdr", "viasckde" and "calinski_harabasz". A function takes points
        and labels, and returns a number.
    noise : {"penalise", "drop", "cluster"}, default "penalise"
        Score without the noise and weigh by the share of rows left, just leave it out, or count it as a
        cluster. The first two also count one-row clusters as noise.
    bandwidth : float, optional
        Of VIASCKDE's kernel.
    scale : bool, optional
        Whether to standardise the columns. By default only a table that is not all numbers is.
    columns, exclude, roles, n_jobs
        As in `explore`.

    Returns
    -------
    dict
        By index name a float, or for 2-D labels an array. Its `reasons` explain each NaN, and its `notes`
        say how the table was prepared.

    Raises
    ------
    InputError
        If the labels do not fit the table, or an index is unknown.

    Examples
    --------
    >>> import skyclust
    >>> scores = skyclust.score([[0.0], [1.0], [10.0], [11.0]], [0, 0, 1, 1], ["silhouette"])
    >>> print(f"{scores['silhouette']:.2f}")
    0.90
    """
    resolved = resolve_indices(indices)
    if bandwidth is not None:
        check_positive("bandwidth", bandwidth)
        if all(index.name != "viasckde" for index in resolved):
            raise InputError("bandwidth= is that of VIASCKDE's kernel, so it needs 'viasckde' among the indices.")
    notes: list[str] = []
    if _is_plain_matrix(table) and not (scale or isinstance(labels, str)) and columns is exclude is roles is None:
        points, has_value = table, None
    else:
        whole = as_source(table).whole(MAX_ROWS)
        left_out = [] if exclude is None else whole.resolve(exclude)
        if isinstance(labels, str):
            left_out += whole.resolve(labels)
            labels = whole.columns[left_out[-1]]
        is_array = isinstance(table, np.ndarray | list | tuple) and columns is None
        sample, has_value, is_all_numbers = encode_all(
            whole, check_usage(list(whole.columns) if is_array else columns, left_out, roles), notes
        )
        scale = not is_all_numbers if scale is None else scale
        points = standardised(sample).apply(sample.features) if scale else sample.features
        notes.append("The columns were standardised." if scale else "The numbers were used as given, unscaled.")
    stack, is_single = _stack_of(labels, len(points if has_value is None else has_value))
    stack = stack if has_value is None else stack[:, has_value]
    compile_once()
    with threads(n_jobs):
        scores = score_labelings(Space(points), stack, resolved, noise, bandwidth)
    scores.notes = notes
    return scores.of(0) if is_single else scores
