"""The default strategy: many families in many spaces."""

from collections.abc import Iterable, Sequence
from functools import partial

from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import Sample
from skyclust.search.families import FAMILIES, MOST_CLUSTERS, Plan
from skyclust.search.options import Constraints, SearchOptions
from skyclust.search.pool import Job, Pool, PoolBuilder, repaired_pool
from skyclust.search.spaces import FEW_DIMENSIONS, SearchSpace, SpaceKind, main_space, other_scalings
from skyclust.search.views import views

_CORE = ("kmeans", "spectral", "mixture", "modes")
_TREES = ("ward", "merged_leiden", "hdbscan", "genie")
_FOR_SHAPES = ("single", "dbscan", "density_levels")
_SIDE_SCALINGS = (SpaceKind.RANGE_SCALED, SpaceKind.COSINE, SpaceKind.WHITENED, SpaceKind.PRINCIPAL)


def sample_size(n_columns: int) -> int:
    """Thin shapes need many rows, and in few dimensions those are cheap."""
    return 8000 if n_columns <= FEW_DIMENSIONS else 2000


def _paying_families(space: SearchSpace, is_main: bool) -> Sequence[str]:
    """The families that have been measured to pay for their time in this kind of space."""
    if space.kind.is_view:
        return ("kmeans", "mixture") if space.geometry.n_columns == 1 else (*_CORE, "single")
    if space.is_flat:
        return (*_CORE, *_TREES, *_FOR_SHAPES)
    if is_main:
        return (*_CORE, *_TREES, "leiden", "single")
    return (*_CORE, "merged_leiden") if space.kind in _SIDE_SCALINGS else (*_CORE, *_TREES)


def _family_jobs(space: SearchSpace, families: Iterable[str], constraints: Constraints, seed: int) -> list[Job]:
    usual = [*range(2, 16), 17, 20, 25, 32] if space.is_flat else [*range(2, 11), 12, 15, 20, 28]
    counts = {*(range(2, 9) if space.kind.is_view else usual), *(constraints.n_clusters or ())}
    plan = Plan(tuple(sorted(counts)), MOST_CLUSTERS, seed)
    return [Job(family, space.name, partial(FAMILIES[family], plan=plan)) for family in families]


def _most_clusters(constraints: Constraints) -> int:
    """Families that choose their own count may overshoot a little."""
    return max([MOST_CLUSTERS + 20, *(constraints.n_clusters or ())])


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    sample, builder.most_clusters = builder.sample, _most_clusters(options.constraints)
    main = builder.add_space(*main_space(sample, options.metric))
    others = [other_scalings(sample, main.projection), views(sample, main.projection, options.seed)]
    for found in parallel_map(list, others):
        for kind, projection in found:
            builder.add_space(kind, projection)
    jobs = [
        job
        for space in builder.spaces.values()
        for job in _family_jobs(space, _paying_families(space, space is main), options.constraints, options.seed)
    ]
    # Neighbours in this order seldom wait for the same structure, and a deadline cuts the least useful.
    order = list(FAMILIES)
    builder.run(sorted(jobs, key=lambda job: order.index(job.family)), share=0.7)


def jobs_for_counts(pool: Pool, counts: Sequence[int], seed: int) -> list[Job]:
    """More runs at these numbers of clusters, in the spaces that hold all columns."""
    plan, spaces = Plan(tuple(counts), 0, seed), pool.of_kind(pool.main.kind, SpaceKind.UNSCALED, SpaceKind.CONTINUOUS)
    return [Job(name, space.name, partial(FAMILIES[name], plan=plan)) for name in (*_CORE, "ward") for space in spaces]


def jobs_of_every_family(pool: Pool, turn: int, constraints: Constraints, seed: int) -> list[Job]:
    """In one space, those that have not run there first."""
    space = list(pool.spaces.values())[turn % len(pool.spaces)]
    families = sorted(FAMILIES, key=_paying_families(space, space is pool.main).__contains__)
    return _family_jobs(space, families, constraints, seed)


def extended(
    pool: Pool, sample: Sample, jobs: Sequence[Job], constraints: Constraints, deadline: float | None = None
) -> Pool:
    """The pool with the results of more jobs after its own candidates, not yet judged."""
    builder = PoolBuilder(sample)
    builder.adopt(pool)
    builder.most_clusters, builder.deadline = _most_clusters(constraints), deadline
    builder.run(jobs)
    return repaired_pool(builder, constraints)
