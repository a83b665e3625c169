"""`choose_k`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from skyclust.api.first_run import compile_once
from skyclust.base.errors import InputError, check_choice, check_positive
from skyclust.base.threads import threads
from skyclust.columns.schema import Columns, check_usage
from skyclust.counting.answer import CountChoice
from skyclust.counting.estimate import estimate
from skyclust.counting.majority import Partitions, vote
from skyclust.counting.votes import DISTANCES, METHODS, Metric, Voting
from skyclust.exploration.exploration import search_table
from skyclust.indices.registry import NBCLUST_INDICES, OTHER_RULES
from skyclust.indices.scoring import IndexLike, resolve_indices
from skyclust.io.sources import TableLike, as_source
from skyclust.search.options import ClusterCounts, RandomState, SearchOptions, check_seed, cluster_counts


def choose_k(
    table: TableLike,
    *,
    method: str | Iterable[str] | None = None,
    metric: str = "euclidean",
    exponent: float = 2.0,
    n_clusters: ClusterCounts = None,
    scale: bool = True,
    definitions: str = "published",
    indices: IndexLike | Iterable[IndexLike] | None = None,
    authors_rules: bool = False,
    partitions: Partitions | None = None,
    columns: Columns = None,
    exclude: Columns = None,
    roles: Mapping[str, str] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
) -> CountChoice:
    """Estimate how many clusters a table has, or let validity indices vote on it as NbClust does.

    Any of `method`, `partitions`, `metric`, `indices`, `scale=False` and `definitions="nbclust"` asks for the
    vote, on ward.D2 unless another method is named.

    Parameters
    ----------
    table : path, NumPy array, or pandas, Polars or Dask frame
        Of shape (n_rows, n_columns), read as by `explore`.
    method : str or list of str, optional
        "kmeans", "ward.D", "ward.D2", "single", "complete", "average", "mcquitty", "median" or "centroid",
        as in R. "median.D2" and "centroid.D2" are the geometric forms of the last two.
    metric : {"euclidean", "maximum", "manhattan", "canberra", "minkowski"}, default "euclidean"
        The distance for the methods and the indices.
    exponent : float, default 2
        Of the Minkowski distance.
    n_clusters : range or (least, most), optional
        The counts to consider. By default 1 to 40, or more if they are clear, for the estimate; 2 to 30 for a vote.
    scale : bool, default True
        Whether to standardise the columns.
    definitions : {"published", "nbclust"}, default "published"
        "nbclust" gives the values and choices of R's NbClust 3.0.1.
    indices : list of names or functions, optional
        NbClust's 26 by default.
    authors_rules : bool, default False
        Let Hartigan choose the first k with a value of at most 10, and Marriot its minimum.
    partitions : list or dict of arrays of shape (n_rows,), optional
        Your own, at most one for each k.
    columns, exclude, roles, random_state, n_jobs
        As in `explore`.

    Returns
    -------
    CountChoice
        With `n_clusters`, `labels` of shape (n_rows,), a `verdict` in words, the `support` of each count, and the
        indices' `votes`.

    Raises
    ------
    InputError
        If the table cannot be read, or an option is wrong or would have no effect.

    Examples
    --------
    >>> import skyclust
    >>> from sklearn.datasets import make_blobs
    >>> skyclust.choose_k(make_blobs(300, centers=[[0, 0], [0, 12], [12, 0]], random_state=0)[0]).n_clusters
    3
    """
    check_choice("metric", metric, DISTANCES)
    check_choice("set of definitions", definitions, ("published", "nbclust"))
    check_positive("exponent", exponent)
    if exponent != 2 and metric != "minkowski":
        raise InputError("exponent= is that of the Minkowski distance, so it needs metric='minkowski'.")
    methods = list(method) if isinstance(method, Iterable) and not isinstance(method, str) else [method]
    for name in methods if method is not None else ():
        check_choice("method", name, METHODS)
    if not methods or (method is not None and partitions is not None):
        raise InputError("Give at least one method, or partitions, but not both.")
    counts = None if n_clusters is None else cluster_counts(n_clusters, least=1)
    resolved = resolve_indices(NBCLUST_INDICES if indices is None else indices)
    if authors_rules:
        if not any(index.name in OTHER_RULES for index in resolved):
            raise InputError("authors_rules= changes only 'hartigan' and 'marriot', and neither is among the indices.")
        resolved = [replace(index, rule=OTHER_RULES.get(index.name, index.rule)) for index in resolved]
    voting = Voting(resolved, Metric(metric, float(exponent)), definitions == "nbclust", check_seed(random_state))
    source, usage = as_source(table), check_usage(columns, exclude, roles)
    compile_once()
    with threads(n_jobs):
        if method is partitions is indices is None and metric == "euclidean" and scale and not voting.as_nbclust:
            found = search_table(source, SearchOptions(usage=usage, seed=voting.seed))
            return estimate(replace(found, n_jobs=n_jobs), counts, voting)
        if isinstance(table, np.ndarray) and columns is None:
            usage = replace(usage, columns=tuple(source.head().columns))
        return vote(source, usage, [name or "ward.D2" for name in methods], partitions, counts, scale, voting)
