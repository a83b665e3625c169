"""One search, from a source of rows to a run."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import filterfalse

import numpy as np

from skyclust.base.errors import check_whole_number
from skyclust.columns.preparation import Prepared, prepare
from skyclust.columns.probe import draw_probe
from skyclust.columns.schema import Usage
from skyclust.io.table import Source
from skyclust.ranking.ranker import Forests, shipped_forest
from skyclust.results.data import Data
from skyclust.results.run import Run
from skyclust.search.additions import Algorithms, GivenLabels, added_jobs
from skyclust.search.constraints import Constraints
from skyclust.search.request import Request
from skyclust.search.strategies import STRATEGIES

_ROWS_PER_SECOND, _FEWEST_ROWS = 2000, 150
_SECONDS_TO_LABEL_A_CELL = 5e-8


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
    n_rows, rows = probe.n_represented, probe.input_rows[prepared.rows]
    positions = np.full(n_rows, -1, np.int32)
    positions[probe.input_rows] = prepared.positions
    deadline = None
    if search.time_budget is not None:
        labelling = (n_rows > len(rows)) * (0.05 + n_rows * (prepared.values.shape[1] + 10) * _SECONDS_TO_LABEL_A_CELL)
        deadline = (started or time.perf_counter()) + search.time_budget - labelling
    request = Request(
        sample=prepared.sample,
        seed=search.seed,
        constraints=search.constraints.for_sample(len(rows) / n_rows),
        metric=search.metric,
        deadline=deadline,
        extra_jobs=added_jobs(search.algorithms, search.labelings, rows, n_rows, search.seed),
        forests=search.forests,
        options=search.options or {},
    )
    findings = strategy.search(replace(request, on_progress=search.on_progress or request.on_progress))
    verdict = partial(_default_verdict, source, search) if findings.has_structure is None else findings.has_structure
    added = {job.family for job in request.extra_jobs("")}
    failed = {failure.family: failure.error for failure in findings.pool.failures if failure.family in added}
    notes = prepared.notes + [f"The added algorithm {family} failed: {error}" for family, error in failed.items()]
    run = Run(
        strategy=search.strategy,
        seed=search.seed,
        constraints=search.constraints,
        schema=prepared.schema,
        encoder=prepared.encoder,
        pool=findings.pool,
        rows=rows,
        positions=positions,
        notes=notes,
        verdict=verdict,
        left_out=list(filterfalse(set(search.usage.names(probe)).__contains__, probe.columns)),
        data=Data(source, probe, prepared.values, prepared.sample),
        n_jobs=search.n_jobs,
        forests=search.forests,
    )
    return run, prepared
