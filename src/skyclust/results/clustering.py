"""One clustering, as a member of the pool and as a result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.threads import threads
from skyclust.indices.registry import INDICES, SKYLINE_INDICES, Index
from skyclust.indices.scoring import Scores
from skyclust.pool.pool import Failure
from skyclust.results.run import Run
from skyclust.results.wording import describe
from skyclust.table.sources import TableLike, as_table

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
        recipe = run.pool.recipes[number]
        self.family: str = recipe.family
        self.parameters: dict[str, Any] = recipe.parameters
        self.space: str = recipe.space
        self.scaling: str = run.pool.projections[recipe.space].scaling
        carriers = set(run.pool.projections[recipe.space].columns)
        self.columns: list[str] = [name for name in run.schema.source_names if name in carriers]
        self.n_clusters = int(run.pool.labels[number].max()) + 1
        self._indices: Sequence[Index] = DEFAULT_INDICES
        self._scored_in = self.space

    @property
    def labels(self) -> Ints:
        """The labels of the searched rows, `result.candidates.rows`."""
        return self._run.pool.labels[self._number, self._run.positions[self._run.searched_rows()]]

    @property
    def description(self) -> str:
        return describe(self.n_clusters, self.family, self.parameters, self.scaling, self.columns)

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


@dataclass(frozen=True)
class Prediction:
    labels: Ints
    confidence: Floats
    """From 0 to 1: the share of the nearest searched rows, weighted by closeness, with the same label."""
    unusual: Bools
    """Rows far from every searched row, or with an unseen category or an extreme value."""


@dataclass(frozen=True)
class Pick:
    """A chosen candidate with its labels for every input row."""

    candidate: int
    labels: Ints
    numbering: Ints
    """The final number of each of the candidate's clusters, by size in the whole table; then -1 for noise."""


class Clustering(Candidate):
    """A clustering on the shortlist. It labels every input row, and any new one."""

    def __init__(self, run: Run, pick: Pick, indices: Sequence[Index], scored_in: str | None) -> None:
        super().__init__(run, pick.candidate)
        self._pick, self._indices, self._scored_in = pick, indices, scored_in or self.space

    @property
    def labels(self) -> Ints:
        """One label per input row, from 0 by falling cluster size, and -1 for noise."""
        return self._pick.labels

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=self.n_clusters)

    def predict(self, table: TableLike) -> Ints:
        """Label the rows of a table with the columns that the search used, in any order. Nothing is refitted."""
        with threads(self._run.n_jobs):
            values = self._run.schema.values(as_table(table))
            return self._pick.numbering[self._run.predict([self._number], values)[0]]

    def predict_details(self, table: TableLike) -> Prediction:
        """Labels as from `predict`, with a confidence for each and a flag for rows unlike anything seen."""
        run, read = self._run, as_table(table)
        with threads(run.n_jobs):
            values = run.schema.values(read)
            labels = run.predict([self._number], values)[0]
            confidence, unusual = run.model(self._number).assess(run.points(self._number, values), labels)
        unusual |= run.encoder.is_wild(values).any(axis=1) | run.schema.is_unreadable(read, values)
        return Prediction(self._pick.numbering[labels], confidence, unusual)
