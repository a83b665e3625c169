"""Everything that one search leaves behind, shared by all results chosen from it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from skyclust.base.arrays import Floats, Ints, blocks
from skyclust.base.errors import InputError
from skyclust.base.threads import once, parallel_map, threads
from skyclust.indices.registry import Index
from skyclust.indices.scoring import Scores, score_labelings
from skyclust.models.model import Model, fit_model
from skyclust.pool.constraints import Constraints
from skyclust.pool.pool import Pool
from skyclust.table.encoder import Encoder
from skyclust.table.schema import Schema

_CELLS_PER_BLOCK = 200_000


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
    values: Floats | None = None
    """The whole table. A saved run does not keep it."""
    n_jobs: int | None = None
    models: dict[int, Model] = field(default_factory=dict)
    _scores: dict[tuple[str, Index], dict[int, tuple[float, str | None]]] = field(default_factory=dict)

    def has_structure(self) -> bool:
        if callable(self.verdict):
            with threads(self.n_jobs):
                self.verdict = self.verdict()
        return self.verdict

    def model(self, candidate: int) -> Model:
        if candidate not in self.models:
            space = self.pool.spaces[self.pool.recipes[candidate].space]
            self.models[candidate] = fit_model(space, self.pool.labels[candidate])
        return self.models[candidate]

    def points(self, candidate: int, values: Floats) -> Floats:
        return self.pool.projections[self.pool.recipes[candidate].space].apply(self.encoder.features(values))

    def row_blocks(self, n_rows: int) -> list[slice]:
        return blocks(n_rows, max(16, _CELLS_PER_BLOCK // len(self.encoder.sources)))

    def predict(self, candidates: Sequence[int], values: Floats) -> Ints:
        """Each candidate's label for each row, in the pool's numbering."""
        models = parallel_map(self.model, candidates)
        projections = [self.pool.projections[self.pool.recipes[candidate].space] for candidate in candidates]
        labels = np.empty((len(candidates), len(values)), np.int32)

        def label(rows: slice) -> None:
            features = self.encoder.features(values[rows])
            for out, model, projection in zip(labels, models, projections, strict=True):
                out[rows] = model.predict(projection.apply(features))

        parallel_map(label, self.row_blocks(len(values)))
        return labels

    def label_input(self, candidates: Sequence[int]) -> Ints:
        if self.positions.min() >= 0:
            # A model gives each searched row the label that it has, so none needs fitting yet.
            return self.pool.labels[list(candidates)][:, self.positions]
        if self.values is None:
            raise InputError("This result was loaded from a file and searched a sample. Pass table= to label it.")
        return self.predict(candidates, self.values)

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
            scores.reasons |= {index.name: why for c in candidates if (why := values[c][1])}
        scores.notes = [f"Scored on {self.pool.labels.shape[1]:,} searched rows in the space {space!r}."]
        return scores
