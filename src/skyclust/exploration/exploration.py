"""A search and the clusterings chosen from it. Every step gives a new exploration, and changes no earlier one."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError, check_choice
from skyclust.base.threads import once, threads
from skyclust.columns.preparation import Prepared, Searched
from skyclust.explanation.described import Described, describe_table
from skyclust.explanation.explanation import Setting, Subject, explain, with_row_names
from skyclust.explanation.outcome import Outcome
from skyclust.explanation.records import Cluster, Explanation
from skyclust.explanation.wording import FIRST, name_columns, name_method, nouns
from skyclust.exploration.choice import DEFAULT_INDICES, Choice, Scorer
from skyclust.exploration.sides import judged_by_side, shortlist_by_side, side_order, sides_of
from skyclust.indices.registry import Index
from skyclust.io.table import Source
from skyclust.model.cluster_model import ClusterModel, label_input
from skyclust.model.rules import Rule
from skyclust.ranking import embedded
from skyclust.ranking.evidence import evidence_of_structure
from skyclust.ranking.ranker import SHIPPED, Ranker
from skyclust.ranking.segments import with_segments
from skyclust.ranking.shortlist import LAST_RESORT, shortlist, standing
from skyclust.search.default import extended, jobs_of_every_family
from skyclust.search.hints import Steering
from skyclust.search.options import Constraints, SearchOptions
from skyclust.search.pool import Job, Pool, Recipe
from skyclust.search.refinement import jobs_near
from skyclust.search.strategies import prepare_for, search

# Judging a pool takes about as long as making it.
_SHARE_FOR_JOBS = 0.45
# Each round of a long search judges the whole pool again, so the pool must not grow without end.
_MOST_LATER_CANDIDATES = 400
# Measured on two cores.
_SECONDS_TO_LABEL_A_CELL = 5e-8
# A sample with fewer rows for each cluster misses some clusters and joins others. Time grows with the square of rows.
_ROWS_PER_CLUSTER, _MOST_ROWS = 40, 12_000


@dataclass(frozen=True)
class Partition:
    """One clustering of the input. Only its scores need the pool that it came from."""

    model: ClusterModel
    labels: Ints
    recipe: Recipe
    candidate: int
    """Before any edit."""
    given_names: tuple[str, ...] = ()
    """Those of the model's names that the user chose."""
    kept: tuple[Cluster, ...] = ()
    """The clusters that the last edit left alone, as they were explained before it."""


