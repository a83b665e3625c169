"""What users get back: the shortlist, its clusterings and the candidates of the pool."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from skyclust.api.arguments import arguments_of
from skyclust.api.model import Model
from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_whole_number, import_extra
from skyclust.base.files import check_not_input
from skyclust.base.labels import sizes_of
from skyclust.base.phrases import counted
from skyclust.base.threads import once, threads
from skyclust.columns.logs import RolledUp
from skyclust.explanation.described import text_columns, texts_behind
from skyclust.explanation.records import Cluster, Explanation
from skyclust.explanation.wording import verdict
from skyclust.exploration import edits
from skyclust.exploration.choice import DEFAULT_INDICES, EPSILON, Indices, Reduce, Select, Similarity, check_selection
from skyclust.exploration.exploration import Exploration, Partition
from skyclust.exploration.sql import sql_by_dialect
from skyclust.exploration.steering import Wishes, hints_as_edited, refined, unsteered
from skyclust.indices.scoring import Scores, resolve_indices, score_labelings
from skyclust.io.sources import TableLike, as_source
from skyclust.io.table import Source
from skyclust.model.cluster_model import ClusterModel, predict
from skyclust.model.sql import Sql
from skyclust.persistence import schema
from skyclust.report.figures import figure_of
from skyclust.report.pages import inline_frame, static_page, write_page
from skyclust.report.rows import row_numbers
from skyclust.report.shortlist import Commands, shortlist_data, summary_data
from skyclust.search.hints import Examples, Pairs, check_hints, examples_of_table
from skyclust.search.options import ClusterCounts, cluster_counts
from skyclust.search.pool import Failure

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from skyclust.app.widget import Widget


class Candidate:
    """One distinct clustering that the search found. `clustering()` makes a full `Clustering` of it.

    Attributes
    ----------
    n_clusters : int
    family : str
        The first algorithm that found it.
    parameters : dict
        That algorithm's settings.
    space, scaling : str
        The name of the space that it was found in, and how that is scaled.
    columns : list of str
        The columns that carry the space.
    description : str
        All of these in a line.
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
        """The labels of the searched rows, in the shape of `result.candidates.rows`. -1 is noise."""
        positions = self._exploration.table.positions
        return self._exploration.pool.labels[self._number, positions[positions >= 0]]

    @property
    def scores(self) -> Scores:
        """Validity indices with the noise penalty, computed on first use. `scores.notes` names the space."""
        return self.score(self._indices)

    def score(self, indices: Indices) -> Scores:
        """Compute validity indices on the searched rows, with the noise penalty.

        Parameters
        ----------
        indices : list of str or callable
            Names of indices, or functions of `(X, labels)` for which larger is better.

        Returns
        -------
        Scores
            A dict of values by name. An undefined one is NaN, and `reasons` says why.
        """
        exploration, resolved = self._exploration, resolve_indices(indices or ())
        with threads(exploration.n_jobs):
            return exploration.scorer.scores(exploration.pool, [self._number], resolved, self._scored_in).of(0)

    def clustering(self) -> "Clustering":
        """Make a full clustering of this candidate.

        Returns
        -------
        Clustering
            It labels every input row, explains itself, and can be edited and saved.

        Raises
        ------
        InputError
            If a sample was searched and the result was loaded without its table.
        """
        with threads(self._exploration.n_jobs):
            return Clustering(*edits.adopt(self._exploration, self._number))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.description}>"


class Candidates(Sequence[Candidate]):
    """The whole pool, as a sequence of `Candidate`.

    Attributes
    ----------
    rows : ndarray of shape (n_searched,)
        The positions of the input rows that the candidates label.
    failures : sequence of Failure
        The algorithms that raised an error, with their settings.
    n_evaluated : int
        The clusterings that were made, repeats included.
    """

    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        self.rows: Ints = np.flatnonzero(exploration.table.positions >= 0)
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


