"""`explore`."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse
from numbers import Real

import numpy as np

from skyclust.api.first_run import compile_once
from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.base.threads import threads
from skyclust.pool.constraints import ClusterCounts, Constraints, check_constraints
from skyclust.ranking.forest import shipped_forest
from skyclust.ranking.judging import Forests
from skyclust.results.choosing import Indices, Reduce, Select, Similarity, check_selection
from skyclust.results.data import Data
from skyclust.results.result import Result, result_of
from skyclust.results.run import Run
from skyclust.results.wording import describe_call
from skyclust.strategies.additions import Algorithms, GivenLabels, added_jobs
from skyclust.strategies.registry import STRATEGIES
from skyclust.strategies.request import Request
from skyclust.table.preparation import Prepared, prepare
from skyclust.table.probe import draw_probe
from skyclust.table.reading import TableLike, as_source
from skyclust.table.schema import Columns, Usage
from skyclust.table.source import Source

METRICS = ("euclidean", "cosine")
_ROWS_PER_SECOND, _FEWEST_ROWS = 2000, 150
_SECONDS_TO_LABEL_A_CELL = 1.5e-7


@dataclass(frozen=True)
class Search:
    """The options that shape a pool."""

    strategy: str = "auto"
    usage: Usage = Usage()  # noqa: RUF009
    constraints: Constraints = Constraints()  # noqa: RUF009
    seed: int = 0
    metric: str = "euclidean"
    time_budget: float | None = None
    algorithms: Algorithms = None
    labelings: GivenLabels = None
    options: Mapping[str, object] | None = None
    n_jobs: int | None = None
    on_progress: Callable[[float], None] | None = None
    forests: Forests = shipped_forest


def check_seed(random_state: int | None) -> int:
    return 0 if random_state is None else check_whole_number("random_state", random_state, 0) % 2**31


def _sample_size(search: Search, n_columns: int) -> int:
    usual = STRATEGIES[search.strategy].sample_size(n_columns)
    if search.time_budget is None:
        return usual
    affordable = int(search.time_budget * _ROWS_PER_SECOND * usual / 2000)
    return max(_FEWEST_ROWS, min(affordable, usual), min(affordable // 8, 4 * usual))


def _default_verdict(source: Source, search: Search) -> bool:
    plain = Search(usage=search.usage, seed=search.seed, metric=search.metric, forests=search.forests)
    return run_search(source, plain)[0].has_structure()


def run_search(source: Source, search: Search, started: float | None = None) -> tuple[Run, Prepared]:
    strategy = STRATEGIES[search.strategy]
    probe = draw_probe(source, search.usage, search.seed, max(8000, _sample_size(search, 100)))
    prepared = prepare(
        probe,
        sample_size=partial(_sample_size, search),
        seed=search.seed,
        usage=search.usage,
        numbers_only=strategy.as_published,
        robust=not strategy.as_published and search.metric == "euclidean",
    )
    n_rows, rows, positions = probe.n_represented, prepared.rows, prepared.positions
    if probe.drawn is not None:
        rows, positions = probe.drawn.rows[rows], np.full(n_rows, -1, np.int32)
        positions[probe.drawn.rows] = prepared.positions
    deadline = None
    if search.time_budget is not None:
        labelling = (n_rows > len(rows)) * (0.05 + n_rows * (prepared.values.shape[1] + 10) * _SECONDS_TO_LABEL_A_CELL)
        deadline = (started or time.perf_counter()) + search.time_budget - labelling
    request = Request(
        prepared.sample,
        search.seed,
        search.constraints.for_sample(len(rows) / n_rows),
        search.metric,
        deadline,
        added_jobs(search.algorithms, search.labelings, rows, n_rows, search.seed),
        forests=search.forests,
        options=search.options or {},
    )
    findings = strategy.search(replace(request, on_progress=search.on_progress or request.on_progress))
    verdict = partial(_default_verdict, source, search) if findings.has_structure is None else findings.has_structure
    added = {job.family for job in request.extra_jobs("")}
    failed = {failure.family: failure.error for failure in findings.pool.failures if failure.family in added}
    notes = prepared.notes + [f"The added algorithm {family} failed: {error}" for family, error in failed.items()]
    run = Run(
        search.strategy,
        search.seed,
        search.constraints,
        prepared.schema,
        prepared.encoder,
        findings.pool,
        rows,
        positions,
        notes,
        verdict,
        list(filterfalse(set(search.usage.names(probe)).__contains__, probe.columns)),
        Data(source, probe, prepared.values, prepared.sample),
        search.n_jobs,
        search.forests,
    )
    return run, prepared


def explore(
    table: TableLike,
    *,
    max_results: int | None = None,
    columns: Columns = None,
    exclude: Columns = None,
    roles: Mapping[str, str] | None = None,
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
    epsilon: float = 0.5,
    algorithms: Algorithms = None,
    labelings: GivenLabels = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    on_progress: Callable[[float], None] | None = None,
) -> Result:
    """Search many clusterings of a table, and return the few that are good and really different.

    Parameters
    ----------
    table : path, NumPy array, or pandas, Polars or Dask frame
    max_results : int, optional
        5 for "coverage" and 3 for "mmr"; unlimited for "skyline" and "pruned".
    columns, exclude : list of names or positions, optional
        The only columns to use, and columns to leave out. Those left out still describe the clusters.
    roles : dict, optional
        "number", "category", "boolean" or "date" by column name, in place of what is detected.
    n_clusters : int, range or (least, most), optional
    min_cluster_size : int, optional
        In rows of the whole table.
    allow_noise : bool
        Whether a clustering may leave rows out, with the label -1.
    metric : {"euclidean", "cosine"}
    time_budget : float, optional
        Seconds for the default strategy. Results then depend on the machine's speed.
    strategy : {"auto", "paper", "autoclues", "autocluster", "automl4clust", "ml2dac", "joint"}
    strategy_options : dict, optional
        Settings of a rival strategy, such as its number of evaluations.
    select : {"coverage", "best", "skyline", "pruned", "mmr", "top"} or function, optional
        A function takes a quality matrix (a row per candidate, larger is better) and a similarity matrix,
        and returns positions. The default depends on the strategy.
    indices : list of names or functions, optional
        What the selections other than "coverage" judge by. A function takes points and labels, and returns
        a number for which larger is better.
    reduce : {"mean", "min", "max"} or function, optional
        How "best" makes one score of several indices.
    similarity : {"ari", "ami"} or function of two labelings, optional
    epsilon : float
        The similarity that members of a "pruned" skyline stay below.
    algorithms : list of scikit-learn clusterers or family names, optional
        More sources of candidates.
    labelings : dict or list of label arrays, optional
        Your own clusterings, to compete as candidates.
    random_state : int
    n_jobs : int, optional
        Threads; all cores by default. It changes no result.
    on_progress : function, optional
        Called from any thread with each share of the search that is done.

    Returns
    -------
    Result
    """
    call = describe_call(explore, dict(locals()))
    check_choice("strategy", strategy, STRATEGIES)
    check_choice("metric", metric, METRICS)
    if time_budget is not None:
        if not isinstance(time_budget, Real) or not 0 < time_budget < np.inf:
            raise InputError(f"time_budget must be a positive number of seconds, not {time_budget!r}.")
        if strategy != "auto":
            raise InputError(f"time_budget needs strategy='auto'. The strategy {strategy!r} has a fixed length.")
    for option in strategy_options or {}:
        check_choice(f"option of the strategy {strategy!r}:", option, STRATEGIES[strategy].options)
    select = select or ("best" if reduce is not None else STRATEGIES[strategy].select)
    choice = check_selection(select, max_results, indices, reduce, similarity, epsilon, None)
    search = Search(
        strategy,
        Usage(columns, exclude, roles or {}),
        check_constraints(n_clusters, min_cluster_size, allow_noise),
        check_seed(random_state),
        metric,
        time_budget,
        algorithms,
        labelings,
        strategy_options,
        n_jobs,
        on_progress,
    )
    started = time.perf_counter()
    source = as_source(table)
    started += compile_once()
    with threads(n_jobs):
        return result_of(run_search(source, search, started)[0], choice, (call,))
