"""The ways to read a few named rows: which clusters they stand for, and which clusters remain groups of their own."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.labels import members_by_cluster
from skyclust.base.phrases import counted
from skyclust.geometry.space import Space
from skyclust.ranking.shortlist import LAST_RESORT, shortlist
from skyclust.search.naming import Seeds, Tally, chances_of_groups
from skyclust.search.pool import Pool
from skyclust.search.spaces import SpaceKind

# Merit says what the groups of a table are, and the examples say which candidates to trust.
_MERIT, _FIT = 8.0, 3.0
# The share of that belief by which a cluster must hold no example. Less finds more of the groups that nobody named,
# and also cuts more pieces off those that were.
_UNNAMED = 0.6
# The rows that stand for such a cluster. More would tie it to the borders of one candidate.
_STAND_INS = 5
# A cluster with fewer of its rows' neighbours outside it is in one piece whatever its shape, and no vote may cut it,
# unless the examples show that the user has another kind of group in mind.
_LEAK, _NEIGHBOURS, _PURE = 0.03, 7, 0.75
_ALTERNATIVES, _DOUBTFUL = 8, 5


@dataclass(frozen=True)
class Readings:
    labelings: list[Ints]
    """The likeliest first. Their first numbers are the groups of the seeds."""
    doubtful: list[int]
    """The searched rows whose names would tell most."""


def _is_unnamed(labels: Ints, seeds: Seeds) -> Bools:
    return (labels >= 0) & ~np.isin(labels, labels[seeds.rows])


def _unnamed_clusters(labels: Ints, beliefs: Floats, seeds: Seeds, reference: int) -> list[tuple[float, Ints]]:
    """For each cluster of `reference` without a seed: how sure that is, and rows to stand for it. Surest first."""
    weights, found = softmax(_MERIT * beliefs), []
    believed = np.flatnonzero(weights > 1e-3 * weights.max())
    lacking = sum((weights[one] * _is_unnamed(labels[one], seeds) for one in believed), np.zeros(labels.shape[1]))
    for rows in members_by_cluster(np.where(_is_unnamed(labels[reference], seeds), labels[reference], -1)):
        if len(rows):
            found.append((float(lacking[rows].mean()), rows[lacking[rows] >= np.median(lacking[rows])][:_STAND_INS]))
    return sorted(found, key=lambda cluster: -cluster[0])


def _with_unnamed(labels: Ints, beliefs: Floats, seeds: Seeds, counts: tuple[int, ...] | None) -> tuple[Seeds, int]:
    """Seeds for the groups that nobody named as well, and the candidate that those come from."""
    k, reference = seeds.n_groups, int(beliefs.argmax())
    clusters = _unnamed_clusters(labels, beliefs, seeds, reference)
    likely = max(2, k + sum(sureness > _UNNAMED for sureness, _ in clusters))
    if not (allowed := [count for count in counts or [likely] if count >= k]):
        raise InputError(f"The examples have {counted(k, 'name')}, so there cannot be fewer clusters than that.")
    n_more = min(allowed, key=lambda count: abs(count - likely)) - k
    if n_more > len(clusters):
        has_enough = [own.max() + 1 - np.count_nonzero(np.unique(own[seeds.rows]) >= 0) >= n_more for own in labels]
        if not any(has_enough):
            raise InputError(f"The examples leave no room for {k + n_more} clusters. Name some rows of another group.")
        reference = int(np.where(has_enough, beliefs, -np.inf).argmax())
        clusters = _unnamed_clusters(labels, beliefs, seeds, reference)
    added = [rows for _, rows in clusters[:n_more]]
    groups = np.repeat(k + np.arange(n_more), np.array(list(map(len, added)), int))
    return Seeds(np.concatenate([seeds.rows, *added]), np.append(seeds.groups, groups)), reference


def _keep_whole(chances: Floats, seeds: Seeds, labels: Ints, space: Space) -> None:
    leaks = (labels[space.neighbours(_NEIGHBOURS).rows] != labels[:, None]).mean(axis=1)
    for cluster, rows in enumerate(members_by_cluster(labels)):
        groups = np.unique(seeds.groups[labels[seeds.rows] == cluster])
        if len(groups) == 1 and leaks[rows].mean() < _LEAK:
            chances[rows, groups[0]] += 1.0


def _doubtful(chances: Floats, named: Ints, space: Space) -> list[int]:
    """Rows amid others that are torn between two groups, each away from those before it."""
    second, first = np.partition(chances, -2, axis=1)[:, -2:].T
    around, chosen = space.neighbours(min(30, space.n_rows // 10 + 1)).rows, list[int]()
    doubt = second / first * (second / first)[around].mean(axis=1)
    doubt[np.isin(space.first_copies(), space.first_copies()[named])] = 0.0
    while len(chosen) < _DOUBTFUL and doubt.any():
        chosen.append(row := int(doubt.argmax()))
        doubt[np.isin(around, around[row]).any(axis=1) | (space.first_copies() == space.first_copies()[row])] = 0.0
    return chosen


def readings_of(pool: Pool, merit: Floats, named: Seeds, counts: tuple[int, ...] | None, seed: int) -> Readings:
    """`counts` are the numbers of clusters that are allowed."""
    beliefs, k = merit + _FIT / _MERIT * Tally(pool.labels, named).fit(), named.n_groups
    seeds, reference = _with_unnamed(pool.labels, beliefs, named, counts)
    whole, local = ([*pool.of_kind(kind), pool.main][0].geometry for kind in (SpaceKind.UNSKEWED, SpaceKind.LOCAL))
    chances = chances_of_groups(pool.labels, seeds, whole, local, seed)
    if Tally(pool.labels[[reference]], seeds).purity()[0] >= _PURE:
        _keep_whole(chances, seeds, pool.labels[reference], pool.spaces[pool.home(reference).space].geometry)
    chances[seeds.rows] += 3 * seeds.marks
    all_named = chances[:, :k].argmax(axis=1)
    wanted = np.isin(pool.labels.max(axis=1) + 1, counts) if counts else True
    others = pool.labels[shortlist(pool.labels, np.where(wanted, beliefs, beliefs.min() - LAST_RESORT), _ALTERNATIVES)]
    return Readings(
        [chances.argmax(axis=1), all_named, *(np.where(_is_unnamed(own, named), k + own, all_named) for own in others)],
        _doubtful(chances, named.rows, local),
    )
