"""The default strategy: many families in many spaces."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import Sample
from skyclust.search.families import FAMILIES, MOST_CLUSTERS, Plan, mixed_mixtures, shared_spectrum
from skyclust.search.options import MOST_CLUSTERS as LIMIT
from skyclust.search.options import Constraints, SearchOptions
from skyclust.search.pool import Job, Pool, PoolBuilder, repaired_pool
from skyclust.search.spaces import (
    FEW_DIMENSIONS,
    SearchSpace,
    SpaceKind,
    main_space,
    other_scalings,
    unskewed,
    unskewing_powers,
)
from skyclust.search.views import views

_CORE = ("kmeans", "spectral", "mixture", "modes")
_TREES = ("ward", "merged_leiden", "hdbscan", "genie")
_FOR_SHAPES = ("single", "dbscan", "density_levels")
_FOR_GAPS = ("pieces", "many")
_BY_CENTRES = ("kmeans", "mixture")
_BY_GRAPH = ("spectral", "merged_leiden", "genie")
_BY_KIND = {
    SpaceKind.LOCAL: (*_BY_CENTRES, *_BY_GRAPH, "smoothed"),
    SpaceKind.CONTINUOUS: (*_BY_CENTRES, "spectral", *_FOR_GAPS),
} | dict.fromkeys((SpaceKind.UNSKEWED, SpaceKind.SHARES, SpaceKind.COLUMNS, SpaceKind.DIRECTIONS), _BY_CENTRES)


def sample_size(n_columns: int) -> int:
    """Thin shapes need many rows, and in few dimensions those are cheap."""
    return 8000 if n_columns <= FEW_DIMENSIONS else 2000


def _paying_families(space: SearchSpace, is_main: bool) -> Sequence[str]:
    """The families that have been measured to pay for their time in this kind of space."""
    if space.kind.is_view and space.shows_shapes:
        return _CORE
    if space.shows_shapes or (is_main and space.is_flat):
        return (*_CORE, *_TREES, *_FOR_SHAPES, *_FOR_GAPS)
    return (*_BY_CENTRES, *_BY_GRAPH, "hdbscan", *_FOR_GAPS) if is_main else _BY_KIND.get(space.kind, ("kmeans",))


def _plan(space: SearchSpace, is_main: bool, constraints: Constraints, seed: int) -> Plan:
    usual = [*range(2, 16), 17, 20, 25, 32] if space.is_flat else [*range(2, 11), 12, 15, 19, 24]
    if not is_main and (space.kind.is_view or space.kind.is_minor):
        usual = [*range(2, 9)]
    return Plan(tuple(sorted({*usual, *(constraints.n_clusters or ())})), MOST_CLUSTERS, seed)


def _family_jobs(space: SearchSpace, families: Iterable[str], plan: Plan) -> list[Job]:
    # Only gaps may ask for hundreds of clusters. Other families that choose their own count may overshoot a little.
    most = max(MOST_CLUSTERS + 20, *plan.counts)
    return [
        Job(family, space.name, partial(FAMILIES[family], plan=plan), LIMIT if family in _FOR_GAPS else most)
        for family in families
    ]


def fill(builder: PoolBuilder, options: SearchOptions) -> None:
    sample = builder.sample
    main = builder.add_space(*main_space(sample, options.metric))
    finders = [views(sample, main.projection, options.seed), other_scalings(sample, main.projection)]
    # Views take longest, so another thread has time to prepare what the main space's families share.
    shared = map(shared_spectrum, [main.geometry] * (builder.deadline is None))
    found = parallel_map(list[Any], [*finders, shared])
    for kind, projection in found[1] + found[0]:
        builder.add_space(kind, projection)
    jobs = []
    for space in builder.spaces.values():
        plan = _plan(space, space is main, options.constraints, options.seed)
        jobs += _family_jobs(space, _paying_families(space, space is main), plan)
    # Neighbours in this order seldom wait for the same structure, and a deadline cuts the least useful.
    order = list(FAMILIES)
    jobs.sort(key=lambda job: order.index(job.family))
    if sample.is_discrete.sum() > 1 and not options.is_cosine:
        home, plan = builder.spaces.get(SpaceKind.UNSKEWED, main), _plan(main, True, options.constraints, options.seed)
        numbers = unskewed(sample, unskewing_powers(sample)).apply(sample.features)
        jobs.append(Job("latent_classes", home.name, partial(mixed_mixtures, sample, numbers, plan=plan)))
    builder.run(jobs, share=0.7)


def jobs_for_counts(pool: Pool, counts: Sequence[int], seed: int) -> list[Job]:
    """More runs at these numbers of clusters, in the spaces that hold all columns."""
    plan, spaces = Plan(tuple(counts), 0, seed), pool.of_kind(pool.main.kind, SpaceKind.UNSCALED, SpaceKind.CONTINUOUS)
    return [Job(name, space.name, partial(FAMILIES[name], plan=plan)) for name in (*_CORE, "ward") for space in spaces]


def jobs_of_every_family(pool: Pool, turn: int, constraints: Constraints, seed: int) -> list[Job]:
    """In one space, those that have not run there first."""
    space = list(pool.spaces.values())[turn % len(pool.spaces)]
    families = sorted(FAMILIES, key=_paying_families(space, space is pool.main).__contains__)
    return _family_jobs(space, families, _plan(space, space is pool.main, constraints, seed))


def extended(
    pool: Pool, sample: Sample, jobs: Sequence[Job], constraints: Constraints, deadline: float | None = None
) -> Pool:
    """The pool with the results of more jobs after its own candidates, not yet judged."""
    builder = PoolBuilder(sample)
    builder.adopt(pool)
    builder.deadline = deadline
    builder.run(jobs)
    return repaired_pool(builder, constraints)
