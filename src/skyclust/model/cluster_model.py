"""One clustering that labels any row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, blocks
from skyclust.base.labels import cluster_sizes
from skyclust.base.threads import parallel_map
from skyclust.columns.encoder import Encoder
from skyclust.columns.preparation import Searched
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.io.table import Source, Table
from skyclust.model.rules import Rule, far_from

# A block's features stay in the processor's cache.
_CELLS_PER_BLOCK = 200_000


@dataclass(frozen=True)
class Prediction:
    labels: Ints
    confidence: Floats
    """From 0 to 1: the share of the nearest searched rows, weighted by closeness, with the same label."""
    unusual: Bools
    """Rows far from every searched row, or with an unseen category or an extreme value."""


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
        return Prediction(*map(np.concatenate, zip(*source.map(self._details), strict=True)))

    def _details(self, batch: Table) -> tuple[Ints, Floats, Bools]:
        values, (to_all, everywhere) = self.encoder.schema.values(batch), self.overview
        labels, features = _by_rules([self], values)[0], self.encoder.features(values)
        points = self.projection.apply(features)
        is_odd = self.encoder.is_wild(values).any(axis=1) | self.encoder.schema.is_unreadable(batch, values)
        is_far = far_from(self.rule.space, points) | far_from(everywhere, to_all.apply(features))
        return self.label_map[labels], self.rule.confidence(points, labels), is_far | is_odd


def _by_rules(models: Sequence[ClusterModel], values: Floats) -> Ints:
    """The models share their encoder, so each row is encoded once."""
    encoder, most = models[0].encoder, max(len(model.label_map) for model in models)
    labels = np.empty((len(models), len(values)), np.min_scalar_type(-most))

    def label(rows: slice) -> None:
        features, points = encoder.features(values[rows]), dict[Space, Floats]()
        for out, model in zip(labels, models, strict=True):
            if model.rule.space not in points:
                points[model.rule.space] = model.projection.apply(features)
            out[rows] = model.rule.predict(points[model.rule.space])

    parallel_map(label, blocks(len(values), max(16, _CELLS_PER_BLOCK // len(encoder.sources))))
    return labels


def _label_batch(models: Sequence[ClusterModel], batch: Table) -> Ints:
    return _by_rules(models, models[0].encoder.schema.values(batch))


def _label_source(models: Sequence[ClusterModel], source: Source) -> Ints:
    # Fitted here, so that the borders travel to the batches.
    parallel_map(Rule.border, [model.rule for model in models])
    return np.hstack(source.map(partial(_label_batch, models)))


def predict(models: Sequence[ClusterModel], source: Source) -> Ints:
    """The labels of any table under models of one search, one model a row."""
    return np.array([model.label_map[own] for model, own in zip(models, _label_source(models, source), strict=True)])


def label_input(
    table: Searched, rules: Sequence[tuple[Projection, Rule]], overview: tuple[Projection, Space]
) -> list[tuple[ClusterModel, Ints]]:
    """For each rule, a model that numbers its clusters by their size in the input, and the input's labels."""
    models = [ClusterModel(table.encoder, *own, np.arange(own[1].labels.max() + 2), overview) for own in rules]
    if table.positions.min() >= 0:
        found = np.array([model.rule.labels[table.positions] for model in models])
    elif (whole := table.at_hand()).probe.drawn is None:
        parallel_map(Rule.border, [model.rule for model in models])
        found = _by_rules(models, whole.values)
    else:
        found = _label_source(models, whole.source)
    labelled = []
    for model, labels in zip(models, found, strict=True):
        by_size = np.argsort(-cluster_sizes(labels[None])[0], kind="stable")
        label_map = np.append(np.argsort(by_size), -1).astype(np.int32)
        labelled.append((replace(model, label_map=label_map), label_map[labels]))
    return labelled
