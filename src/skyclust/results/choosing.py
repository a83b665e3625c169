"""The user's choice of selection, applied to a run's pool."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.indices import agreement
from skyclust.indices.registry import INDICES, Index
from skyclust.indices.scoring import IndexLike, check_standalone, resolve_indices
from skyclust.ranking.judging import judged
from skyclust.ranking.shortlist import shortlist, standing
from skyclust.results.clustering import DEFAULT_INDICES
from skyclust.results.picks import Pick, numbered_by_size
from skyclust.results.run import Run
from skyclust.selection import skyline
from skyclust.selection.relevance import maximal_marginal_relevance

Select = str | Callable[[Floats, Floats], Iterable[int]]
Reduce = str | Callable[[Floats], float] | None
Similarity = str | Callable[[Ints, Ints], float]
Indices = IndexLike | Iterable[IndexLike] | None

SELECTIONS = ("coverage", "best", "skyline", "pruned", "mmr", "top")
_REDUCTIONS: dict[str, Callable[[Floats], float]] = {"mean": np.mean, "min": np.min, "max": np.max}
_DEFAULT_RESULTS = {"coverage": 5, "mmr": 3, "top": 5}


@dataclass(frozen=True)
class Choice:
    select: Select
    max_results: int | None
    indices: Sequence[Index] | None
    """None if the user named none."""
    reduce: Callable[[Floats], float]
    similarity: Callable[[Ints, Ints], Floats]
    """Of every labeling in one stack to every one in another."""
    epsilon: float
    space: str | None
    preference: Floats | None = None
    """What the user's likes and dislikes add to each candidate's merit."""
    liked: Sequence[int] = ()

    @property
    def most(self) -> int | None:
        return 1 if self.select == "best" else self.max_results or _DEFAULT_RESULTS.get(str(self.select))

    def uses_indices(self, run: Run) -> bool:
        """Otherwise the pool's own scores decide: the learned merit, or a rival's relevance."""
        if self.select == "coverage":
            return False
        has_own_score = run.pool.relevance is not None or (self.select == "best" and run.strategy == "auto")
        return self.indices is not None or self.select not in ("best", "mmr", "top") or not has_own_score

    def scored_in(self, run: Run) -> str | None:
        """The one space of all scores, or None if each clustering is scored in its own."""
        return self.space or (run.pool.main_space if self.uses_indices(run) else None)


def _ami_noise_apart(first: Ints, second: Ints) -> Floats:
    return agreement.adjusted_mutual_information(*map(agreement.noise_as_singletons, (first, second)))


def _similarity_matrix(similarity: Similarity) -> Callable[[Ints, Ints], Floats]:
    if callable(similarity):
        return lambda first, second: np.array([[float(similarity(a, b)) for b in second] for a in first])
    check_choice("similarity", similarity, ("ari", "ami"))
    return agreement.adjusted_rand if similarity == "ari" else _ami_noise_apart


def check_selection(
    select: Select,
    max_results: int | None,
    indices: Indices,
    reduce: Reduce,
    similarity: Similarity | None,
    epsilon: float,
    space: str | None,
) -> Choice:
    if not callable(select):
        check_choice("selection", select, SELECTIONS)
    if not isinstance(epsilon, Real) or not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must be a number from 0 to 1, not {epsilon!r}.")
    if reduce is not None:
        if not callable(reduce):
            check_choice("reduction", reduce, _REDUCTIONS)
        if select != "best":
            raise InputError("reduce= combines indices into one score, so it needs select='best'.")
        indices = DEFAULT_INDICES if indices is None else indices
    resolved = None if indices is None else resolve_indices(indices)
    check_standalone(resolved or ())
    return Choice(
        select,
        None if max_results is None else check_whole_number("max_results", max_results, 1),
        resolved,
        reduce if callable(reduce) else _REDUCTIONS[reduce or "mean"],
        agreement.ami_on_shared_rows
        if similarity is None and select == "mmr"
        else _similarity_matrix(similarity or "ari"),
        float(epsilon),
        space,
    )


def _quality(run: Run, choice: Choice, allowed: Ints) -> Floats:
    if run.pool.relevance is not None and not choice.uses_indices(run):
        return run.pool.relevance[allowed, None]
    single = {"best": "dbcv", "mmr": "silhouette", "top": "silhouette"}.get(str(choice.select))
    indices = choice.indices or ([INDICES[single]] if single else DEFAULT_INDICES)
    scores = run.scores(allowed.tolist(), indices, choice.scored_in(run) or run.pool.main_space)
    return np.column_stack([scores[index.name] * index.direction for index in indices])


def _by_quality(run: Run, choice: Choice, allowed: Ints) -> Ints:
    quality, everyone = _quality(run, choice, allowed), np.arange(len(allowed))
    # A user's function sees labels in the order of the input, as `candidates` shows them.
    labels = run.pool.labels[allowed][:, run.positions[run.searched_rows()]]

    def similarity(first: Ints, second: Ints) -> Floats:
        return np.nan_to_num(choice.similarity(labels[first], labels[second]), nan=1.0)

    if callable(choice.select):
        returned = choice.select(np.where(np.isnan(quality), -np.inf, quality), similarity(everyone, everyone))
        chosen = list(dict.fromkeys(np.ravel(list(returned)).tolist()))
        if not chosen or not all(type(member) is int and 0 <= member < len(allowed) for member in chosen):
            raise InputError(f"The select function must return positions from 0 to {len(allowed) - 1}.")
        return np.array(chosen[: choice.most])
    if choice.select == "best":
        return skyline.best(quality, choice.reduce)
    if choice.select == "top":
        relevance = quality.mean(axis=1)
        return np.argsort(-relevance, kind="stable")[: max(1, np.count_nonzero(~np.isnan(relevance)))][: choice.most]
    if choice.select == "mmr":
        relevance, count = quality.mean(axis=1), choice.most or 1
        return maximal_marginal_relevance(relevance, lambda one: similarity(everyone[[one]], everyone)[0], count)
    members = skyline.skyline(quality)
    if choice.select == "pruned":
        members = members[skyline.prune(similarity(members, members), choice.epsilon)][: choice.most]
    return skyline.by_mean_rank(quality, members)[: choice.most]


def _candidates(run: Run, choice: Choice, allowed: Ints) -> Ints:
    if choice.uses_indices(run) or (choice.select != "coverage" and run.pool.relevance is not None):
        return allowed[_by_quality(run, choice, allowed)]
    if run.pool.judgement is None:
        run.pool = judged(run.pool, run.data.sample if run.data else None, run.forests)
    merit = standing(run.pool.judged()) + (0.0 if choice.preference is None else choice.preference)
    liked = np.searchsorted(allowed, choice.liked) if choice.liked else None
    return allowed[shortlist(run.pool.labels[allowed], merit[allowed], choice.most or 1, liked)]


def choose(run: Run, choice: Choice) -> list[Pick]:
    if choice.space is not None:
        check_choice("space", choice.space, run.pool.spaces)
    in_sample = run.sample_constraints()
    allowed = np.flatnonzero(in_sample.allows(run.pool.labels)) if len(run.pool) else np.arange(0)
    allowed, labelled = np.union1d(allowed, choice.liked).astype(int), dict[int, Ints]()
    while len(allowed):
        chosen = _candidates(run, choice, allowed).tolist()
        if fresh := [candidate for candidate in chosen if candidate not in labelled]:
            labelled.update(zip(fresh, run.label_input(fresh), strict=True))
        # A cluster that is large enough in the sample can fall short in the whole table.
        conforming = np.array([run.constraints.allows(labelled[candidate][None])[0] for candidate in chosen])
        if conforming.all():
            return [numbered_by_size(candidate, labelled[candidate]) for candidate in chosen]
        allowed = np.setdiff1d(allowed, np.array(chosen)[~conforming])
    raise InputError(run.constraints.explain_empty_pool(run.strategy))
