"""One clustering that labels new rows, with no pool and no table."""

import os
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_choice
from skyclust.base.threads import threads
from skyclust.io.sources import TableLike, as_source
from skyclust.io.table import Source
from skyclust.model.cluster_model import ClusterModel, Prediction, predict
from skyclust.model.sql import DIALECTS, Sql
from skyclust.persistence import schema


class Model:
    """A clustering as it is handed over: what `Clustering.save` writes, and `load` gives back.

    Attributes
    ----------
    n_clusters : int
    names : list of str
    title : str

    Examples
    --------
    >>> import skyclust
    >>> chosen = skyclust.explore("examples/penguins.csv", exclude=["species"], n_clusters=3)[0]
    >>> chosen.rename({0: "Common"}).save("model.skyclust")
    >>> model = skyclust.load("model.skyclust")
    >>> model.names[0], model.predict("examples/penguins.csv").shape
    ('Common', (344,))
    """

    _n_jobs: int | None = None

    def __init__(self, saved: schema.SavedModel) -> None:
        self._saved, self._model = saved, saved.model
        self.n_clusters = len(saved.model.names)

    @property
    def title(self) -> str:
        """The clustering in the table's own terms."""
        return self._saved.title

    @property
    def names(self) -> list[str]:
        """The name of each cluster, by its number."""
        return list(self._model.names)

    def predict(self, table: TableLike, *, names: bool = False, notes: list[str] | None = None) -> np.ndarray:
        """Label the rows of a table. Nothing is refitted, and no row's label depends on the other rows.

        Parameters
        ----------
        table : path, array, data frame or the result of `read_table`
            It needs the columns that the search used, in any order. Others are ignored.
        names : bool, default False
            Give names in place of numbers.
        notes : list, optional
            Gets a sentence for each thing that differs from the searched table, such as an unseen category.

        Returns
        -------
        ndarray of shape (n_rows,)
            Integers with -1 for noise, or with `names`, strings with None. With `group_by`, one for each entity.

        Raises
        ------
        InputError
            If a needed column is missing, cannot be read, or is in another unit.
        """
        with threads(self._n_jobs):
            labels = predict([self._model], as_source(table), notes)[0]
        return self.names_of(labels) if names else labels

    def names_of(self, labels: Ints) -> np.ndarray:
        """Turn labels into names.

        Parameters
        ----------
        labels : ndarray of int
            As from `predict`.

        Returns
        -------
        ndarray of object
            Of the same shape, with None for noise.
        """
        return np.array([*self.names, None], object)[labels]

    def roll_up(self, table: TableLike) -> Source:
        """The rows that get labels: with `group_by`, one for each entity of a log, and otherwise the table as it is.

        Parameters
        ----------
        table : path, array, data frame or the result of `read_table`

        Returns
        -------
        table
            `predict` takes it in place of the log.
        """
        with threads(self._n_jobs):
            return self._model.encoder.rows_of(as_source(table))

    def predict_details(self, table: TableLike) -> Prediction:
        """Label the rows of a table, and say how sure each label is.

        Parameters
        ----------
        table : path, array, data frame or the result of `read_table`
            It needs the columns that the search used, in any order. Others are ignored.

        Returns
        -------
        Prediction
            `labels`, `confidence` from 0 to 1 and the flag `unusual`, each of shape (n_rows,); and `notes` on what
            differs from the searched table.
        """
        with threads(self._n_jobs):
            return self._model.details(as_source(table))

    def sql(self, dialect: str = "sqlite") -> Sql:
        """A CASE of at most 40 branches, on the table's own columns, that gives each row its cluster's name.

        Parameters
        ----------
        dialect : {"sqlite", "duckdb", "postgres"}, default "sqlite"

        Returns
        -------
        Sql
            The `expression` approximates this model. It equals it on the share `agreement` of the explored rows, and
            on about `held_out_agreement` of new ones. Its `notes` say what it expects of the columns.

        Raises
        ------
        InputError
            If the clusters rest on something that SQL cannot test, such as free text.

        Examples
        --------
        >>> import skyclust
        >>> chosen = skyclust.explore("examples/penguins.csv", exclude=["species"], n_clusters=3)[0]
        >>> sql = chosen.sql("postgres")
        >>> query = f"SELECT *, {sql.expression} AS cluster_name FROM penguins"
        >>> sql.n_rows
        344
        """
        check_choice("dialect", dialect, DIALECTS)
        if not (by_dialect := self._sql()):
            raise InputError("These clusters rest on a column that SQL cannot test. Use predict() instead.")
        return by_dialect[dialect]

    def _sql(self) -> Mapping[str, Sql]:
        return self._saved.sql

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this clustering alone, with its names and SQL, for `load` and `skyclust assign`.

        The file holds no excluded column, row name or text. It does hold the searched rows' values in the columns
        that the search used, since new rows are labelled and their blanks filled by them.

        Parameters
        ----------
        path : str or path
            The file to write. An earlier one is replaced only when the new one is complete, and the input never is.
        """
        try:
            by_dialect = self._sql()
        except InputError:
            by_dialect = {}
        model: ClusterModel = replace(self._model, names=tuple(self.names))
        with threads(self._n_jobs):
            schema.write_model(path, schema.SavedModel(model, self.title, by_dialect))

    def __repr__(self) -> str:
        return f"<Model: {self.title}>"
