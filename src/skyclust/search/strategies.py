"""Every strategy, with how it wants the table, and one search by any of them."""

from collections.abc import Callable
from dataclasses import dataclass

from skyclust.base.errors import InputError, check_choice, check_positive
from skyclust.columns.preparation import Prepared, prepare
from skyclust.io.table import Source
from skyclust.search import default, embedded, paper
from skyclust.search.catalogue import added_families
from skyclust.search.options import SearchOptions
from skyclust.search.pool import Job, Pool, PoolBuilder, repaired_pool
from skyclust.search.rivals import autoclues, autocluster, automl4clust, joint, ml2dac

METRICS = ("euclidean", "cosine")
# Measured on two cores: a second searches about 2,000 rows. Under 150, a sample shows too little.
_ROWS_PER_SECOND, _FEWEST_ROWS = 2000, 150


@dataclass(frozen=True)
class Strategy:
    fill: Callable[[PoolBuilder, SearchOptions], None]
    select: str
    """Its default selection."""
    sample_size: Callable[[int], int]
    """The most rows to search, for a number of columns."""
    as_published: bool = False
    """Whether it takes the numeric columns as they are, with no guard against extremes or duplicates."""
    options: tuple[str, ...] = ()


STRATEGIES = {
    "auto": Strategy(default.fill, "coverage", default.sample_size),
    "paper": Strategy(paper.fill, "pruned", paper.sample_size, as_published=True),
    "autoclues": Strategy(autoclues.fill, "mmr", lambda _: 1000, True, ("evaluations",)),
    "autocluster": Strategy(autocluster.fill, "best", lambda _: 2000, True, ("evaluations",)),
    "automl4clust": Strategy(automl4clust.fill, "best", lambda _: 2000, True, ("evaluations", "index", "optimiser")),
    "ml2dac": Strategy(ml2dac.fill, "best", lambda _: 2000, True, ("evaluations", "warm_starts")),
    "joint": Strategy(joint.fill, "top", lambda _: 2000, True, ("evaluations", "size")),
}


def check_options(options: SearchOptions) -> None:
    check_choice("strategy", options.strategy, STRATEGIES)
    check_choice("metric", options.metric, METRICS)
    if options.time_budget is not None:
        check_positive("time_budget", options.time_budget, "number of seconds")
        if options.strategy != "auto":
            raise InputError(
                f"time_budget needs strategy='auto'. The strategy {options.strategy!r} has a fixed length."
            )
    if not options.usage.text_model.is_words and options.strategy != "auto":
        raise InputError(f"text_model needs strategy='auto'. The strategy {options.strategy!r} takes only numbers.")
    for option in options.strategy_options:
        check_choice(f"option of the strategy {options.strategy!r}:", option, STRATEGIES[options.strategy].options)


def prepare_for(source: Source, options: SearchOptions, least_rows: int = 0) -> Prepared:
    strategy = STRATEGIES[options.strategy]

    def sample_size(n_columns: int) -> int:
        usual = max(strategy.sample_size(n_columns), least_rows)
        if options.time_budget is None:
            return usual
        affordable = int(options.time_budget * _ROWS_PER_SECOND * usual / 2000)
        return max(_FEWEST_ROWS, min(affordable, usual), min(affordable // 8, 4 * usual))

    robust = not (strategy.as_published or options.is_cosine)
    return prepare(source, options.usage, options.seed, sample_size, numbers_only=strategy.as_published, robust=robust)


def search(
    table: Prepared,
    options: SearchOptions,
    on_progress: Callable[[float], None] = lambda share: None,
    deadline: float | None = None,
) -> Pool:
    added, builder = added_families(options, table), PoolBuilder(table.sample, on_progress)
    builder.deadline = deadline
    if table.encoder.embedded and options.strategy == "auto":
        embedded.fill(builder, table, options, share=0.7)
    else:
        STRATEGIES[options.strategy].fill(builder, options)
    for side in table.sides:
        embedded.fill(builder, side, options, share=0.0)
    builder.deadline = None
    builder.run([Job(family, next(iter(builder.spaces)), run) for family, run in added])
    return repaired_pool(builder, options.constraints.for_sample(table.share_searched))