class Clustering(Candidate, Model):
    """A clustering that labels every input row, and any new one.

    It is a `Candidate` and a `Model`, and has all that those have. Each edit returns a new clustering, numbered by
    falling size again, in which names follow their rows. An edit that cannot be made raises `InputError`.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
    sizes : ndarray of shape (n_clusters,)
    names : list of str
    clusters : sequence of Cluster
    explanation : Explanation

    Examples
    --------
    >>> import skyclust
    >>> chosen = skyclust.explore("examples/penguins.csv", exclude=["species"], n_clusters=3)[0]
    >>> edited = chosen.rename({0: "Common"}).merge([1, 2]).split("Common")
    >>> sorted(name for name in edited.names if name.startswith("Common"))
    ['Common 1', 'Common 2']
    >>> edited.labels.shape, chosen.n_clusters
    ((344,), 3)
    """

    def __init__(self, exploration: Exploration, position: int) -> None:
        self._position, self._n_jobs = position, exploration.n_jobs
        super().__init__(exploration, exploration.partitions[position].candidate)
        self._indices, self._scored_in = list(exploration.scorer.indices), exploration.scorer.space or self.space
        if self._partition.model.rule.edits:
            self.n_clusters = len(self._partition.model.names)
            self.description += f", edited to {self.n_clusters}"

    def clustering(self) -> "Clustering":
        return self

    def roll_up(self, table: TableLike) -> Source:
        searched = getattr(self._exploration.table, "source", None)
        return searched if isinstance(searched, RolledUp) and searched.log is table else super().roll_up(table)

    @property
    def position(self) -> int:
        """Its place in `result`."""
        return self._position

    @property
    def result(self) -> "Result":
        """The result with this clustering in it, edits included, to save or to report."""
        return Result(self._exploration)

    def score(self, indices: Indices) -> Scores:
        if not self._partition.model.rule.edits:
            return super().score(indices)
        space, labels = self._exploration.pool.spaces[self._scored_in], self.labels[self._exploration.table.rows]
        with threads(self._exploration.n_jobs):
            return score_labelings(space.geometry, labels[None], resolve_indices(indices or ())).of(0)

    @property
    def names(self) -> list[str]:
        """The name of each cluster, by its number."""
        return [cluster.name for cluster in self._exploration.explanation_alone(self._position).clusters]

    @property
    def is_named(self) -> bool:
        """Whether any name is the user's own."""
        return bool(self._partition.given_names)

    def rename(self, names: Mapping[Any, str]) -> "Clustering":
        """Give clusters names of your own.

        Parameters
        ----------
        names : dict
            From a cluster's number or present name to its new name, as in `{0: "Loyal"}`. No two may end up the same.

        Returns
        -------
        Clustering
            With the same labels.
        """
        return self._edited(edits.rename, names)

    def merge(self, clusters: Iterable[int | str]) -> "Clustering":
        """Make one cluster of several.

        Parameters
        ----------
        clusters : list of int or str
            The numbers or names of at least two clusters, and not of all.

        Returns
        -------
        Clustering
            The merged cluster joins the names that you gave its parts with " + ", or else is named afresh.
        """
        return self._edited(edits.merge, clusters)

    def split(self, cluster: int | str, n_clusters: int = 2) -> "Clustering":
        """Cut one cluster by k-means in this clustering's space, and leave every other row where it is.

        Parameters
        ----------
        cluster : int or str
            A cluster's number, or its name.
        n_clusters : int, default 2
            The number of parts.

        Returns
        -------
        Clustering
            The parts of a cluster that you named "Loyal" are "Loyal 1", "Loyal 2", ... by size. Others get new names.
        """
        return self._edited(edits.split, cluster, n_clusters)

    def _edited(self, edit: Callable[..., Exploration], *arguments: object) -> "Clustering":
        with threads(self._exploration.n_jobs):
            return Clustering(edit(self._exploration, self._position, *arguments), self._position)

    @property
    def _model(self) -> ClusterModel:  # type: ignore[override]
        return self._partition.model

    @property
    def _partition(self) -> Partition:
        return self._exploration.partitions[self._position]

    @property
    def explanation(self) -> Explanation:
        """The title, the columns that separate, the clusters, and the relation to the first clustering."""
        return self._exploration.explanations()[self._position]

    @property
    def title(self) -> str:
        """The clustering in the table's own terms."""
        return self.explanation.title

    @property
    def clusters(self) -> Sequence[Cluster]:
        """Per cluster: a name, a profile, a rule, typical and borderline rows, and stability."""
        return self.explanation.clusters

    def typical_texts(self, cluster: int) -> list[str]:
        """Read a cluster's typical rows in the table's main column of free text.

        Parameters
        ----------
        cluster : int

        Returns
        -------
        list of str
            Empty if there is no such column, or the table is not at hand.
        """
        table, rows = self._exploration.table, np.array(self.clusters[cluster].typical_rows, int)
        own = texts_behind(table, self._model.encoder.embedded, rows.tolist())
        return own or table.texts(next(iter(text_columns(table)), None), rows) or []

    def plot(self) -> "Figure":
        """Draw the searched rows as a map, a histogram or curves, whichever shows these clusters.

        Returns
        -------
        matplotlib.figure.Figure
        """
        with threads(self._exploration.n_jobs):
            return figure_of(self._exploration, self._position)

    def html(self, *, include_rows: bool = True) -> str:
        """The summary that `report` writes.

        Parameters
        ----------
        include_rows : bool, default True
            If False, the page holds no row, and no figure or category that rests on fewer than five.

        Returns
        -------
        str
        """
        with threads(self._n_jobs):
            return static_page(summary_data(self._exploration, self._position, include_rows))

    def report(self, path: str | os.PathLike[str], *, include_rows: bool = True) -> None:
        """Write a summary of this clustering that prints on one page. `result.report` writes the full report.

        Parameters
        ----------
        path : str or path
            The file to write. An earlier one is replaced only when the new one is complete, and the input never is.
        include_rows : bool, default True
            If False, the page holds no row, and no figure or category that rests on fewer than five.
        """
        check_not_input(path, self._exploration.table.path)
        write_page(path, self.html(include_rows=include_rows))

    @property
    def labels(self) -> Ints:
        """Of shape (n_rows,), in input order: from 0 by falling cluster size, and -1 for noise."""
        return self._partition.labels

    @property
    def sizes(self) -> Ints:
        """The rows in each cluster, of shape (n_clusters,). Noise is not counted."""
        return sizes_of(self.labels, self.n_clusters)

    @once
    def _sql(self) -> Mapping[str, Sql]:
        with threads(self._n_jobs):
            return sql_by_dialect(self._exploration, self._position)

    def save(self, path: str | os.PathLike[str]) -> None:
        check_not_input(path, self._exploration.table.path)
        super().save(path)


