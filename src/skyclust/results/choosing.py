"""The user's choice of selection, applied to a run's pool."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.base.labels import cluster_sizes
from skyclust.indices import agreement
from skyclust.indices.registry import INDICES, Index
from skyclust.indices.scoring import IndexLike, resolve_indices
from skyclust.ranking.shortlist import ranked, shortlist
from skyclust.results.clustering import DEFAULT_INDICES, Pick
from skyclust.results.run import Run
from skyclust.selection import skyline

Select = str | Callable[[Floats, Floats], Iterable[int]]
Reduce = str | Callable[[Floats], float] | None
Similarity = str | Callable[[Ints, Ints], float]
Indices = IndexLike | Iterable[IndexLike] | None

SELECTIONS = ("coverage", "best", "skyline", "pruned")
_REDUCTIONS: dict[str, Callable[[Floats], float]] = {"mean": np.mean, "min": np.min, "max": np.max}
_DEFAULT_RESULTS = 5


@dataclass(frozen=True)
class Choice:
    select: Select
    max_results: int | None
    indices: Sequence[Index] | None
    """None if the user named none."""
    reduce: Callable[[Floats], float]
    similarity: Callable[[Ints], Floats]
    epsilon: float
    space: str | None

    def uses_indices(self, run: Run) -> bool:
        by_rank = self.select == "coverage" or (self.select == "best" and run.strategy == "auto")
        return self.indices is not None or not by_rank

    def scored_in(self, run: Run) -> str | None:
        """The one space of all scores, or None if each clustering is scored in its own."""
        return self.space or (run.pool.main_space if self.uses_indices(run) and self.select != "coverage" else None)


def _similarity_matrix(similarity: Similarity) -> Callable[[Ints], Floats]:
    if callable(similarity):
        return lambda labels: np.array([[float(similarity(a, b)) for b in labels] for a in labels])
    measures = {"ari": agreement.adjusted_rand, "ami": agreement.adjusted_mutual_information}
    check_choice("similarity", similarity, measures)
    if similarity == "ari":
        return lambda labels: agreement.adjusted_rand(labels, labels)
    return lambda labels: agreement.adjusted_mutual_information(*[agreement.noise_as_singletons(labels)] * 2)


def check_selection(
    select: Select,
    max_results: int | None,
    indices: Indices,
    reduce: Reduce,
    similarity: Similarity,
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
    return Choice(
        select,
        None if max_results is None else check_whole_number("max_results", max_results, 1),
        None if indices is None else resolve_indices(indices),
        reduce if callable(reduce) else _REDUCTIONS[reduce or "mean"],
        _similarity_matrix(similarity),
        float(epsilon),
        space,
    )


def _by_indices(run: Run, choice: Choice, allowed: Ints) -> Ints:
    indices = choice.indices or ([INDICES["dbcv"]] if choice.select == "best" else DEFAULT_INDICES)
    scores = run.scores(allowed.tolist(), indices, choice.scored_in(run) or run.pool.main_space)
    quality = np.column_stack([scores[index.name] * index.direction for index in indices])

    def similarity(members: Ints) -> Floats:
        # A user's function sees labels in the order of the input, as `candidates` shows them.
        labels = run.pool.labels[allowed[members]][:, run.positions[run.searched_rows()]]
        return np.nan_to_num(choice.similarity(labels), nan=1.0)

    if callable(choice.select):
        everyone = np.arange(len(allowed))
        returned = choice.select(np.where(np.isnan(quality), -np.inf, quality), similarity(everyone))
        chosen = list(dict.fromkeys(np.ravel(list(returned)).tolist()))
        if not chosen or not all(type(member) is int and 0 <= member < len(allowed) for member in chosen):
            raise InputError(f"The select function must return positions from 0 to {len(allowed) - 1}.")
        return allowed[chosen[: choice.max_results]]
    if choice.select == "best":
        return allowed[skyline.best(quality, choice.reduce)]
    members = skyline.skyline(quality)
    if choice.select == "pruned":
        members = members[skyline.prune(similarity(members), choice.epsilon)][: choice.max_results]
    return allowed[skyline.by_mean_rank(quality, members)[: choice.max_results]]


def _candidates(run: Run, choice: Choice, allowed: Ints) -> Ints:
    if choice.select != "coverage" and choice.uses_indices(run):
        return _by_indices(run, choice, allowed)
    run.pool = run.pool if run.pool.merit is not None else ranked(run.pool)
    most = 1 if choice.select == "best" else choice.max_results or _DEFAULT_RESULTS
    return allowed[shortlist(run.pool.subset(allowed), most)]


def _pick(candidate: int, labels: Ints) -> Pick:
    by_size = np.argsort(-cluster_sizes(labels[None])[0], kind="stable")
    numbering = np.append(np.argsort(by_size), -1).astype(np.int32)
    return Pick(candidate, numbering[labels], numbering)


def choose(run: Run, choice: Choice) -> list[Pick]:
    if choice.space is not None:
        check_choice("space", choice.space, run.pool.spaces)
    allowed, labelled = np.arange(len(run.pool)), dict[int, Ints]()
    while len(allowed):
        chosen = _candidates(run, choice, allowed).tolist()
        if fresh := [candidate for candidate in chosen if candidate not in labelled]:
            labelled.update(zip(fresh, run.label_input(fresh), strict=True))
        # A cluster that is large enough in the sample can fall short in the whole table.
        conforming = run.constraints.allows(np.array([labelled[candidate] for candidate in chosen]))
        if conforming.all():
            return [_pick(candidate, labelled[candidate]) for candidate in chosen]
        allowed = np.setdiff1d(allowed, np.array(chosen)[~conforming])
    raise InputError(run.constraints.explain_empty_pool(run.strategy))
