"""Everything that one search leaves behind, shared by all results chosen from it."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError
from skyclust.base.files import check_not_input
from skyclust.base.threads import once, parallel_map, threads
from skyclust.columns.encoder import Encoder
from skyclust.columns.schema import Schema
from skyclust.explanation.described import Described, describe_table
from skyclust.indices.registry import Index
from skyclust.indices.scoring import Scores, score_labelings
from skyclust.model.rules import Model, fit_model
from skyclust.ranking.ranker import Forests, shipped_forest
from skyclust.results.data import Data, Labeller
from skyclust.results.wording import name_columns, name_method
from skyclust.search.constraints import Constraints
from skyclust.search.pool import Pool


@dataclass
class Run:
    strategy: str
    seed: int
    constraints: Constraints
    schema: Schema
    encoder: Encoder
    pool: Pool
    rows: Ints
    """The input row behind each searched row."""
    positions: Ints
    """For each input row, the searched row that equals it, or -1."""
    notes: list[str]
    verdict: bool | Callable[[], bool]
    """Whether the table has clusters, or how to find out."""
    left_out: list[str]
    """The columns that the user kept out of the search."""
    data: Data | None = None
    """A saved run does not keep it."""
    n_jobs: int | None = None
    forests: Forests = shipped_forest
    saved_rows: Described | None = None
    models: dict[int, Model] = field(default_factory=dict)
    _scores: dict[tuple[str, Index], dict[int, tuple[float, str | None]]] = field(default_factory=dict)

    def has_structure(self) -> bool:
        if callable(self.verdict):
            with threads(self.n_jobs):
                self.verdict = self.verdict()
        return self.verdict

    def sample_constraints(self) -> Constraints:
        return self.constraints.for_sample(len(self.rows) / len(self.positions))

    def check_output(self, path: str | os.PathLike[str]) -> None:
        if self.data is not None:
            check_not_input(path, self.data.source.path)

    def carriers(self, space: str) -> list[str]:
        """The columns that carry a space, in the table's order."""
        names = set(self.pool.projections[space].columns)
        return [name for name in self.schema.source_names if name in names]

    def description(self, candidate: int) -> str:
        recipe, n_clusters = self.pool.home(candidate), self.pool.labels[candidate].max() + 1
        method, scaling = name_method(recipe.family, recipe.parameters), self.pool.projections[recipe.space].scaling
        return f"{n_clusters} clusters by {method} on {scaling} {name_columns(self.carriers(recipe.space))}"

    def model(self, candidate: int) -> Model:
        if candidate not in self.models:
            space = self.pool.spaces[self.pool.home(candidate).space]
            self.models[candidate] = fit_model(space, self.pool.labels[candidate])
        return self.models[candidate]

    def labeller(self, candidates: Sequence[int]) -> Labeller:
        projections = [self.pool.projections[self.pool.home(candidate).space] for candidate in candidates]
        return Labeller(self.schema, self.encoder, projections, parallel_map(self.model, candidates))

    def label_input(self, candidates: Sequence[int]) -> Ints:
        if self.positions.min() >= 0:
            # A model gives each searched row the label that it has, so none needs fitting yet.
            return self.pool.labels[list(candidates)][:, self.positions]
        if self.data is None:
            raise InputError("This result was loaded from a file and searched a sample. Pass table= to label it.")
        return self.labeller(candidates).label_input(self.data)

    @once
    def described(self) -> Described:
        if self.data is None:
            assert self.saved_rows is not None
            return self.saved_rows
        left_out = [name for name in self.left_out if name in self.data.probe.columns]
        return describe_table(self.data.probe, self.schema, self.data.values, left_out)

    @once
    def searched_rows(self) -> Ints:
        return np.flatnonzero(self.positions >= 0)

    def scores(self, candidates: Sequence[int], indices: Sequence[Index], space: str) -> Scores:
        """Index values on the searched rows, in the named space."""
        known = [self._scores.setdefault((space, index), {}) for index in indices]
        missing = [c for c in candidates if any(c not in values for values in known)]
        if missing:
            fresh = score_labelings(self.pool.spaces[space], self.pool.labels[missing], indices)
            for index, values in zip(indices, known, strict=True):
                reason = fresh.reasons.get(index.name)
                values.update({c: (value, reason) for c, value in zip(missing, fresh[index.name], strict=True)})
        scores = Scores()
        for index, values in zip(indices, known, strict=True):
            scores[index.name] = np.array([values[candidate][0] for candidate in candidates])
            if why := next(filter(None, (values[candidate][1] for candidate in candidates)), None):
                scores.reasons[index.name] = why
        scores.notes = [f"Scored on {self.pool.labels.shape[1]:,} searched rows in the space {space!r}."]
        return scores
