"""The members of the pool, as users see them."""

from collections.abc import Sequence
from typing import Any, overload

from skyclust.base.arrays import Ints
from skyclust.base.threads import threads
from skyclust.indices.registry import INDICES, SKYLINE_INDICES, Index
from skyclust.indices.scoring import Scores
from skyclust.results.run import Run
from skyclust.search.pool import Failure

DEFAULT_INDICES = tuple(INDICES[name] for name in SKYLINE_INDICES)


class Candidate:
    """One distinct clustering that the search found.

    Attributes
    ----------
    family, parameters
        The first algorithm that found it.
    space, scaling, columns
        The name of the space that it was found in, how that is scaled, and the columns that carry it.
    """

    def __init__(self, run: Run, number: int) -> None:
        self._run, self._number = run, number
        recipe = run.pool.home(number)
        self.family: str = recipe.family
        self.parameters: dict[str, Any] = recipe.parameters
        self.space: str = recipe.space
        self.scaling: str = run.pool.projections[recipe.space].scaling
        self.columns = run.carriers(recipe.space)
        self.n_clusters = int(run.pool.labels[number].max()) + 1
        self._indices: Sequence[Index] = DEFAULT_INDICES
        self._scored_in = self.space

    @property
    def labels(self) -> Ints:
        """The labels of the searched rows, `result.candidates.rows`."""
        return self._run.pool.labels[self._number, self._run.positions[self._run.searched_rows()]]

    @property
    def description(self) -> str:
        return self._run.description(self._number)

    @property
    def scores(self) -> Scores:
        """Validity indices with the noise penalty, computed on first use. `scores.notes` names the space."""
        return self.score(self._indices)

    def score(self, indices: Sequence[Index]) -> Scores:
        with threads(self._run.n_jobs):
            return self._run.scores([self._number], indices, self._scored_in).of(0)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.description}>"


class Candidates(Sequence[Candidate]):
    """The whole pool."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.rows: Ints = run.searched_rows()
        """The input rows that the candidates label."""
        self.failures: Sequence[Failure] = run.pool.failures
        self.n_evaluated: int = run.pool.n_evaluated

    def __len__(self) -> int:
        return len(self._run.pool)

    @overload
    def __getitem__(self, position: int) -> Candidate: ...
    @overload
    def __getitem__(self, position: slice) -> list[Candidate]: ...
    def __getitem__(self, position: int | slice) -> Candidate | list[Candidate]:
        numbers = range(len(self))[position]
        return Candidate(self._run, numbers) if isinstance(numbers, int) else [self[number] for number in numbers]