@dataclass(frozen=True)
class Exploration:
    options: SearchOptions
    table: Searched
    pool: Pool
    has_structure: bool
    described: Callable[[], Described]
    partitions: tuple[Partition, ...] = ()
    known_explanations: Sequence[Explanation | None] = ()
    """By position, with None for a clustering that an edit has changed. `FIRST` marks a relation yet to be found."""
    scorer: Scorer = field(default_factory=Scorer)
    calls: tuple[str, ...] = ()
    """The Python calls that led here."""
    ranker: Ranker = SHIPPED
    n_jobs: int | None = None
    chance_of_structure: float | None = None
    """What `has_structure` rests on. A saved result does not keep it."""
    outcome: Outcome | None = None
    steering: Steering | None = None
    n_first: int | None = None
    """How many candidates the first search found, once later steps have added some."""
    disliked: tuple[int, ...] = ()
    """The candidates that the last steps turned down, one after another."""
    unclustered: tuple[str, ...] = ()
    """The sides that have no clusters, if another has."""

    def __deepcopy__(self, memo: object) -> "Exploration":
        return self

    @property
    def constraints(self) -> Constraints:
        """As they apply to the searched rows."""
        return self.options.constraints.for_sample(self.table.share_searched)

    def has_clusters(self, side: str) -> bool:
        return self.has_structure and side not in self.unclustered

    def carriers(self, recipe: Recipe) -> list[str]:
        """The table's columns that carry a recipe's space."""
        space = self.pool.spaces[recipe.space]
        return self.table.behind(space.side).encoder.schema.in_table_order(space.projection.columns)

    def description(self, recipe: Recipe, n_clusters: int) -> str:
        method, scaling = (
            name_method(recipe.family, recipe.parameters),
            self.pool.spaces[recipe.space].projection.scaling,
        )
        noun = nouns(self.has_clusters(self.pool.spaces[recipe.space].side))[1]
        return f"{n_clusters} {noun}s by {method} on {scaling} {name_columns(self.carriers(recipe))}"

    @once
    def explanations(self) -> Sequence[Explanation]:
        self.explained_so_far()[:] = found = [with_row_names(own, self.table) for own in self._explained()]
        return found

    @once
    def explained_so_far(self) -> list[Explanation | None]:
        return list(self.known_explanations or [None] * len(self.partitions))

    def explanation_alone(self, position: int) -> Explanation:
        """Its title and relation may not yet allow for the others, whose explanations an edit need not wait for."""
        if not isinstance(self.table, Prepared):
            return self.explanations()[position]
        known, alone = self.explained_so_far(), self.partitions[position : position + 1]
        known[position] = own = (
            known[position] or replace(self, partitions=alone, known_explanations=()).explanations()[0]
        )
        return own

    def _explained(self) -> Sequence[Explanation]:
        known = list(filter(None, self.known_explanations))
        if len(known) == len(self.partitions) and all(own.relation != FIRST for own in known[1:]):
            return known
        subjects = [
            Subject(
                *(p.labels, p.model.rule.space, p.recipe, self.carriers(p.recipe), p.model.names, p.kept),
                embedded=p.model.encoder.embedded,
                is_unclustered=self.pool.spaces[p.recipe.space].side in self.unclustered,
            )
            for p in self.partitions
        ]
        setting = Setting(self.table, self.described(), self.has_structure, self.outcome)
        with threads(self.n_jobs):
            return explain(subjects, setting, list(self.explained_so_far()))

    def with_table(self, source: Source) -> "Exploration":
        """Attach the table, once its length and its searched rows are seen to be the same."""
        table, main = self.table.attached(source), self.pool.main
        points = main.geometry.points
        # Another machine may round a sentence model's numbers otherwise.
        slack = 0.1 if self.table.encoder.embedded else 1e-9
        if not table or not np.allclose(
            main.projection.apply(table.sample.features), points, 1e-9, slack * points.std()
        ):
            raise InputError(
                "This is not the table that the result was made from: its rows differ, or their order does."
            )
        return replace(self, table=table, described=Description(table))

    def extended(self, jobs: Sequence[Job], constraints: Constraints, deadline: float | None = None) -> "Exploration":
        pool = extended(self.pool, self.table.at_hand().sample, jobs, constraints, deadline)
        return replace(self, pool=self.judged(pool, constraints))

    def judged(self, pool: Pool, constraints: Constraints) -> Pool:
        def judge(side: str, part: Pool) -> Pool:
            part = embedded.judged(part) if side else self.ranker.judged(part, getattr(self.table, "sample", None))
            return part if self.has_clusters(side) else with_segments(part, constraints)

        return judged_by_side(pool, judge, side_order(self.table, self.options, self.unclustered))

    def label(self, labelings: Sequence[tuple[str, Ints]]) -> list[tuple[ClusterModel, Ints]]:
        """A model, and labels for the whole input, from the name of a space and labels of the searched rows."""
        spaces, found = self.pool.spaces, dict[int, tuple[ClusterModel, Ints]]()
        for side in dict.fromkeys(spaces[name].side for name, _ in labelings):
            main = next(space for space in spaces.values() if space.side == side)
            rules = {
                place: (spaces[name].projection, Rule(spaces[name].geometry, labels))
                for place, (name, labels) in enumerate(labelings)
                if spaces[name].side == side
            }
            labelled = label_input(self.table.behind(side), list(rules.values()), (main.projection, main.geometry))
            found.update(zip(rules, labelled, strict=True))
        return [found[place] for place in range(len(labelings))]

    def partitions_of(self, candidates: Sequence[int]) -> list[Partition]:
        recipes = list(map(self.pool.home, candidates))
        labelled = self.label([(one.space, self.pool.labels[c]) for one, c in zip(recipes, candidates, strict=True)])
        return [Partition(*own, one, c) for own, one, c in zip(labelled, recipes, candidates, strict=True)]

    def select(self, choice: Choice, liked: Sequence[int] = (), bonus: Floats | float = 0.0) -> "Exploration":
        """`liked` candidates come first, and `bonus` adds to each candidate's merit."""
        pool, strategy = self.pool, self.options.strategy
        if choice.space is not None:
            check_choice("space", choice.space, pool.spaces)
        if pool.judgement is None and choice.select == "coverage" and len(pool):
            pool = self.judged(pool, self.constraints)
        shown: dict[str, Index] = {index.name: index for index in (*DEFAULT_INDICES, *(choice.indices or ()))}
        by_indices = choice.uses_indices(pool, strategy)
        scored_in = choice.space or (pool.main.name if by_indices else None)
        scorer = replace(self.scorer, indices=tuple(shown.values()), space=scored_in)

        def choose(allowed: Ints) -> Ints:
            if by_indices or (choice.select != "coverage" and pool.relevance is not None):
                own = None if by_indices else pool.relevance
                quality = scorer.quality(pool, allowed, choice.criteria) if own is None else own[allowed, None]
                # A user's function sees labels in the order of the input, as `candidates` shows them.
                return choice.apply(quality, pool.labels[allowed][:, self.table.positions[self.table.positions >= 0]])
            merit, first = standing(pool.judged()) + bonus, np.searchsorted(allowed, liked) if liked else None
            return shortlist_by_side(
                pool.labels[allowed],
                sides_of(pool)[allowed],
                merit[allowed],
                choice.most or 1,
                first,
                self.has_clusters,
            )

        allowed = np.flatnonzero(self.constraints.allows(pool.labels)) if len(pool) else np.arange(0)
        allowed = np.union1d(allowed, liked).astype(int)
        made = {partition.candidate: partition for partition in self.partitions if partition.candidate in liked}
        sizes_only = replace(self.options.constraints, allow_noise=True)
        while len(allowed):
            chosen = allowed[choose(allowed)].tolist()
            if fresh := [candidate for candidate in chosen if candidate not in made]:
                made.update(zip(fresh, self.partitions_of(fresh), strict=True))
            # A cluster that is large enough in the sample can fall short in the whole table.
            if not (short := [c for c in chosen if not sizes_only.allows(made[c].labels[None])[0]]):
                partitions = tuple(made[candidate] for candidate in chosen)
                return replace(self, pool=pool, partitions=partitions, known_explanations=(), scorer=scorer)
            allowed = np.setdiff1d(allowed, short)
        raise InputError(self.options.constraints.explain_empty_pool(strategy))


