"""One clustering that labels any row."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, blocks, ratio
from skyclust.base.labels import cluster_sizes, members_by_cluster
from skyclust.base.threads import parallel_map
from skyclust.columns.encoder import Encoder
from skyclust.columns.preparation import EMPTY, Searched
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.io.table import Source, Table
from skyclust.model.drift import Tally, check_readable, drift_notes, tally
from skyclust.model.rules import Rule, far_from, matching

# A block's features stay in the processor's cache.
_CELLS_PER_BLOCK = 200_000
_UNUSUAL_SHARE = 0.01
# The rows of each batch that are checked for a note on unusual ones. They fix the share to within a point.
_CHECKED_ROWS = 2000
# Past this, labels are most of the memory, and take one byte each if that leaves room for edits.
_LONG_TABLE, _FEW_CLUSTERS = 20_000_000, 60


@dataclass(frozen=True)
class Prediction:
    labels: Ints
    confidence: Floats
    """From 0 to 1: the share of the nearest searched rows, weighted by closeness, with the same label. It is less
    for a row with blanks."""
    unusual: Bools
    """Rows far from every searched row, or with an unseen category, a far value, or few values."""
    notes: list[str]
    """What differs from the searched table."""


@dataclass(frozen=True)
class ClusterModel:
    encoder: Encoder
    projection: Projection
    rule: Rule
    label_map: Ints
    """The number of each of the rule's clusters, then -1 for noise."""
    overview: tuple[Projection, Space]
    """The searched rows in all columns, since a row can be unusual in one that the rule does not use."""
    names: tuple[str, ...] = ()
    """By number, once the clusters have been explained."""

    def details(self, source: Source) -> Prediction:
        self.rule.border()
        source = self.encoder.rows_of(source)
        *arrays, tallies = zip(*source.map(self._details), strict=True)
        (labels, confidence, unusual), seen = map(np.concatenate, arrays), reduce(add, tallies)
        check_readable(self.encoder, seen)
        notes = drift_notes(self.encoder, seen, int(unusual.sum()), len(labels))
        return Prediction(labels, confidence, unusual, source.notes() + notes)

    def label_values(self, values: Floats) -> Ints:
        """For rows that have been read already."""
        _fit([self])
        return self.label_map[_by_rules([self], values)[0]]

    def _details(self, batch: Table) -> tuple[Ints, Floats, Bools, Tally]:
        values, seen, is_odd = _read(self.encoder, batch)
        labels, points = _by_rules([self], values)[0], self.projection.apply(self.encoder.features(values))
        confidence = self.rule.confidence(points, labels) * self._fullness(values, self._carries())
        confidence[self.encoder.is_empty(values)] = 0.0
        return self.label_map[labels], confidence, is_odd | self._is_unusual(values), seen

    def _carries(self) -> Bools:
        """For each variable, whether the clusters rest on it."""
        schema, names = self.encoder.schema, set(self.projection.columns)
        return np.array([column.name in names for column in schema.columns])[schema.owners]

    def _fullness(self, values: Floats, counted: Bools | slice) -> Floats:
        """How many of these variables each row has, as a share of what the searched rows have on average."""
        weights = 1 - self.encoder.donors.blank_shares[counted]
        return np.minimum(ratio(~np.isnan(values[:, counted]) @ weights, weights @ weights, 1.0), 1.0)

    def _is_unusual(self, values: Floats) -> Bools:
        # A far value counts here in full.
        features = self.encoder.blocks(np.where(np.isnan(values), self.encoder.complete(values), values))
        spaces = {self.rule.space: self.projection, self.overview[1]: self.overview[0]}
        is_far = [far_from(space, own.apply(features), _UNUSUAL_SHARE / len(spaces)) for space, own in spaces.items()]
        is_unusual = (
            np.any(is_far, axis=0) | self.encoder.is_empty(values) | (self._fullness(values, slice(None)) < 0.5)
        )
        is_unusual[self.encoder.far_cells(values, 3.0)[:, 0]] = True
        return is_unusual

    def _keep_sides(self, labels: Ints, points: Floats, far_cells: Ints) -> None:
        """A row with a far value leaves a cluster that lies wholly short of that end, for the nearest that does not."""
        (to_all, everywhere), own = self.overview, self.rule.edited_labels
        far_cells = far_cells[self._carries()[far_cells[:, 1]] & (labels[far_cells[:, 0]] >= 0)]
        for variable, side in np.unique(far_cells[:, 1:], axis=0):
            owner = self.encoder.schema.owners[variable]
            step = np.zeros((2, len(self.encoder.sources)))
            step[
                1, np.searchsorted(self.encoder.sources, owner) + variable - self.encoder.schema.places[owner].start
            ] = side
            along = everywhere.points @ np.diff(to_all.apply(step), axis=0)[0]
            ends = np.array(
                [
                    np.quantile(along[rows], [0.25, 0.9]) if len(rows) else [-np.inf] * 2
                    for rows in members_by_cluster(own)
                ]
            )
            # A handful of outliers is no end of the table, though it may take the row.
            is_sizeable = cluster_sizes(own[None])[0] >= min(0.02 * len(own), cluster_sizes(own[None]).max())
            reaches = np.append(ends[:, 1] >= ends[is_sizeable, 0].max(), False)
            rows = far_cells[(far_cells[:, 1:] == (variable, side)).all(axis=1), 0]
            if len(rows := rows[~reaches[labels[rows]]]):
                labels[rows] = own[reaches[own]][nearest(self.rule.space.points[reaches[own]], points[rows]).rows[:, 0]]

    def _label(self, points: Floats, far_cells: Ints) -> Ints:
        labels = self.rule.predict(points)
        if len(far_cells):
            is_searched = matching(self.rule.space, np.arange(self.rule.space.n_rows), points[far_cells[:, 0]])[1]
            self._keep_sides(labels, points, far_cells[~is_searched])
        return labels


