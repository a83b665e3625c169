"""One estimate of k from a judged pool, and the consensus of the clusterings with that k."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.labels import renumber
from skyclust.indices.agreement import contingency, normalised_mutual_information
from skyclust.ranking.ranker import chance_of_structure
from skyclust.ranking.shortlist import LAST_RESORT, STRAY_SHARE, shortlist, standing
from skyclust.search.pool import Judgement, Pool

_TEMPERATURE = 0.08
_VOTERS = 15
_VOTER_TEMPERATURE = 0.13
_SAME_GROUPING = 0.5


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
    agreed = agreed[pool.spaces[home].first_copies()]
    return agreed if len(np.unique(agreed[agreed >= 0])) == leader.max() + 1 else leader, home