@dataclass(frozen=True)
class Description:
    table: Prepared

    @once
    def __call__(self) -> Described:
        return describe_table(self.table)


def _deepened(exploration: Exploration, deadline: float, judging_time: float) -> Exploration:
    """Rounds take turns: near the leaders, then every family in one space with new random starts."""
    n_first, constraints = len(exploration.pool), exploration.constraints
    for turn in count(1):
        pool, seed = exploration.pool, exploration.options.seed + turn
        if time.perf_counter() + 1.5 * judging_time > deadline:
            break
        if turn % 2:
            merit = standing(pool.judged()) - LAST_RESORT * ~constraints.allows(pool.labels)
            jobs = jobs_near(pool, shortlist(pool.labels, merit, 3).tolist(), seed)
        else:
            jobs = jobs_of_every_family(pool, turn // 2 - 1, constraints, seed)
        pool = exploration.extended(jobs, constraints, deadline - 1.5 * judging_time).pool
        later = n_first + np.argsort(-standing(pool.judged())[n_first:], kind="stable")[:_MOST_LATER_CANDIDATES]
        exploration = replace(exploration, pool=pool.subset(np.concatenate([np.arange(n_first), np.sort(later)])))
    return exploration


def _notes_on_additions(pool: Pool, options: SearchOptions) -> list[str]:
    added = {name if isinstance(name, str) else type(name).__name__ for name in options.algorithms}
    failed = {failure.family: failure.error for failure in pool.failures if failure.family in added}
    found = {recipe.family for makers in pool.makers for recipe in makers}
    return [f"The added algorithm {name} failed: {error}" for name, error in failed.items()] + [
        f"The labeling {name!r} was dropped: it has fewer than two clusters of two searched rows."
        for name in options.labelings
        if name not in found
    ]


def _chances(table: Prepared, options: SearchOptions, ranker: Ranker) -> tuple[dict[str, float], int]:
    """That each side has clusters, and the number of pieces that gaps set apart."""
    chances, n_pieces = {}, 1
    for side in table.all_sides:
        if column := side.encoder.embedded:
            chances[column.name] = embedded.chance_of_clusters(side, options.seed)
        else:
            evidence = evidence_of_structure(side.sample, options)
            chances[""], n_pieces = ranker.chance_of_structure(evidence), int(evidence["n_pieces"])
    return chances, n_pieces


def search_table(
    source: Source,
    options: SearchOptions,
    ranker: Ranker = SHIPPED,
    on_progress: Callable[[float], None] = lambda share: None,
    started: float | None = None,
    needs_verdict: bool = True,
) -> Exploration:
    """A pool with nothing chosen yet. A time budget runs from `started`, on the clock of `time.perf_counter`."""
    started, table, deadline, for_jobs = started or time.perf_counter(), prepare_for(source, options), None, None
    is_default, chances = options.strategy == "auto", {"": 0.0}
    if is_default or needs_verdict:
        plain = SearchOptions(usage=options.usage, seed=options.seed, metric=options.metric)
        chances, n_pieces = _chances(table if is_default else prepare_for(source, plain), options, ranker)
        wanted = min(_ROWS_PER_CLUSTER * n_pieces, _MOST_ROWS)
        if is_default and options.time_budget is None and table.share_searched < 1 and wanted > len(table.rows):
            table = prepare_for(source, options, wanted)
    if options.time_budget is not None:
        labelling = 0.05 + len(table.positions) * (table.values.shape[1] + 10) * _SECONDS_TO_LABEL_A_CELL
        deadline, now = started + options.time_budget - labelling * (table.share_searched < 1), time.perf_counter()
        for_jobs = now + _SHARE_FOR_JOBS * (deadline - now)
    pool, judging_starts = search(table, options, on_progress, for_jobs), time.perf_counter()
    table = replace(table, notes=(*table.notes, *_notes_on_additions(pool, options)))
    chance = max(chances.values()) if is_default else next(iter(chances.values()))
    unclustered = tuple(side for side, own in chances.items() if own <= 0.5 < chance)
    exploration = Exploration(
        options,
        table,
        pool,
        chance > 0.5,
        Description(table),
        ranker=ranker,
        chance_of_structure=chance,
        unclustered=unclustered,
    )
    if is_default and len(pool):
        exploration = replace(exploration, pool=exploration.judged(pool, exploration.constraints))
        on_progress(0.3)
    return _deepened(exploration, deadline, time.perf_counter() - judging_starts) if deadline and pool else exploration
