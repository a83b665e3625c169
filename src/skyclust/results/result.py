"""The shortlist."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import overload

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError
from skyclust.base.threads import threads
from skyclust.indices.registry import INDICES, Index
from skyclust.results import archive
from skyclust.results.choosing import Choice, Indices, Reduce, Select, Similarity, check_selection, choose
from skyclust.results.clustering import DEFAULT_INDICES, Candidates, Clustering, Pick
from skyclust.results.run import Run
from skyclust.table.sources import TableLike, as_table


class Result(Sequence[Clustering]):
    """The shortlist of clusterings, with the recommended one first.

    Attributes
    ----------
    notes : list of str
        What was done to the table.
    candidates : sequence of Candidate
        The whole pool that the shortlist was chosen from.
    """

    def __init__(self, run: Run, picks: Sequence[Pick], indices: Sequence[Index], scored_in: str | None) -> None:
        self._run, self._picks, self._indices, self._scored_in = run, picks, indices, scored_in
        self._clusterings = [Clustering(run, pick, indices, scored_in) for pick in picks]
        self.notes = list(run.notes)
        self.candidates = Candidates(run)

    @property
    def has_structure(self) -> bool:
        """False when nothing speaks for clusters. The shortlist then holds mere segmentations."""
        return self._run.has_structure()

    def __len__(self) -> int:
        return len(self._clusterings)

    @overload
    def __getitem__(self, position: int) -> Clustering: ...
    @overload
    def __getitem__(self, position: slice) -> list[Clustering]: ...
    def __getitem__(self, position: int | slice) -> Clustering | list[Clustering]:
        return self._clusterings[position]

    def __repr__(self) -> str:
        lines = [f"{number}. {clustering.description}" for number, clustering in enumerate(self, 1)]
        return "\n".join([f"<Result: {len(self)} of {len(self.candidates):,} clusterings>", *lines])

    def predict(self, table: TableLike) -> Ints:
        """The labels of a new table under every clustering, one clustering a row."""
        with threads(self._run.n_jobs):
            values = self._run.schema.values(as_table(table))
            labels = self._run.predict([pick.candidate for pick in self._picks], values)
        return np.array([pick.numbering[own] for pick, own in zip(self._picks, labels, strict=True)])

    def select(
        self,
        select: Select,
        *,
        max_results: int | None = None,
        indices: Indices = None,
        reduce: Reduce = None,
        similarity: Similarity = "ari",
        epsilon: float = 0.5,
        space: str | None = None,
        table: TableLike | None = None,
    ) -> "Result":
        """Choose again from the same pool, with no new search. The options are those of `explore`.

        A loaded result that searched only a sample needs its `table`, to label the other rows.
        """
        choice = check_selection(select, max_results, indices, reduce, similarity, epsilon, space)
        with threads(self._run.n_jobs):
            return result_of(self._run if table is None else _with_table(self._run, table), choice)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to one file, which holds the searched rows. An earlier file survives a failure."""
        with threads(self._run.n_jobs):
            names = [index.name for index in self._indices if INDICES.get(index.name) is index]
            archive.write(path, archive.Saved(self._run, self._picks, names, self._scored_in))


def result_of(run: Run, choice: Choice) -> Result:
    shown = {index.name: index for index in (*DEFAULT_INDICES, *(choice.indices or ()))}
    return Result(run, choose(run, choice), list(shown.values()), choice.scored_in(run))


def _with_table(run: Run, table: TableLike) -> Run:
    values, rows = run.schema.values(as_table(table)), run.searched_rows()
    if len(values) == len(run.positions):
        searched = run.pool.spaces[run.pool.main_space].points[run.positions[rows]]
        if np.allclose(run.pool.projections[run.pool.main_space].apply(run.encoder.features(values[rows])), searched):
            return replace(run, values=values)
    raise InputError("This is not the table that the result was made from: its rows differ, or their order does.")


def load(path: str | os.PathLike[str]) -> Result:
    """Open a file written by `Result.save`. Nothing in it is executed."""
    run, picks, names, scored_in = archive.read(path)
    return Result(run, picks, [INDICES[name] for name in names], scored_in)
