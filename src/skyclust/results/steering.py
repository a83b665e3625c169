"""Searching on from a result: its table attached again, and the user's likes and dislikes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.base.errors import InputError
from skyclust.columns.preparation import encode_sample
from skyclust.columns.probe import probe_size, take_rows
from skyclust.indices.agreement import adjusted_rand, normalised_mutual_information
from skyclust.io.sources import TableLike, as_source
from skyclust.io.table import Draw, Table
from skyclust.ranking.shortlist import LAST_RESORT
from skyclust.results.choice import Choice
from skyclust.results.data import Data
from skyclust.results.run import Run
from skyclust.search.auto import extended
from skyclust.search.refinement import jobs_near
from skyclust.search.request import Request

_PULL, _PUSH = 0.5, 1.5
_TOO_ALIKE = 0.75


def _count_rows(batch: Table) -> int:
    return batch.n_rows


def with_table(run: Run, table: TableLike) -> Run:
    """Attach the table, once its length and its searched rows are seen to be the same."""
    source = as_source(table)
    ends = np.cumsum(source.map(_count_rows))
    if ends[-1] == len(run.positions):
        spread = np.linspace(0, ends[-1] - 1, min(ends[-1], probe_size(len(run.schema.fields)))).round().astype(int)
        rows = np.union1d(run.rows, spread)
        probe = replace(take_rows(source, rows, ends), drawn=Draw(rows, ends) if len(rows) < ends[-1] else None)
        values, main = run.schema.values(probe), run.pool.main_space
        sample = encode_sample(run.schema, run.encoder, values[np.searchsorted(rows, run.rows)])
        points = run.pool.spaces[main].points
        if np.allclose(run.pool.projections[main].apply(sample.features), points, 1e-9, 1e-9 * points.std()):
            return replace(run, data=Data(source, probe, values, sample))
    raise InputError("This is not the table that the result was made from: its rows differ, or their order does.")


def refined(run: Run, choice: Choice, liked: Sequence[int], disliked: Sequence[int]) -> tuple[Run, Choice]:
    if not liked and not disliked:
        raise InputError("Name at least one clustering that you like, or one that you do not.")
    if set(liked) & set(disliked):
        raise InputError("A clustering cannot be both liked and disliked.")
    if run.data is None:
        raise InputError("This result was loaded from a file. Pass table= with the table that was explored.")
    constraints = run.sample_constraints()
    request = Request(run.data.sample, run.seed, constraints, forests=run.forests)
    pool = extended(run.pool, jobs_near(run.pool, liked, run.seed + len(run.pool)), request)

    def likeness(candidates: Sequence[int]) -> np.ndarray:
        if not candidates:
            return np.zeros(len(pool))
        own = pool.labels[list(candidates)]
        return np.maximum(normalised_mutual_information(own, pool.labels), adjusted_rand(own, pool.labels)).max(axis=0)

    disliking = likeness(disliked)
    preference = _PULL * likeness(liked) - _PUSH * disliking**2 - LAST_RESORT * (disliking > _TOO_ALIKE)
    return replace(run, pool=pool, models=dict(run.models)), replace(choice, preference=preference, liked=liked)
