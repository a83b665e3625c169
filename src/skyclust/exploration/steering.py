"""Searching again as the user asks: near or away from a clustering, with another count, or by hints on rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skyclust.algorithms.hierarchies import attach_noise
from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.errors import InputError
from skyclust.base.labels import renumber
from skyclust.base.threads import parallel_map
from skyclust.exploration.choice import Choice, Scorer
from skyclust.exploration.exploration import Exploration, Partition
from skyclust.exploration.sides import part_of, sides_of
from skyclust.exploration.widening import with_rows
from skyclust.indices.agreement import adjusted_rand, contingency
from skyclust.model.rules import border_accuracy
from skyclust.ranking.readings import readings_of
from skyclust.ranking.shortlist import LAST_RESORT, best_segments, preference, shortlist, standing
from skyclust.search.default import jobs_for_counts
from skyclust.search.guide import Guide, guide_for
from skyclust.search.hints import Hints, Steering
from skyclust.search.naming import Seeds, Tally
from skyclust.search.options import Constraints
from skyclust.search.pool import Judgement, Pool, Recipe
from skyclust.search.refinement import jobs_near
from skyclust.search.spaces import SpaceKind

FAMILY = "hints"
# Each step judges the whole pool, so only this many of the candidates that earlier steps added are kept.
_MOST_LATER = 60
# The merit that a candidate loses for each pair that it gets wrong.
_BROKEN_PAIR = 0.3
# Whoever corrects a few rows of a liked clustering expects the rest to stay, so that leads by this much merit.
_LIKED_LEAD = 0.5
# What merit is worth against the fit to the examples, when a table has text beside its plain columns.
_SIDE_MERIT = 0.3
# With fewer candidates of a wanted count, more are made.
_ENOUGH_OF_A_COUNT = 10
# The agreement at which a labeling is the disliked one again, and the overlap at which a name follows its rows.
_SAME, _SAME_CLUSTER = 0.9, 0.7


@dataclass(frozen=True)
class Wishes:
    liked: Sequence[int] = ()
    disliked: Sequence[int] = ()
    """Candidates."""
    counts: tuple[int, ...] | None = None
    hints: Hints = Hints()  # noqa: RUF009


def _trimmed(exploration: Exploration, wishes: Wishes) -> tuple[Exploration, Wishes]:
    pool, n_first = exploration.pool, exploration.n_first or len(exploration.pool)
    if pool.judgement is None:
        pool = exploration.judged(pool, exploration.constraints)
    later = n_first + np.argsort(-standing(pool.judged())[n_first:], kind="stable")[:_MOST_LATER]
    kept = np.unique(
        [*range(n_first), *later, *wishes.disliked, *(partition.candidate for partition in exploration.partitions)]
    )
    number = {candidate: place for place, candidate in enumerate(kept.tolist())}
    partitions = tuple(replace(own, candidate=number[own.candidate]) for own in exploration.partitions)
    return (
        replace(exploration, pool=pool.subset(kept), partitions=partitions, n_first=n_first, scorer=Scorer()),
        replace(wishes, liked=[number[c] for c in wishes.liked], disliked=[number[c] for c in wishes.disliked]),
    )


def _home(pool: Pool, labels: Ints, nearest: int) -> str:
    """The space in which a rule tells these clusters apart best. In a metric fitted to them, any would look stable."""
    names = [pool.home(nearest).space, *(space.name for space in pool.of_kind(SpaceKind.UNSKEWED)), pool.main.name]
    spaces = {name: pool.spaces[name].geometry for name in names}
    names = [name for name, space in spaces.items() if (labels[space.first_copies()] == labels).all()] or names[-1:]
    return names[int(np.argmax(parallel_map(lambda name: border_accuracy(spaces[name], labels), names)))]


def _adopted(pool: Pool, side: str, labels: Ints) -> tuple[Pool, int]:
    """A pool with this labeling in it. A new one is taken to be as good as the candidate most like it."""
    if (is_same := (pool.labels == labels).all(axis=1)).any():
        return pool, int(is_same.argmax())
    part = part_of(pool, side, np.flatnonzero(sides_of(pool) == side))
    nearest = int(adjusted_rand(labels[None], part.labels)[0].argmax())
    judgement = Judgement(
        *(np.append(old, own[nearest]) for old, own in zip(pool.judged(), part.judged(), strict=True))
    )
    makers, stack = [*pool.makers, (Recipe(FAMILY, _home(part, labels, nearest)),)], np.vstack([pool.labels, labels])
    return replace(pool, makers=makers, labels=stack, judgement=judgement), len(pool)


def _as_edited(exploration: Exploration, wishes: Wishes) -> tuple[Exploration, Wishes]:
    """What is liked or disliked is a clustering with its merges and splits, which thus becomes a candidate."""
    pool, now = exploration.pool, dict[int, int]()
    for own in exploration.partitions:
        if own.model.rule.edits and own.candidate in (*wishes.liked, *wishes.disliked):
            labels = renumber(own.labels[exploration.table.rows][None])[0]
            pool, now[own.candidate] = _adopted(pool, pool.spaces[own.recipe.space].side, labels)
    liked, disliked = ([now.get(own, own) for own in some] for some in (wishes.liked, wishes.disliked))
    return replace(exploration, pool=pool), replace(wishes, liked=liked, disliked=disliked)


def _named(partition: Partition, names: dict[int, str]) -> Partition:
    if not names:
        return partition
    model = replace(partition.model, names=tuple(names.get(own, "") for own in range(partition.labels.max() + 1)))
    return replace(partition, model=model, given_names=tuple(names.values()))


@dataclass(frozen=True)
class _Side:
    """The plain columns, or one embedded column, with the hints as they apply there."""

    pool: Pool
    guide: Guide
    merit: Floats

    def promise(self) -> float:
        """Merit alone hardly decides, but a side that makes the hints contradict each other loses."""
        seeds = Seeds(self.guide.rows, self.guide.groups)
        fit = np.quantile(Tally(self.pool.labels, seeds).fit(), 0.9) if self.guide.names else 0.0
        return float(fit + _SIDE_MERIT * self.merit.max() - len(self.guide.notes))


def _likeliest_side(exploration: Exploration, wishes: Wishes) -> _Side:
    pool, sides, found = exploration.pool, sides_of(exploration.pool), []
    merit = standing(pool.judged()) + preference(pool.labels, wishes.liked, wishes.disliked)
    merit[list(wishes.liked)] = merit.max() + _LIKED_LEAD
    # What earlier hints led to would only vote for itself.
    counts = [recipe.family != FAMILY or own in wishes.liked for own, recipe in enumerate(pool.recipes)]
    for side in dict.fromkeys(sides):
        part = part_of(pool, side, own := np.flatnonzero((sides == side) & counts))
        guide = guide_for(wishes.hints, exploration.table.at_hand().behind(side), part.main.geometry)
        found.append(_Side(part, guide, merit[own] - _BROKEN_PAIR * guide.n_broken(part.labels)))
    return max(found, key=_Side.promise) if len(found) > 1 else found[0]


def _proposals(exploration: Exploration, side: _Side, constraints: Constraints) -> tuple[list[Ints], list[int]]:
    """Labelings that keep every hint, the likeliest first, and the searched rows that are most in doubt."""
    pool, guide, merit, space = side.pool, side.guide, side.merit.copy(), side.pool.main.geometry
    if guide.names:
        seeds = Seeds(guide.rows, guide.groups)
        readings = readings_of(pool, merit, seeds, constraints.n_clusters, exploration.options.seed)
        return [guide.honoured(labels, space) for labels in readings.labelings], readings.doubtful
    merit[~constraints.allows(pool.labels)] = merit.min() - LAST_RESORT
    leaders = pool.labels[(shortlist if exploration.has_structure else best_segments)(pool.labels, merit, 10)]
    return [
        guide.honoured(attach_noise(space, labels), space) if n_broken else labels
        for labels, n_broken in zip(leaders, guide.n_broken(leaders), strict=True)
    ], []


def unsteered(exploration: Exploration) -> Exploration:
    if exploration.steering is None:
        return exploration
    notes = tuple(note for note in exploration.table.notes if note not in exploration.steering.notes)
    return replace(exploration, table=replace(exploration.table, notes=notes), steering=None)


def steered(exploration: Exploration, choice: Choice, wishes: Wishes, leading: Sequence[int] = ()) -> Exploration:
    """A shortlist in which every clustering keeps every hint. The `leading` candidates already do."""
    hints, n_first = wishes.hints, exploration.n_first or len(exploration.pool)
    hints.check_within(len(exploration.table.positions))
    exploration = with_rows(unsteered(exploration), hints.rows)
    pool, table, constraints = exploration.pool, exploration.table.at_hand(), exploration.constraints
    constraints = replace(constraints, n_clusters=wishes.counts or constraints.n_clusters)
    side = _likeliest_side(exploration, wishes)
    guide, (proposed, doubtful) = side.guide, _proposals(exploration, side, constraints)
    stack = renumber(np.array([*pool.labels[list(leading)], *proposed], np.int32))
    # A name may belong to one row alone.
    least = constraints.min_cluster_size if exploration.options.constraints.min_cluster_size > 2 else 1
    is_allowed = replace(constraints, min_cluster_size=least).allows(stack) & (stack.max(axis=1) > 0)
    if wishes.disliked:
        is_allowed &= adjusted_rand(pool.labels[list(wishes.disliked)], stack).max(axis=0) < _SAME
    if not is_allowed.any():
        raise InputError(
            "No other clustering keeps these hints. Name more rows, or take some hints back."
            if wishes.disliked
            else "No clustering keeps these hints and has the number and sizes of clusters that were asked for."
        )
    stack, candidates = stack[is_allowed], list[int]()
    for place in best_segments(stack, np.zeros(len(stack)), choice.most or 1):
        pool, candidate = _adopted(pool, side.pool.main.side, stack[place])
        candidates.append(candidate)

    # Rows that the user placed stay where they are, however far out they lie.
    copies = pool.main.geometry.first_copies()
    is_free = ~np.isin(copies[table.far_cells[:, 0]], copies[guide.hinted])
    found = replace(exploration, pool=pool, table=replace(table, far_cells=table.far_cells[is_free]))
    examples = {int(table.rows[row]): guide.names[group] for row, group in zip(guide.rows, guide.groups, strict=True)}
    partitions = tuple(
        _named(own, {int(own.labels[row]): name for row, name in examples.items()})
        for own in found.partitions_of(candidates)
    )
    return replace(
        found,
        table=replace(table, notes=(*table.notes, *guide.notes)),
        partitions=partitions,
        known_explanations=(),
        steering=Steering(hints, tuple(table.rows[doubtful].tolist()), guide.notes),
        n_first=n_first,
    )


def _given(partition: Partition) -> dict[int, str]:
    return {own: name for own, name in enumerate(partition.model.names) if name in partition.given_names}


def hints_as_edited(exploration: Exploration) -> Hints:
    """Examples take the name of their cluster, if the user has since renamed or merged it."""
    if exploration.steering is None:
        return Hints()
    hints, renamed = exploration.steering.hints, dict[int, str]()
    for partition in exploration.partitions:
        given = _given(partition)
        # A contradicted example lies under a name that is still in use for other examples.
        gone = set(hints.examples.values()) - set(given.values()) if given else set()
        for row, name in hints.examples.items():
            if name in gone and partition.labels[row] in given:
                renamed.setdefault(row, given[partition.labels[row]])
    return replace(hints, examples={**hints.examples, **renamed})


def _with_earlier_names(partition: Partition, earlier: Sequence[Partition]) -> Partition:
    """A name that the user gave follows its rows into a new clustering."""
    names = _given(partition)
    if partition.model.rule.edits or any(partition.labels is own.labels for own in earlier):
        return partition
    for old in (own for own in earlier if own.given_names):
        shared = contingency(old.labels, partition.labels)
        overlaps = ratio(shared, shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared)[:, :-1]
        for cluster, name in _given(old).items():
            if overlaps[cluster].max() >= _SAME_CLUSTER and name not in names.values():
                names.setdefault(int(overlaps[cluster].argmax()), name)
    return _named(partition, names)


def refined(exploration: Exploration, choice: Choice, wishes: Wishes) -> Exploration:
    if not (wishes.liked or wishes.disliked or wishes.counts or wishes.hints or wishes.hints.unnamed):
        raise InputError("Name at least one clustering that you like or dislike, a number of clusters, or some rows.")
    if set(wishes.liked) & set(wishes.disliked):
        raise InputError("A clustering cannot be both liked and disliked.")
    exploration.table.at_hand()
    if wishes.disliked:
        # Otherwise asking twice for something else would lead back to the start.
        wishes = replace(wishes, disliked=sorted({*wishes.disliked, *exploration.disliked} - {*wishes.liked}))
    exploration, wishes = _trimmed(exploration, wishes)
    # With a new count or new hints, a liked clustering can only be come near to.
    leading = () if wishes.counts or wishes.hints or wishes.hints.unnamed else wishes.liked
    if not leading:
        exploration, wishes = _as_edited(exploration, wishes)
    pool, usual, earlier = exploration.pool, exploration.options, exploration.partitions
    constraints = replace(exploration.constraints, n_clusters=wishes.counts or usual.constraints.n_clusters)
    jobs = jobs_near(pool, leading, usual.seed + len(pool))
    if wishes.counts and np.count_nonzero(constraints.allows(pool.labels)) < _ENOUGH_OF_A_COUNT:
        jobs += jobs_for_counts(pool, wishes.counts, usual.seed)
    wider = exploration.extended(jobs, constraints) if jobs else exploration
    if hints := hints_as_edited(exploration).then(wishes.hints):
        found = steered(wider, choice, replace(wishes, hints=hints), leading)
        kept = {own.candidate: own for own in earlier if own.candidate in leading}
        found = replace(found, partitions=tuple(kept.get(own.candidate, own) for own in found.partitions))
    else:
        asked = replace(usual, constraints=replace(usual.constraints, n_clusters=constraints.n_clusters))
        seen = [own.candidate for own in exploration.partitions if own.candidate not in wishes.liked]
        bonus = preference(wider.pool.labels, wishes.liked, wishes.disliked, seen)
        found = replace(unsteered(replace(wider, options=asked)).select(choice, leading, bonus), options=usual)
    partitions = tuple(_with_earlier_names(own, earlier) for own in found.partitions)
    return replace(found, partitions=partitions, disliked=tuple(wishes.disliked))
