"""A clustering on the shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.base.threads import threads
from skyclust.explanation.records import Cluster, Explanation
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.io.sources import TableLike, as_source
from skyclust.io.table import Table
from skyclust.model.rules import far_from
from skyclust.report.maps import map_figure
from skyclust.results.candidates import Candidate
from skyclust.results.data import Labeller
from skyclust.results.presentation import map_of_pick
from skyclust.results.shortlisted import Shortlist

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Prediction:
    labels: Ints
    confidence: Floats
    """From 0 to 1: the share of the nearest searched rows, weighted by closeness, with the same label."""
    unusual: Bools
    """Rows far from every searched row, or with an unseen category or an extreme value."""


class Clustering(Candidate):
    """A clustering on the shortlist. It labels every input row, and any new one."""

    def __init__(self, shortlist: Shortlist, position: int) -> None:
        self._shortlist, self._position, self._pick = shortlist, position, shortlist.picks[position]
        super().__init__(shortlist.run, self._pick.candidate)
        self._indices, self._scored_in = shortlist.indices, shortlist.scored_in or self.space

    @property
    def explanation(self) -> Explanation:
        return self._shortlist.explanations()[self._position]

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
        with threads(self._run.n_jobs):
            return map_figure(self.explanation, map_of_pick(self._run, self._pick))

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
            return self._pick.numbering[self._run.labeller([self._number]).label(as_source(table))[0]]

    def predict_details(self, table: TableLike) -> Prediction:
        """Labels as from `predict`, with a confidence for each and a flag for rows unlike anything seen."""
        with threads(self._run.n_jobs):
            pool, labeller = self._run.pool, self._run.labeller([self._number])
            main = pool.projections[pool.main_space], pool.spaces[pool.main_space]
            parts = as_source(table).map(partial(_details, labeller, *main))
        labels, confidence, unusual = map(np.concatenate, zip(*parts, strict=True))
        return Prediction(self._pick.numbering[labels], confidence, unusual)


def _details(labeller: Labeller, to_main: Projection, main: Space, batch: Table) -> tuple[Ints, Floats, Bools]:
    values, model = labeller.schema.values(batch), labeller.models[0]
    labels, features = labeller.label_values(values)[0], labeller.encoder.features(values)
    points = labeller.projections[0].apply(features)
    is_odd = labeller.encoder.is_wild(values).any(axis=1) | labeller.schema.is_unreadable(batch, values)
    is_far = far_from(model.space, points) | far_from(main, to_main.apply(features))
    return labels, model.confidence(points, labels), is_far | is_odd
