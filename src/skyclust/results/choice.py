"""The user's options for choosing from a pool, checked."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError, check_choice, check_whole_number
from skyclust.indices import agreement
from skyclust.indices.registry import Index
from skyclust.indices.scoring import IndexLike, check_standalone, resolve_indices
from skyclust.results.candidates import DEFAULT_INDICES
from skyclust.results.run import Run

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
    select: Select = "coverage",
    max_results: int | None = None,
    indices: Indices = None,
    reduce: Reduce = None,
    similarity: Similarity | None = None,
    epsilon: float = 0.5,
    space: str | None = None,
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
