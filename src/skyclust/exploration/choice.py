"""Choosing from a pool by validity indices, and the user's options for that."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from numbers import Real

import numpy as np

from skyclust import selection
from skyclust.base.arrays import Floats, Ints, nan_last
from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.indices import agreement
from skyclust.indices.registry import INDICES, SKYLINE_INDICES, Index
from skyclust.indices.scoring import IndexLike, Scores, check_standalone, resolve_indices, score_labelings
from skyclust.search.pool import Pool

Select = str | Callable[[Floats, Floats], Iterable[int]]
Reduce = str | Callable[[Floats], float] | None
Similarity = str | Callable[[Ints, Ints], float]
Indices = IndexLike | Iterable[IndexLike] | None

SELECTIONS = ("coverage", "best", "skyline", "pruned", "mmr", "top")
_REDUCTIONS: dict[str, Callable[[Floats], float]] = {"mean": np.mean, "min": np.min, "max": np.max}
_DEFAULT_RESULTS = {"coverage": 5, "mmr": 3, "top": 5}
_DEFAULT_CRITERIA = {"best": ["dbcv"], "mmr": ["silhouette"], "top": ["silhouette"]}
DEFAULT_INDICES = tuple(INDICES[name] for name in SKYLINE_INDICES)
EPSILON = 0.5
"""The paper's."""


@dataclass(frozen=True)
class Scorer:
    """Index values of candidates on the searched rows, each computed once."""

    indices: Sequence[Index] = DEFAULT_INDICES
    space: str | None = None
    """The one space of all scores, or None if each clustering is scored in its own."""
    _known: dict[tuple[str, Index, int], tuple[float, str | None]] = field(default_factory=dict)

    def scores(self, pool: Pool, candidates: Sequence[int], indices: Sequence[Index], space: str) -> Scores:
        if missing := [c for c in candidates if any((space, index, c) not in self._known for index in indices)]:
            fresh = score_labelings(pool.spaces[space].geometry, pool.labels[missing], indices)
            for index in indices:
                for candidate, value in zip(missing, fresh[index.name], strict=True):
                    self._known[space, index, candidate] = value, fresh.reasons.get(index.name)
        scores = Scores()
        for index in indices:
            values, reasons = zip(*(self._known[space, index, candidate] for candidate in candidates), strict=True)
            scores[index.name] = np.array(values)
            if reason := next(filter(None, reasons), None):
                scores.reasons[index.name] = reason
        scores.notes = [f"Scored on {pool.labels.shape[1]:,} searched rows in the space {space!r}."]
        return scores

    def quality(self, pool: Pool, candidates: Ints, indices: Sequence[Index]) -> Floats:
        """A row per candidate and a column per index, with larger values better."""
        scores = self.scores(pool, candidates.tolist(), indices, self.space or pool.main.name)
        return np.column_stack([scores[index.name] * index.direction for index in indices])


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

    @property
    def most(self) -> int | None:
        return 1 if self.select == "best" else self.max_results or _DEFAULT_RESULTS.get(str(self.select))

    @property
    def criteria(self) -> Sequence[Index]:
        return self.indices or resolve_indices(_DEFAULT_CRITERIA.get(str(self.select), SKYLINE_INDICES))

    def uses_indices(self, pool: Pool, strategy: str) -> bool:
        """Otherwise the pool's own scores decide: the learned merit, or a rival's relevance."""
        if self.select == "coverage":
            return False
        has_own_score = pool.relevance is not None or (self.select == "best" and strategy == "auto")
        return self.indices is not None or self.select not in _DEFAULT_CRITERIA or not has_own_score

    def apply(self, quality: Floats, labels: Ints) -> Ints:
        """The positions chosen among candidates with this quality and these labels."""
        everyone = np.arange(len(quality))

        def similarity(first: Ints, second: Ints) -> Floats:
            return np.nan_to_num(self.similarity(labels[first], labels[second]), nan=1.0)

        if callable(self.select):
            returned = self.select(nan_last(quality), similarity(everyone, everyone))
            chosen = list(dict.fromkeys(np.ravel(list(returned)).tolist()))
            if not chosen or not all(type(member) is int and 0 <= member < len(quality) for member in chosen):
                raise InputError(f"The select function must return positions from 0 to {len(quality) - 1}.")
            return np.array(chosen[: self.most])
        if self.select == "best":
            return selection.best(quality, self.reduce)
        if self.select == "top":
            mean = quality.mean(axis=1)
            return np.argsort(-mean, kind="stable")[: max(1, np.count_nonzero(~np.isnan(mean)))][: self.most]
        if self.select == "mmr":
            mean, count = quality.mean(axis=1), self.most or 1
            return selection.maximal_marginal_relevance(
                mean, lambda one: similarity(everyone[[one]], everyone)[0], count
            )
        members = selection.skyline(quality)
        if self.select == "pruned":
            members = members[selection.prune(similarity(members, members), self.epsilon)][: self.most]
        return selection.by_mean_rank(quality, members)[: self.most]


def _ami_noise_apart(first: Ints, second: Ints) -> Floats:
    return agreement.adjusted_mutual_information(*map(agreement.noise_as_singletons, (first, second)))


def _similarity_matrix(similarity: Similarity) -> Callable[[Ints, Ints], Floats]:
    if callable(similarity):
        return lambda first, second: np.array([[float(similarity(a, b)) for b in second] for a in first])
    check_choice("similarity", similarity, ("ari", "ami"))
    return agreement.adjusted_rand if similarity == "ari" else _ami_noise_apart


def check_selection(
    select: Select = "coverage",
    max_results: int | None = None,
    indices: Indices = None,
    reduce: Reduce = None,
    similarity: Similarity | None = None,
    epsilon: float = EPSILON,
    space: str | None = None,
) -> Choice:
    if not callable(select):
        check_choice("selection", select, SELECTIONS)
    if not isinstance(epsilon, Real) or not 0 <= epsilon <= 1:
        raise InputError(f"epsilon must be a number from 0 to 1, not {epsilon!r}.")
    if epsilon != EPSILON and select != "pruned":
        raise InputError("epsilon= limits the similarity within a pruned skyline, so it needs select='pruned'.")
    if similarity is not None and select not in ("pruned", "mmr") and not callable(select):
        raise InputError("similarity= needs select='pruned' or 'mmr'. The other selections do not use it.")
    if indices is not None and select == "coverage":
        raise InputError(
            "The default selection judges by learned models, not by indices=. Add select='best', 'top', 'skyline', "
            "'pruned' or 'mmr', or get their values with clustering.score(indices)."
        )
    if reduce is not None:
        if not callable(reduce):
            check_choice("reduction", reduce, _REDUCTIONS)
        if select != "best":
            raise InputError("reduce= combines indices into one score, so it needs select='best'.")
        indices = DEFAULT_INDICES if indices is None else indices
    resolved = None if indices is None else resolve_indices(indices)
    check_standalone(resolved or ())
    is_autoclues_mmr = similarity is None and select == "mmr"
    return Choice(
        select=select,
        max_results=None if max_results is None else check_whole_number("max_results", max_results, 1),
        indices=resolved,
        reduce=reduce if callable(reduce) else _REDUCTIONS[reduce or "mean"],
        similarity=agreement.ami_on_shared_rows if is_autoclues_mmr else _similarity_matrix(similarity or "ari"),
        epsilon=float(epsilon),
        space=space,
    )
