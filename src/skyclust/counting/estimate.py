"""One estimate of k: that of the first result of a search, or 1 if the table has no clusters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError
from skyclust.base.threads import once, parallel_map, threads
from skyclust.columns.preparation import EMPTY
from skyclust.counting.answer import CountChoice, Tallies
from skyclust.counting.votes import Voting, is_at_edge, possible_counts
from skyclust.exploration.choice import check_selection
from skyclust.exploration.exploration import Exploration
from skyclust.geometry.space import Space
from skyclust.indices.agreement import adjusted_rand
from skyclust.ranking.shortlist import standing
from skyclust.search.default import jobs_for_counts
from skyclust.search.families import MOST_CLUSTERS

# Turns a lead in merit into a weight: a lead of this much counts e times.
_TEMPERATURE = 0.08
# The first result is the safest choice and need not have the highest merit, yet its count must lead.
_LEAD = 0.02
# The indices are only shown, so they may cost a small part of the search.
_WITNESS_METHODS, _WITNESS_ROWS = ("kmeans", "ward.D2", "average"), 1000


def _first(exploration: Exploration) -> Exploration:
    return exploration.select(check_selection(max_results=1))


def _count(chosen: Exploration) -> int:
    return int(chosen.partitions[0].labels.max()) + 1


def _within(exploration: Exploration, counts: Sequence[int]) -> Exploration:
    """The first result among these counts. The usual pool tries a selection of counts, and few above its limit."""
    constraints = replace(exploration.options.constraints, n_clusters=tuple(counts))
    added = [count for count in counts if len(counts) < 10 or count > MOST_CLUSTERS]
    wider = exploration.extended(
        jobs_for_counts(exploration.pool, added, exploration.options.seed) if added else [], constraints
    )
    if not constraints.allows(wider.pool.labels).any():
        raise InputError("No algorithm found a clustering in this range of k with at least two rows in each cluster.")
    return _first(replace(wider, options=replace(wider.options, constraints=constraints)))


def _support(chosen: Exploration, k: int, counts: Sequence[int]) -> dict[int, float]:
    """Weights that add up to 1. A count that no candidate has gets 0."""
    found: Ints = chosen.pool.labels.max(axis=1) + 1
    best = np.full(max(found.max(), *counts) + 1, -np.inf)
    np.maximum.at(best, found, standing(chosen.pool.judged()))
    best[k] = max(best[list(counts)].max(), -1e9) + _LEAD
    weights = np.exp((best[list(counts)] - best[k]) / _TEMPERATURE)
    if counts[0] == 1 and len(counts) > 1:
        # One cluster leads exactly when the evidence of structure falls short.
        chance = float(np.clip(chosen.chance_of_structure or 0.0, 1e-3, 1 - 1e-3))
        weights[0] = (weights[1:].max() or 1.0) * (1 - chance) / chance
    return dict(zip(counts, (weights / weights.sum()).tolist(), strict=True))


def _leaders(chosen: Exploration, support: dict[int, float]) -> dict[int, Ints]:
    labels, merit = chosen.pool.labels, standing(chosen.pool.judged())
    best = {int(labels[candidate].max()) + 1: labels[candidate] for candidate in np.argsort(merit, kind="stable")}
    return {k: best.get(k, np.zeros_like(labels[0])) for k, weight in support.items() if weight > 0}


@dataclass(frozen=True)
class _Witnesses:
    """The indices have no say in the estimate, so they vote only once someone looks."""

    voting: Voting
    space: Space
    counts: list[int]
    labels: Ints
    n_jobs: int | None

    @once
    def __call__(self) -> Tallies:
        with threads(self.n_jobs):
            found = parallel_map(lambda method: self.voting.tally(self.space, method, self.counts), _WITNESS_METHODS)
        tallies = dict(zip(_WITNESS_METHODS, found, strict=True))
        leader = max(tallies, key=lambda method: adjusted_rand(self.labels[None], tallies[method].partitions).max())
        return Tallies(leader, tallies)


def estimate(exploration: Exploration, counts: Sequence[int] | None, voting: Voting) -> CountChoice:
    chosen, table, main = _first(exploration), exploration.table, exploration.pool.main.geometry
    k = free = _count(chosen) if exploration.has_structure else 1
    notes = list(table.notes)
    wanted = possible_counts(counts or range(1, max(MOST_CLUSTERS, free) + 1), main, notes if counts else [])
    if free not in wanted:
        chosen = _within(exploration, [count for count in wanted if count > 1]) if wanted[-1] > 1 else chosen
        k = _count(chosen) if wanted[-1] > 1 else 1
    if k > 1 and not exploration.has_structure:
        notes.append("There is no evidence of clusters, but the range leaves out k = 1.")
    labels = chosen.partitions[0].labels if k > 1 else -(table.positions == EMPTY).astype(np.int32)
    witness = voting.metric.space(main.points[:_WITNESS_ROWS])
    voted = [count for count in wanted if count > 1 and (counts or count <= MOST_CLUSTERS)]
    voted = possible_counts(voted or [2], witness, [])
    support = _support(chosen, k, wanted)
    return CountChoice(
        n_clusters=k,
        labels=labels,
        support=support,
        at_edge=counts is not None and is_at_edge(k, wanted),
        _tallies=_Witnesses(voting, witness, voted, labels[table.rows[: witness.n_rows]], exploration.n_jobs),
        notes=notes,
        is_estimate=True,
        _points=(chosen.pool.spaces[chosen.partitions[0].recipe.space].geometry if k > 1 else main).points,
        _searched_labels=labels[table.rows],
        _input=table.path,
        _unforced=free,
        _searched_by_k=_leaders(chosen, support) | {k: labels[table.rows]},
    )
