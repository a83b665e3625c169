"""`explore`."""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Integral

from skyclust.api.first_run import compile_once
from skyclust.api.result import Result, describe_call
from skyclust.base.errors import InputError
from skyclust.base.threads import threads
from skyclust.columns.identifiers import IGNORE
from skyclust.columns.logs import roll_up
from skyclust.columns.schema import Columns, check_usage
from skyclust.exploration.choice import EPSILON, Indices, Reduce, Select, Similarity, check_selection
from skyclust.exploration.exploration import search_table
from skyclust.exploration.outcome import led_by_outcome
from skyclust.exploration.steering import Wishes, steered
from skyclust.io.sources import TableLike, as_source
from skyclust.search.catalogue import Algorithms, GivenLabels, check_algorithms, check_labelings
from skyclust.search.hints import Examples, Pairs, check_hints, examples_in
from skyclust.search.options import ClusterCounts, RandomState, SearchOptions, check_constraints, check_seed
from skyclust.search.strategies import STRATEGIES, check_options


def explore(
    table: TableLike,
    *,
    max_results: int | None = None,
    columns: Columns = None,
    exclude: Columns = None,
    roles: Mapping[str, str] | None = None,
    text_model: str | os.PathLike[str] = "words",
    group_by: str | int | None = None,
    outcome: str | int | None = None,
    examples: Examples = None,
    together: Pairs = None,
    apart: Pairs = None,
    n_clusters: ClusterCounts = None,
    min_cluster_size: int | None = None,
    allow_noise: bool = True,
    metric: str = "euclidean",
    time_budget: float | None = None,
    strategy: str = "auto",
    strategy_options: Mapping[str, object] | None = None,
    select: Select | None = None,
    indices: Indices = None,
    reduce: Reduce = None,
    similarity: Similarity | None = None,
    epsilon: float = EPSILON,
    algorithms: Algorithms = None,
    labelings: GivenLabels = None,
    random_state: RandomState = 0,
    n_jobs: int | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Result:
    """Search many clusterings of a table, and return the few that are good and really different.

    Parameters
    ----------
    table : path, NumPy array, SciPy sparse matrix, AnnData, or pandas, Polars or Dask frame
        Of shape (n_rows, n_columns). Columns may be of any kind, and may have blanks.
    max_results : int, optional
        The most clusterings to return. By default 5 for "coverage", 3 for "mmr", and all for the skylines.
    columns, exclude : list of names or positions, optional
        The only columns to use, and columns to leave out. Those left out still describe the clusters.
        "A1:O5" stands for those two and all between them.
    roles : dict, optional
        By column name, in place of what is detected: "number", "category", "boolean", "date", "ordinal", "tags",
        "text", "vector", "time", "latitude" or "longitude"; "name" for what people call the rows;
        "ignore" to keep it out of all.
    text_model : {"words", "sentences"}, name on the Hugging Face hub, or folder
        How a column of sentences is compared. "words" is built in. The others go by meaning, need the extra `text`,
        and download their model once unless it is in a folder. No row leaves the machine.
    group_by : name or position, optional
        For a log: cluster one row for each value of this column, in order of first appearance. The row holds a
        count, days since the first and last date, totals, means and shares. `predict` then takes a log too.
    outcome : name or position, optional
        A column of numbers or of two answers, such as churn. It takes no part in the distances. Each cluster gets
        its mean or rate, and the good clustering that separates it best comes first, if other rows confirm that.
    examples : dict or column name, optional
        Names for a few rows, by position from 0, as in `{4: "Loyal"}`; or a column in which they are filled in. Each
        row ends up in the cluster of its name, and groups with no example stay clusters of their own.
    together, apart : list of pairs of row positions, optional
        Rows that must share a cluster, and rows that must not.
    n_clusters : int, range or (least, most), optional
        The numbers of clusters that a result may have, not counting noise. By default the search chooses.
    min_cluster_size : int, optional
        The fewest rows of the whole table that a cluster may have. By default 2.
    allow_noise : bool, default True
        Whether a clustering may leave rows out, with the label -1.
    metric : {"euclidean", "cosine"}, default "euclidean"
        "cosine" groups rows by their direction, whatever their size.
    time_budget : float, optional
        Seconds for the default strategy. Results then depend on the machine's speed.
    strategy : {"auto", "paper", "autoclues", "autocluster", "automl4clust", "ml2dac", "joint"}, default "auto"
        How candidates are found: by skyclust's own search, by the published skyline method, or by a rival system.
    strategy_options : dict, optional
        Settings of a rival strategy, such as its number of evaluations.
    select : {"coverage", "best", "skyline", "pruned", "mmr", "top"} or function, optional
        A function takes a quality matrix (a row per candidate, larger is better) and a similarity matrix,
        and returns positions. The default depends on the strategy.
    indices : list of names or functions, optional
        What the selections other than "coverage" judge by. A function takes points and labels, and returns
        a number for which larger is better.
    reduce : {"mean", "min", "max"} or function, optional
        How "best" makes one score of several indices; by default their mean.
    similarity : {"ari", "ami"} or function of two labelings, optional
        How "pruned" and "mmr" compare two clusterings. By default "ari" for the first, and AMI for the second.
    epsilon : float, default 0.5
        The similarity that members of a "pruned" skyline stay below.
    algorithms : list of scikit-learn clusterers or family names, optional
        More sources of candidates.
    labelings : dict or list of arrays of shape (n_rows,), optional
        Your own clusterings, to compete as candidates.
    random_state : int, or a NumPy RandomState or Generator to draw one from, default 0
        Seeds the sample and the algorithms' starts. The same seed gives the same result in any order of the rows.
    n_jobs : int, optional
        Threads; all cores by default, and all but one for -2. It changes no result.
    on_progress : function, optional
        Called from any thread with each share of the search that is done.

    Returns
    -------
    Result
        A sequence of clusterings, the recommended one first. Each has `labels` of shape (n_rows,).

    Raises
    ------
    InputError
        If the table cannot be read, or an option is wrong or would have no effect.

    Examples
    --------
    >>> import skyclust
    >>> result = skyclust.explore("examples/penguins.csv", exclude=["species"], n_clusters=3)
    >>> result.has_structure, result[0].n_clusters, result[0].labels.shape
    (True, 3, (344,))
    """
    random_state = check_seed(random_state)
    usage = check_usage(columns, exclude, roles, text_model)
    call = describe_call(explore, dict(locals()))
    options = SearchOptions(
        strategy=strategy,
        usage=usage,
        constraints=check_constraints(n_clusters, min_cluster_size, allow_noise),
        seed=random_state,
        metric=metric,
        time_budget=time_budget,
        algorithms=check_algorithms(algorithms),
        labelings=check_labelings(labelings),
        strategy_options=dict(strategy_options or {}),
    )
    check_options(options)
    select = select or ("best" if reduce is not None else STRATEGIES[strategy].select)
    choice = check_selection(select, max_results, indices, reduce, similarity, epsilon)
    started, source = time.perf_counter(), as_source(table)
    for option, column in {"group_by": group_by, "outcome": outcome}.items():
        if not isinstance(column, str | Integral | None):
            raise InputError(f"{option} must be one column's name or position, not a {type(column).__name__}.")
    if isinstance(examples, str):
        if group_by is not None:
            raise InputError("With group_by, give examples by the position of each group, not as a column of the log.")
        (named,) = source.head().resolve(examples)
        examples = examples_in(source, named)
        options = replace(options, usage=replace(options.usage, roles={**options.usage.roles, named: IGNORE}))
    if (hints := check_hints(examples, together, apart)) and (strategy, select) != ("auto", "coverage"):
        raise InputError("Hints choose the clusterings themselves, so they need the default strategy and selection.")
    if group_by is not None:
        with threads(n_jobs):
            source, usage, outcome = roll_up(source, group_by, options.usage, outcome)
        options = replace(options, usage=usage, group_by=source.head().name_column)
    if outcome is not None:
        (outcome,) = source.head().resolve(outcome)
        options = replace(options, usage=replace(options.usage, exclude=(*options.usage.exclude, outcome)))
    started += compile_once()
    with threads(n_jobs):
        found = search_table(source, options, on_progress=on_progress or (lambda share: None), started=started)
        found = replace(found, calls=(call,), n_jobs=n_jobs)
        chosen = steered(found, choice, Wishes(hints=hints)) if hints and len(found.pool) else found.select(choice)
        return Result(chosen if outcome is None else led_by_outcome(chosen, choice, str(outcome)))