def _read(encoder: Encoder, batch: Table) -> tuple[Floats, Tally, Bools]:
    reader = encoder.schema.reader(batch)
    values = encoder.schema.read(reader)
    return values, *tally(encoder, reader, values)


def _by_rules(models: Sequence[ClusterModel], values: Floats) -> Ints:
    """The models share their encoder, so each row is encoded once."""
    encoder, most = models[0].encoder, max(len(model.label_map) for model in models)
    labels = np.empty((len(models), len(values)), np.min_scalar_type(-most))

    def label(rows: slice) -> None:
        features, points = encoder.features(values[rows]), dict[Space, Floats]()
        far_cells = encoder.far_cells(values[rows])
        for out, model in zip(labels, models, strict=True):
            if model.rule.space not in points:
                points[model.rule.space] = model.projection.apply(features)
            out[rows] = model._label(points[model.rule.space], far_cells)
        labels[:, rows][:, encoder.is_empty(values[rows])] = -1

    parallel_map(label, blocks(len(values), max(16, _CELLS_PER_BLOCK // len(encoder.sources))))
    return labels


def _label_batch(models: Sequence[ClusterModel], batch: Table) -> Ints:
    return _by_rules(models, models[0].encoder.schema.values(batch))


def _label_new_batch(models: Sequence[ClusterModel], checks: bool, batch: Table) -> tuple[Ints, Tally, Bools]:
    values, seen, is_odd = _read(models[0].encoder, batch)
    checked = slice(None, None if checks else 0, len(values) // _CHECKED_ROWS + 1)
    is_unusual = models[0]._is_unusual(values[checked]) | is_odd[checked] if checks else is_odd[checked]
    return _by_rules(models, values), seen, is_unusual


def _fit(models: Sequence[ClusterModel]) -> None:
    """Before the models travel to the batches."""
    parallel_map(Rule.border, [model.rule for model in models])


def predict(models: Sequence[ClusterModel], source: Source, notes: list[str] | None = None) -> Ints:
    """The labels of a new table under models of one search, one model a row. `notes` gets what differs in it."""
    by_side, labels = defaultdict(list), dict[int, Ints]()
    for place, model in enumerate(models):
        by_side[id(model.encoder)].append(place)
    for places in by_side.values():
        labels.update(zip(places, _predict([models[place] for place in places], source, notes), strict=True))
    return np.array([labels[place] for place in range(len(models))])


def _predict(models: Sequence[ClusterModel], source: Source, notes: list[str] | None) -> list[Ints]:
    _fit(models)
    source = models[0].encoder.rows_of(source)
    labels, tallies, checked = zip(*source.map(partial(_label_new_batch, models, notes is not None)), strict=True)
    check_readable(models[0].encoder, seen := reduce(add, tallies))
    if notes is not None:
        notes += drift_notes(models[0].encoder, seen, int(np.concatenate(checked).sum()), sum(map(len, checked)))
    return [model.label_map[own] for model, own in zip(models, np.hstack(labels), strict=True)]


def label_input(
    table: Searched, rules: Sequence[tuple[Projection, Rule]], overview: tuple[Projection, Space]
) -> list[tuple[ClusterModel, Ints]]:
    """For each rule, a model that numbers its clusters by their size in the input, and the input's labels."""
    models = [ClusterModel(table.encoder, *own, np.arange(own[1].labels.max() + 2), overview) for own in rules]
    for place, model in enumerate(models if len(table.far_cells) else ()):
        labels = model.rule.labels.copy()
        model._keep_sides(labels, model.rule.space.points, table.far_cells)
        models[place] = replace(model, rule=replace(model.rule, labels=labels[model.rule.space.first_copies()]))
    if table.is_all_searched:
        found = np.array(
            [np.where(table.positions == EMPTY, -1, model.rule.labels[table.positions]) for model in models]
        )
    else:
        whole = table.at_hand()
        _fit(models)
        is_probe = whole.probe.drawn is None
        found = (
            _by_rules(models, whole.values) if is_probe else np.hstack(whole.source.map(partial(_label_batch, models)))
        )
    labelled = []
    for model, labels in zip(models, found, strict=True):
        by_size = np.argsort(-cluster_sizes(labels[None])[0], kind="stable")
        label_map = np.append(np.argsort(by_size), -1).astype(np.int32)
        numbered = labels if len(labels) > _LONG_TABLE and len(by_size) <= _FEW_CLUSTERS else labels.astype(np.int32)
        for rows in blocks(len(labels), _CELLS_PER_BLOCK):
            numbered[rows] = label_map[labels[rows]]
        labelled.append((replace(model, label_map=label_map), numbered))
    return labelled
