"""The shortlist."""

import os
from collections.abc import Iterable, Sequence
from typing import overload

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_whole_number
from skyclust.base.threads import threads
from skyclust.io.sources import TableLike, as_source
from skyclust.report.pages import inline_frame, shortlist_page, write_page
from skyclust.results import archive
from skyclust.results.calls import describe_call
from skyclust.results.candidates import DEFAULT_INDICES, Candidates
from skyclust.results.choice import Choice, Indices, Reduce, Select, Similarity, check_selection
from skyclust.results.choosing import choose
from skyclust.results.clustering import Clustering
from skyclust.results.presentation import Commands, shortlist_data
from skyclust.results.run import Run
from skyclust.results.shortlisted import Shortlist
from skyclust.results.steering import refined, with_table
from skyclust.results.wording import verdict


class Result(Sequence[Clustering]):
    """The shortlist of clusterings, with the recommended one first.

    Attributes
    ----------
    notes : list of str
        What was done to the table.
    candidates : sequence of Candidate
        The whole pool that the shortlist was chosen from.
    """

    def __init__(self, shortlist: Shortlist) -> None:
        self._shortlist, self._run, self._picks = shortlist, shortlist.run, shortlist.picks
        self._clusterings = [Clustering(shortlist, position) for position in range(len(self._picks))]
        self.notes = list(self._run.notes)
        self.candidates = Candidates(self._run)

    @property
    def has_structure(self) -> bool:
        """False when nothing speaks for clusters. The shortlist then holds mere segmentations."""
        return self._run.has_structure()

    @property
    def verdict(self) -> str:
        return verdict(self.has_structure, len(self))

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
            labels = self._run.labeller([pick.candidate for pick in self._picks]).label(as_source(table))
        return np.array([pick.numbering[own] for pick, own in zip(self._picks, labels, strict=True)])

    def select(
        self,
        select: Select,
        *,
        max_results: int | None = None,
        indices: Indices = None,
        reduce: Reduce = None,
        similarity: Similarity | None = None,
        epsilon: float = 0.5,
        space: str | None = None,
        table: TableLike | None = None,
    ) -> "Result":
        """Choose again from the same pool, with no new search. The options are those of `explore`.

        A loaded result that searched only a sample needs its `table`, to label the other rows.
        """
        calls = (*self._shortlist.calls, describe_call(Result.select, dict(locals())))
        choice = check_selection(select, max_results, indices, reduce, similarity, epsilon, space)
        with threads(self._run.n_jobs):
            return result_of(self._run if table is None else with_table(self._run, table), choice, calls)

    def refine(
        self,
        like: int | Iterable[int] = (),
        unlike: int | Iterable[int] = (),
        *,
        max_results: int | None = None,
        table: TableLike | None = None,
    ) -> "Result":
        """Search again near some clusterings and away from others. The liked ones lead the new result.

        Parameters
        ----------
        like, unlike : int or list of int
            Positions in this result, from 0.
        max_results : int, optional
            5 by default.
        table : table, optional
            The table that was explored, which a loaded result needs.
        """
        calls = (*self._shortlist.calls, describe_call(Result.refine, dict(locals())))
        choice = check_selection(max_results=max_results)
        liked, disliked = self._candidates_at("like", like), self._candidates_at("unlike", unlike)
        with threads(self._run.n_jobs):
            run = self._run if table is None else with_table(self._run, table)
            return result_of(*refined(run, choice, liked, disliked), calls)

    def _candidates_at(self, option: str, positions: int | Iterable[int]) -> list[int]:
        listed = list(positions) if isinstance(positions, Iterable) else [positions]
        for position in listed:
            if check_whole_number(option, position, 0) >= len(self):
                raise InputError(f"{option}={position} is past the end: positions run from 0 to {len(self) - 1}.")
        return list(dict.fromkeys(self._picks[position].candidate for position in listed))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result to one file, which holds the searched rows. An earlier file survives a failure."""
        self._run.check_output(path)
        with threads(self._run.n_jobs):
            archive.write(path, self._shortlist)

    def html(self, *, include_rows: bool = True, commands: Commands | None = None) -> str:
        """The report as text. `commands` replace the Python calls that it shows."""
        with threads(self._run.n_jobs):
            return shortlist_page(shortlist_data(self._shortlist, include_rows, commands))

    def report(self, path: str | os.PathLike[str], *, include_rows: bool = True) -> None:
        """Write one HTML file that works offline. With `include_rows=False` it holds no row of the table."""
        self._run.check_output(path)
        write_page(path, self.html(include_rows=include_rows))

    def _repr_html_(self) -> str:
        return inline_frame(self.html())


def result_of(run: Run, choice: Choice, calls: tuple[str, ...]) -> Result:
    shown = {index.name: index for index in (*DEFAULT_INDICES, *(choice.indices or ()))}
    return Result(Shortlist(run, choose(run, choice), list(shown.values()), choice.scored_in(run), calls))


def load(path: str | os.PathLike[str]) -> Result:
    """Open a file written by `Result.save`. Nothing in it is executed."""
    return Result(archive.read(path))
