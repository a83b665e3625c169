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
    """A clustering as it is handed over: what `Clustering.save` writes, and `load` gives back."""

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
        """Label the rows of a table with the columns that the search used, in any order. Nothing is refitted.

        With `names`, each row gets its cluster's name, and noise gets None. A list in `notes` gets what differs
        from the searched table.
        """
        with threads(self._n_jobs):
            labels = predict([self._model], as_source(table), notes)[0]
        return self.names_of(labels) if names else labels

    def names_of(self, labels: Ints) -> np.ndarray:
        """The name for each label, and None for noise."""
        return np.array([*self.names, None], object)[labels]

    def roll_up(self, table: TableLike) -> Source:
        """With `group_by`, a log as the rows that get labels; otherwise the table as it is. `predict` takes either."""
        with threads(self._n_jobs):
            return self._model.encoder.rows_of(as_source(table))

    def predict_details(self, table: TableLike) -> Prediction:
        """Labels as from `predict`, with a confidence for each and a flag for rows unlike anything seen."""
        with threads(self._n_jobs):
            return self._model.details(as_source(table))

    def sql(self, dialect: str = "sqlite") -> Sql:
        """A CASE of at most 40 branches that gives the clusters' names, for "sqlite", "duckdb" or "postgres".

        Its `agreement` is the share of the explored rows on which it equals this model.
        """
        check_choice("dialect", dialect, DIALECTS)
        if not (by_dialect := self._sql()):
            raise InputError("These clusters rest on a column that SQL cannot test. Use predict() instead.")
        return by_dialect[dialect]

    def _sql(self) -> Mapping[str, Sql]:
        return self._saved.sql

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this clustering alone, with its names and SQL. It holds no excluded column, row name or text."""
        try:
            by_dialect = self._sql()
        except InputError:
            by_dialect = {}
        model: ClusterModel = replace(self._model, names=tuple(self.names))
        with threads(self._n_jobs):
            schema.write_model(path, schema.SavedModel(model, self.title, by_dialect))

    def __repr__(self) -> str:
        return f"<Model: {self.title}>"
