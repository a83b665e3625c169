"""One estimate of k from a judged pool, and the consensus of the clusterings with that k."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.labels import renumber
from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import EMPTY
from skyclust.counting.answer import CountChoice
from skyclust.counting.votes import Voting, is_at_edge, possible_counts
from skyclust.exploration.exploration import Exploration
from skyclust.indices.agreement import adjusted_rand, contingency, normalised_mutual_information
from skyclust.ranking.ranker import chance_of_structure
from skyclust.ranking.shortlist import LAST_RESORT, STRAY_SHARE, shortlist, standing
from skyclust.search.default import jobs_for_counts
from skyclust.search.families import MOST_CLUSTERS
from skyclust.search.pool import Judgement, Pool

# Turn a lead in merit into a weight: for a count, and for a voter. A lead of this much counts e times.
_TEMPERATURE, _VOTER_TEMPERATURE = 0.08, 0.13
# Later candidates weigh next to nothing.
_VOTERS = 15
# The NMI below which a labeling shows another grouping.
_SAME_GROUPING = 0.5
# The indices are only shown, so they may cost a small part of the search.
_WITNESS_METHODS, _WITNESS_ROWS = ("kmeans", "ward.D2", "average"), 1000


def support_by_count(judgement: Judgement, found: Ints, counts: Sequence[int], usual: Judgement) -> dict[int, float]:
    """Weights that add up to 1, given each candidate's number of clusters. A k that none has gets 0.

    `usual` judges the pool of the usual width, on which the evidence of structure is calibrated.
    """
    strength = (judgement.exactness + judgement.merit) / 2 - LAST_RESORT * ~judgement.telling
    best = np.full(max(found.max(), *counts) + 1, -np.inf)
    np.maximum.at(best, found, strength)
    weights = np.exp((best[list(counts)] - strength.max()) / _TEMPERATURE)
    if counts[0] == 1:
        # One cluster leads exactly when the evidence of structure falls short.
        chance = chance_of_structure(usual)
        weights[0] = weights.max() * (1 - chance) / chance if weights.any() else 1.0
    return dict(zip(counts, (weights / (weights.sum() or 1.0)).tolist(), strict=True))


def consensus(pool: Pool) -> tuple[Ints, str]:
    """Let the best candidates, all with the same k, vote on each row. Also names the leader's space.

    A voter's cluster counts for the leader's clusters in proportion to their overlap, so no matrix of rows by
    rows is needed. Labelings that show another grouping altogether have no vote.
    """
    labels, merit = pool.labels, standing(pool.judged())
    first = shortlist(labels, merit, 1)
    voters = np.array(list(dict.fromkeys([*first, *np.argsort(-merit, kind="stable")[:_VOTERS]])))
    leader = labels[voters[0]]
    likeness = normalised_mutual_information(leader[None], labels[voters])[0]
    weights = np.exp((merit[voters] - merit.max()) / _VOTER_TEMPERATURE) * (likeness >= _SAME_GROUPING)
    ballots: Floats = np.zeros((len(leader), leader.max() + 2))
    for voter, weight in zip(labels[voters], weights, strict=True):
        overlap = contingency(voter, leader)
        ballots += weight * (overlap / np.maximum(overlap.sum(axis=1, keepdims=True), 1))[voter]
    if (leader < 0).mean() < STRAY_SHARE:
        ballots[:, -1] = -1.0
    winners = ballots.argmax(axis=1)
    agreed = renumber(np.where(winners > leader.max(), -1, winners)[None], min_size=2)[0]
    home = pool.recipes[voters[0]].space
    agreed = agreed[pool.spaces[home].geometry.first_copies()]
    return agreed if len(np.unique(agreed[agreed >= 0])) == leader.max() + 1 else leader, home


def estimate(exploration: Exploration, counts: Sequence[int] | None, voting: Voting) -> CountChoice:
    usual, table, constraints = exploration.pool, exploration.table, exploration.options.constraints
    pool, notes, main = usual, list(table.notes), usual.main.geometry
    if not len(pool):
        raise InputError(constraints.explain_empty_pool("auto"))
    wanted = possible_counts(counts or range(1, MOST_CLUSTERS + 1), main, notes if counts else [])
    # The usual pool tries a selection of counts, and none above its own limit.
    if added := [k for k in wanted if k > (1 if len(wanted) < 10 else MOST_CLUSTERS)]:
        jobs = jobs_for_counts(pool, added, exploration.options.seed)
        pool = exploration.extended(jobs, replace(constraints, n_clusters=tuple(added))).pool
    found = pool.labels.max(axis=1) + 1
    support = support_by_count(pool.judged(), found, wanted, usual.judged())
    k = max(support, key=support.__getitem__)
    if not support[k]:
        raise InputError("No algorithm found a clustering in this range of k with at least two rows in each cluster.")
    if k > 1 and not exploration.has_structure:
        notes.append("There is no evidence of clusters, but the range leaves out k = 1.")
    labels, home = np.zeros(main.n_rows, np.int32), pool.main.name
    if k > 1:
        labels, home = consensus(pool.subset(np.flatnonzero(found == k)))
    witness = voting.metric.space(main.points[:_WITNESS_ROWS])
    voted = possible_counts([count for count in wanted if count > 1] or [2], witness, [])
    by_method = parallel_map(lambda method: voting.tally(witness, method, voted), _WITNESS_METHODS)
    tallies = dict(zip(_WITNESS_METHODS, by_method, strict=True))
    head = labels[None, : witness.n_rows]
    leader = max(tallies, key=lambda method: adjusted_rand(head, tallies[method].partitions).max())
    everyone = -(table.positions == EMPTY).astype(np.int32)
    if k > 1:
        everyone = renumber(exploration.label([(home, labels)])[0][1][None])[0]
    return CountChoice(
        n_clusters=k,
        labels=everyone,
        support=support,
        at_edge=is_at_edge(k, wanted),
        method=leader,
        by_method=tallies,
        notes=notes,
        is_estimate=True,
        _points=pool.spaces[home].geometry.points,
        _searched_labels=everyone[table.rows],
        _input=table.path,
    )
