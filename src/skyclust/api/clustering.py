"""Clusterings as users see them: the candidates of the pool, and those on the shortlist."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.threads import threads
from skyclust.explanation.records import Cluster, Explanation
from skyclust.exploration.choice import DEFAULT_INDICES, Indices
from skyclust.exploration.exploration import Exploration, Partition
from skyclust.indices.scoring import Scores, resolve_indices
from skyclust.io.sources import TableLike, as_source
from skyclust.model.cluster_model import Prediction, predict
from skyclust.report.maps import map_figure, map_of_partition
from skyclust.search.pool import Failure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Candidate:
    """One distinct clustering that the search found.

    Attributes
    ----------
    family, parameters
        The first algorithm that found it.
    space, scaling, columns
        The name of the space that it was found in, how that is scaled, and the columns that carry it.
    """

    def __init__(self, exploration: Exploration, number: int) -> None:
        self._exploration, self._number, recipe = exploration, number, exploration.pool.home(number)
        self.family: str = recipe.family
        self.parameters: dict[str, Any] = dict(recipe.parameters)
        self.space: str = recipe.space
        self.scaling: str = exploration.pool.spaces[recipe.space].projection.scaling
        self.columns = exploration.carriers(recipe)
        self.n_clusters = int(exploration.pool.labels[number].max()) + 1
        self.description = exploration.description(recipe, self.n_clusters)
        self._indices, self._scored_in = list(DEFAULT_INDICES), self.space

    @property
    def labels(self) -> Ints:
        """The labels of the searched rows, `result.candidates.rows`."""
        positions = self._exploration.table.positions
        return self._exploration.pool.labels[self._number, positions[positions >= 0]]

    @property
    def scores(self) -> Scores:
        """Validity indices with the noise penalty, computed on first use. `scores.notes` names the space."""
        return self.score(self._indices)

    def score(self, indices: Indices) -> Scores:
        """The values of these indices, given by name or as functions, on the searched rows."""
        exploration, resolved = self._exploration, resolve_indices(indices or ())
        with threads(exploration.n_jobs):
            return exploration.scorer.scores(exploration.pool, [self._number], resolved, self._scored_in).of(0)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.description}>"


class Candidates(Sequence[Candidate]):
    """The whole pool."""

    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        self.rows: Ints = np.flatnonzero(exploration.table.positions >= 0)
        """The input rows that the candidates label."""
        self.failures: Sequence[Failure] = exploration.pool.failures
        self.n_evaluated: int = exploration.pool.n_evaluated

    def __len__(self) -> int:
        return len(self._exploration.pool)

    @overload
    def __getitem__(self, position: int) -> Candidate: ...
    @overload
    def __getitem__(self, position: slice) -> list[Candidate]: ...
    def __getitem__(self, position: int | slice) -> Candidate | list[Candidate]:
        numbers = range(len(self))[position]
        return (
            Candidate(self._exploration, numbers) if isinstance(numbers, int) else [self[number] for number in numbers]
        )


class Clustering(Candidate):
    """A clustering on the shortlist. It labels every input row, and any new one."""

    def __init__(self, exploration: Exploration, position: int) -> None:
        self._position = position
        super().__init__(exploration, exploration.partitions[position].candidate)
        self._indices, self._scored_in = list(exploration.scorer.indices), exploration.scorer.space or self.space

    @property
    def _partition(self) -> Partition:
        return self._exploration.partitions[self._position]

    @property
    def explanation(self) -> Explanation:
        return self._exploration.explanations()[self._position]

    @property
    def title(self) -> str:
        """The clustering in the table's own terms."""
        return self.explanation.title

    @property
    def clusters(self) -> Sequence[Cluster]:
        """Per cluster: a name, a profile, a rule, typical and borderline rows, and stability."""
        return self.explanation.clusters

    def plot(self) -> "Figure":
        """A Matplotlib figure of the searched rows, on a map that shows these groups."""
        with threads(self._exploration.n_jobs):
            return map_figure(self.explanation, map_of_partition(self._exploration, self._partition))

    @property
    def labels(self) -> Ints:
        """One label per input row, from 0 by falling cluster size, and -1 for noise."""
        return self._partition.labels

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels[self.labels >= 0], minlength=self.n_clusters)

    def predict(self, table: TableLike) -> Ints:
        """Label the rows of a table with the columns that the search used, in any order. Nothing is refitted."""
        with threads(self._exploration.n_jobs):
            return predict([self._partition.model], as_source(table))[0]

    def predict_details(self, table: TableLike) -> Prediction:
        """Labels as from `predict`, with a confidence for each and a flag for rows unlike anything seen."""
        with threads(self._exploration.n_jobs):
            return self._partition.model.details(as_source(table))
