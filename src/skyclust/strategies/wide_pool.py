"""The default strategy's pool: many families in many spaces."""

from collections.abc import Iterable
from functools import partial

from skyclust.base.threads import parallel_map
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.pool.builder import Job, PoolBuilder
from skyclust.strategies.families import FAMILIES, MOST_CLUSTERS, Plan
from skyclust.strategies.request import Request
from skyclust.strategies.spaces import main_space, other_scalings, views

_FLAT = 3
_VIEW_FAMILIES = ("kmeans", "mixture", "spectral", "modes", "single")


def sample_size(n_columns: int) -> int:
    """Thin shapes need many rows, and in few dimensions those are cheap."""
    return 8000 if n_columns <= _FLAT else 2000


def _jobs(name: str, space: Space, is_whole: bool, request: Request) -> list[Job]:
    is_view = name.startswith(("columns", "directions"))
    counts: Iterable[int]
    if is_view:
        counts, families = range(2, 9), _VIEW_FAMILIES[: 2 if space.n_columns == 1 else None]
    elif is_whole and space.n_columns <= _FLAT:
        counts, families = [*range(2, 16), 17, 20, 25, 32], tuple(FAMILIES)
    else:
        counts, families = [*range(2, 11), 12, 15, 20, 28], tuple(FAMILIES)
    plan = Plan(tuple(sorted({*counts, *(request.constraints.n_clusters or ())})), MOST_CLUSTERS, request.seed)
    return [Job(family, name, partial(FAMILIES[family], plan=plan)) for family in families]


def build_pool(request: Request) -> PoolBuilder:
    sample = request.sample
    builder = PoolBuilder(sample, request.on_progress, most_clusters=max([60, *(request.constraints.n_clusters or ())]))
    name, main = main_space(sample, request.metric)
    projections: dict[str, Projection] = {name: main}
    for found in parallel_map(list, [other_scalings(sample, main), views(sample, main, request.seed)]):
        projections.update(found)
    jobs = []
    for name, projection in projections.items():
        jobs += _jobs(name, builder.add_space(name, projection), projection.basis is None, request)
    order = list(FAMILIES)
    builder.run(sorted(jobs, key=lambda job: order.index(job.family)), share=0.7)
    return builder
