"""The default strategy: a wide pool, judged by learned models, and deepened while a time budget lasts."""

import time
from dataclasses import replace
from itertools import count

import numpy as np

from skyclust.ranking.ranker import has_structure, judged
from skyclust.ranking.shortlist import LAST_RESORT, shortlist, standing
from skyclust.search.constraints import repair
from skyclust.search.default import build_pool, family_jobs, new_builder, paying_families
from skyclust.search.families import FAMILIES
from skyclust.search.pool import Job, Pool
from skyclust.search.refinement import jobs_near
from skyclust.search.request import Findings, Request

# Judging a pool takes about as long as making it.
_SHARE_FOR_JOBS = 0.45
_MOST_LATER_CANDIDATES = 400


def _part_of_time_left(request: Request) -> float | None:
    now = time.perf_counter()
    return None if request.deadline is None else now + _SHARE_FOR_JOBS * (request.deadline - now)


def extended(pool: Pool, jobs: list[Job], request: Request, deadline: float | None = None) -> Pool:
    """The pool with the results of more jobs after its own candidates, all judged afresh."""
    builder = new_builder(request)
    builder.adopt(pool)
    builder.run(jobs, deadline=deadline)
    repair(builder, request.constraints)
    return judged(builder.pool(), request.sample, request.forests)


def _deeper_jobs(pool: Pool, request: Request, round_number: int) -> list[Job]:
    """Rounds take turns: near the leaders, then every family in one space with new random starts."""
    reseeded = replace(request, seed=request.seed + round_number)
    if round_number % 2:
        allowed = request.constraints.allows(pool.labels)
        leaders = shortlist(pool.labels, standing(pool.judged()) - LAST_RESORT * ~allowed, 3)
        return jobs_near(pool, leaders.tolist(), reseeded.seed)
    name = list(pool.spaces)[(round_number // 2 - 1) % len(pool.spaces)]
    families = sorted(FAMILIES, key=lambda family: family in paying_families(pool, name))
    return family_jobs(pool, name, families, reseeded)


def _deepen(pool: Pool, request: Request, deadline: float, judging_time: float) -> Pool:
    n_first = len(pool)
    for round_number in count(1):
        started = time.perf_counter()
        if started + 1.5 * judging_time > deadline:
            break
        pool = extended(pool, _deeper_jobs(pool, request, round_number), request, deadline - 1.5 * judging_time)
        later = n_first + np.argsort(-standing(pool.judged())[n_first:], kind="stable")
        pool = pool.subset(np.concatenate([np.arange(n_first), np.sort(later[:_MOST_LATER_CANDIDATES])]))
    return pool


def search(request: Request) -> Findings:
    builder = build_pool(request, _part_of_time_left(request))
    builder.run(request.extra_jobs(next(iter(builder.spaces))))
    repair(builder, request.constraints)
    if not builder.makers:
        return Findings(builder.pool(), False)
    started = time.perf_counter()
    pool = judged(builder.pool(), request.sample, request.forests)
    # The evidence is calibrated on a pool of the usual depth.
    verdict = has_structure(pool.judged())
    if request.deadline is not None:
        pool = _deepen(pool, request, request.deadline, time.perf_counter() - started)
    request.on_progress(0.3)
    return Findings(pool, verdict)
