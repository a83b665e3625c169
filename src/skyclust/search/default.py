"""The default strategy's pool: many families in many spaces."""

from collections.abc import Iterable, Sequence
from functools import partial

from skyclust.base.threads import parallel_map
from skyclust.search.families import FAMILIES, MOST_CLUSTERS, Plan
from skyclust.search.pool import Job, Pool, PoolBuilder
from skyclust.search.request import Request
from skyclust.search.spaces import main_space, other_scalings, views

_FLAT = 3
_CORE = ("kmeans", "spectral", "mixture", "modes")
_TREES = ("ward", "merged_leiden", "hdbscan", "genie")
_FOR_SHAPES = ("single", "dbscan", "density_levels")
_SIDE_SCALINGS = ("range-scaled", "cosine", "whitened", "principal")


def sample_size(n_columns: int) -> int:
    """Thin shapes need many rows, and in few dimensions those are cheap."""
    return 8000 if n_columns <= _FLAT else 2000


def _is_view(name: str) -> bool:
    return name.startswith(("columns", "directions"))


def _is_flat(pool: PoolBuilder | Pool, name: str) -> bool:
    return pool.spaces[name].n_columns <= _FLAT and pool.projections[name].basis is None


def paying_families(pool: PoolBuilder | Pool, name: str) -> Sequence[str]:
    """The families that have been measured to pay for their time in this kind of space."""
    if _is_view(name):
        return ("kmeans", "mixture") if pool.spaces[name].n_columns == 1 else (*_CORE, "single")
    if _is_flat(pool, name):
        return (*_CORE, *_TREES, *_FOR_SHAPES)
    if name == next(iter(pool.spaces)):
        return (*_CORE, *_TREES, "leiden", "single")
    return (*_CORE, "merged_leiden") if name in _SIDE_SCALINGS else (*_CORE, *_TREES)


def family_jobs(pool: PoolBuilder | Pool, name: str, families: Iterable[str], request: Request) -> list[Job]:
    if _is_view(name):
        counts = [*range(2, 9)]
    elif _is_flat(pool, name):
        counts = [*range(2, 16), 17, 20, 25, 32]
    else:
        counts = [*range(2, 11), 12, 15, 20, 28]
    plan = Plan(tuple(sorted({*counts, *(request.constraints.n_clusters or ())})), MOST_CLUSTERS, request.seed)
    return [Job(family, name, partial(FAMILIES[family], plan=plan)) for family in families]


def jobs_for_counts(pool: Pool, counts: Sequence[int], request: Request) -> list[Job]:
    """More runs at these numbers of clusters, in the spaces that hold all columns."""
    plan = Plan(tuple(counts), 0, request.seed)
    names = [name for name in pool.spaces if name in (pool.main_space, "unscaled", "continuous")]
    return [Job(family, name, partial(FAMILIES[family], plan=plan)) for family in (*_CORE, "ward") for name in names]


def new_builder(request: Request) -> PoolBuilder:
    most = max([MOST_CLUSTERS + 20, *(request.constraints.n_clusters or ())])
    return PoolBuilder(request.sample, request.on_progress, most)


def build_pool(request: Request, deadline: float | None = None) -> PoolBuilder:
    sample, builder = request.sample, new_builder(request)
    main_name, main = main_space(sample, request.metric)
    builder.add_space(main_name, main)
    for found in parallel_map(list, [other_scalings(sample, main), views(sample, main, request.seed)]):
        for name, projection in found:
            builder.add_space(name, projection)
    jobs = [
        job for name in builder.spaces for job in family_jobs(builder, name, paying_families(builder, name), request)
    ]
    # Neighbours in this order seldom wait for the same structure, and a deadline cuts the least useful.
    order = list(FAMILIES)
    builder.run(sorted(jobs, key=lambda job: order.index(job.family)), share=0.7, deadline=deadline)
    return builder