_NO_EFFECT = ("self", "table", "n_jobs", "on_progress")


def describe_call(function: Callable[..., object], given: dict[str, Any]) -> str:
    """A call with its seed and every other option that is not at its default."""
    shown = []
    for name, parameter in inspect.signature(function).parameters.items():
        value = given.get(name)
        is_default = value is parameter.default or (isinstance(value, str | float) and value == parameter.default)
        if name == "random_state" or (name in given and name not in _NO_EFFECT and not is_default):
            # A page that is passed on names no folder of this machine.
            if name == "text_model" and os.path.isdir(str(value)):
                value = os.path.basename(os.path.abspath(str(value)))
            text = getattr(value, "__name__", None) or repr(value)
            shown.append(f"{name}={'...' if name == 'labelings' or ' at 0x' in text else text}")
    return f"{function.__name__}({', '.join(['table'] * (function.__name__ == 'explore') + shown)})"


class Result(Sequence[Clustering]):
    """The shortlist of clusterings, with the recommended one first.

    Attributes
    ----------
    has_structure : bool
        False when nothing speaks for clusters. The shortlist then holds mere segmentations.
    notes : list of str
        What was done to the table.
    candidates : sequence of Candidate
        The whole pool that the shortlist was chosen from.
    outcome : Outcome or None
        With `outcome=`: whether it `is_related` to the first clustering, and that `finding` in words.

    Examples
    --------
    >>> import skyclust
    >>> result = skyclust.explore("examples/penguins.csv", exclude=["species"])
    >>> result.has_structure, result[0].labels.shape, result.roles["island"]
    (True, (344,), 'category')
    >>> result.report("report.html")
    >>> len(result.select("best", indices=["silhouette"]))
    1
    """

    def __init__(self, exploration: Exploration) -> None:
        self._exploration = exploration
        self._clusterings = [Clustering(exploration, position) for position in range(len(exploration.partitions))]
        self.has_structure, self.notes = exploration.has_structure, list(exploration.table.notes)
        self.candidates, self.outcome = Candidates(exploration), exploration.outcome
        self.notes += [self.outcome.finding] if self.outcome and self.outcome.finding else []

    @property
    def roles(self) -> dict[str, str | None]:
        """Each column's role, or None if it was set aside or excluded."""
        return self._exploration.table.roles

    @cached_property
    def row_names(self) -> list[str] | None:
        """What people call each row. None if no column says, or for a loaded result without its table."""
        table = self._exploration.table
        return table.texts(table.name_column, np.arange(len(table.positions)))

    @property
    def options(self) -> dict[str, Any]:
        """The arguments of `explore` that shaped the search, with the hints so far, as far as they are plain values."""
        return arguments_of(self._exploration)

    @property
    def examples(self) -> dict[int, str]:
        """The rows that were named so far, by position."""
        return dict(hints_as_edited(self._exploration).examples)

    @property
    def rows_to_name(self) -> list[int]:
        """Up to five positions: a typical row of each cluster with no example, then the rows most in doubt."""
        first, steering = self[0], self._exploration.steering
        covered = set(first.labels[list(self.examples)].tolist())
        typical = [
            row for cluster in first.clusters if cluster.number not in covered for row in cluster.typical_rows[:1]
        ]
        return list(dict.fromkeys([*typical, *(steering.doubtful if steering else ())]))[:5]

    def row_numbers(self, positions: Iterable[int]) -> list[int]:
        """The numbers by which reports and commands call these rows: their lines in a file, or else places from 1."""
        return row_numbers(self._exploration.table, np.array(list(positions), int)).tolist()

    def __reduce__(self) -> tuple[type, tuple[Exploration]]:
        return Result, (self._exploration,)

    @property
    def verdict(self) -> str:
        """Whether the table has clusters, and where to start, in a sentence or two."""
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

    def predict(self, table: TableLike, *, notes: list[str] | None = None) -> Ints:
        """Label the rows of a table under every clustering at once.

        Parameters
        ----------
        table : path, array, data frame or the result of `read_table`
            It needs the columns that the search used, in any order. Others are ignored.
        notes : list, optional
            Gets a sentence for each thing that differs from the searched table, such as an unseen category.

        Returns
        -------
        ndarray of shape (n_clusterings, n_rows)
            -1 is noise.
        """
        with threads(self._exploration.n_jobs):
            return predict([partition.model for partition in self._exploration.partitions], as_source(table), notes)

    def select(
        self,
        select: Select,
        *,
        max_results: int | None = None,
        indices: Indices = None,
        reduce: Reduce = None,
        similarity: Similarity | None = None,
        epsilon: float = EPSILON,
        space: str | None = None,
        table: TableLike | None = None,
    ) -> "Result":
        """Choose again from the same pool, with no new search and no hints.

        Parameters
        ----------
        select : {"coverage", "best", "top", "skyline", "pruned", "mmr"}
        max_results, indices, reduce, similarity, epsilon, space : optional
            As in `explore`, and with its defaults.
        table : table, optional
            The table that was explored. A loaded result that searched a sample needs it, to label the other rows.

        Returns
        -------
        Result
        """
        call = describe_call(Result.select, dict(locals()))
        choice = check_selection(select, max_results, indices, reduce, similarity, epsilon, space)
        with threads(self._exploration.n_jobs):
            return Result(unsteered(self._continued(call, table)).select(choice))

    def refine(
        self,
        like: int | Iterable[int] = (),
        unlike: int | Iterable[int] = (),
        *,
        n_clusters: ClusterCounts = None,
        examples: Examples = None,
        together: Pairs = None,
        apart: Pairs = None,
        max_results: int | None = None,
        table: TableLike | None = None,
    ) -> "Result":
        """Search again: near some clusterings and away from others, with another count, or by hints on rows.

        The liked ones lead the new result, unless a count or new hints ask for a change. Earlier hints still hold,
        and the names that you gave follow their rows.

        Parameters
        ----------
        like, unlike : int or list of int
            Positions in this result, from 0.
        n_clusters : int, range or (least, most), optional
            For this step only.
        examples, together, apart : optional
            As in `explore`. What is said again about a row or a pair replaces the earlier hint, and a name of
            None takes an example back.
        max_results : int, optional
            5 by default.
        table : table, optional
            The table that was explored, which a loaded result needs.

        Returns
        -------
        Result
        """
        call = describe_call(Result.refine, dict(locals()))
        choice = check_selection(max_results=max_results)
        liked, disliked = self._candidates_at("like", like), self._candidates_at("unlike", unlike)
        counts = None if n_clusters is None else cluster_counts(n_clusters, least=2)
        with threads(self._exploration.n_jobs):
            exploration = self._continued(call, table)
            named = examples_of_table(exploration.table.at_hand(), examples) if isinstance(examples, str) else examples
            wishes = Wishes(liked, disliked, counts, check_hints(named, together, apart))
            return Result(refined(exploration, choice, wishes))

    def _continued(self, call: str, table: TableLike | None) -> Exploration:
        outcome = self.outcome and self.outcome.untested()
        exploration = replace(self._exploration, calls=(*self._exploration.calls, call), outcome=outcome)
        return exploration if table is None else exploration.with_table(as_source(table))

    def _candidates_at(self, option: str, positions: int | Iterable[int]) -> list[int]:
        listed = list(positions) if isinstance(positions, Iterable) else [positions]
        for position in listed:
            if check_whole_number(option, position, 0) >= len(self):
                raise InputError(f"{option}={position} is past the end: positions run from 0 to {len(self) - 1}.")
        return list(dict.fromkeys(self._exploration.partitions[position].candidate for position in listed))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the result for `load`, `skyclust export`, `assign` and `refine`.

        The file holds the searched rows, excluded columns too, but no ID, row name or free text.

        Parameters
        ----------
        path : str or path
            The file to write. An earlier one is replaced only when the new one is complete, and the input never is.
        """
        check_not_input(path, self._exploration.table.path)
        with threads(self._exploration.n_jobs):
            schema.write(path, self._exploration)

    def html(self, *, include_rows: bool = True, commands: Commands | None = None) -> str:
        """The page that `report` writes.

        Parameters
        ----------
        include_rows : bool, default True
            If False, the page holds no row, and no figure or category that rests on fewer than five.
        commands : Commands, optional
            Command lines to show in place of Python calls.

        Returns
        -------
        str
        """
        with threads(self._exploration.n_jobs):
            return static_page(shortlist_data(self._exploration, include_rows, commands))

    def report(self, path: str | os.PathLike[str], *, include_rows: bool = True) -> None:
        """Write the report, as one HTML file that works offline.

        Parameters
        ----------
        path : str or path
            The file to write. An earlier one is replaced only when the new one is complete, and the input never is.
        include_rows : bool, default True
            If False, the page holds no row, and no figure or category that rests on fewer than five.
        """
        check_not_input(path, self._exploration.table.path)
        write_page(path, self.html(include_rows=include_rows))

    def widget(self) -> "Widget":
        """Show the live page in a notebook. This needs the extra `widget`.

        Returns
        -------
        Widget
            Its `result` follows what is done on the page, `chosen` is the clustering shown, and `code` repeats it all.
        """
        import_extra("anywidget", "widget")
        source = getattr(self._exploration.table, "source", None)
        # The page is built on this class, so it cannot be imported before it.
        return import_module("skyclust.app.widget").Widget(self, source.log if isinstance(source, RolledUp) else source)

    def _repr_html_(self) -> str:
        lines = [f"{number}. {clustering.title}" for number, clustering in enumerate(self, 1)]
        clusters = [f"   {one.number}: {one.name} ({counted(one.size, 'row')})" for one in self[0].clusters[:12]]
        return inline_frame(self.html(), [self.verdict, lines[0], *clusters, *lines[1:]])


def load(path: str | os.PathLike[str], table: TableLike | None = None) -> Any:
    """Open a saved result or model. Nothing in the file is executed.

    Parameters
    ----------
    path : str or path
        What `Result.save` or `Clustering.save` wrote, in this release or an earlier one.
    table : table, optional
        The one that was explored. With it, a result has its row names again, and can label all rows anew.

    Returns
    -------
    Result or Model

    Raises
    ------
    InputError
        If the file is damaged, or `table` is another table.

    Examples
    --------
    >>> import skyclust
    >>> skyclust.explore("examples/penguins.csv").save("run.skyclust")
    >>> skyclust.load("run.skyclust", table="examples/penguins.csv")[0].labels.shape
    (344,)
    """
    saved = schema.read(path)
    if isinstance(saved, Exploration):
        return Result(saved if table is None else saved.with_table(as_source(table)))
    if table is not None:
        raise InputError(f"{os.fspath(path)!r} holds one model and no search. Use predict(), or `skyclust assign`.")
    return Model(saved)
