"""The user's table, as far as a result needs it after the search."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from skyclust.base.arrays import Floats, Ints, blocks
from skyclust.base.threads import parallel_map
from skyclust.columns.encoder import Encoder
from skyclust.columns.preparation import Sample
from skyclust.columns.schema import Schema
from skyclust.geometry.projection import Projection
from skyclust.io.table import Source, Table
from skyclust.model.rules import Model

_CELLS_PER_BLOCK = 200_000


@dataclass(frozen=True)
class Data:
    source: Source
    probe: Table
    """The whole table, or a random part of a large one."""
    values: Floats
    """The probe under the search's schema."""
    sample: Sample


@dataclass(frozen=True)
class Labeller:
    """All that it takes to label rows under some clusterings, small enough to send to a worker."""

    schema: Schema
    encoder: Encoder
    projections: list[Projection]
    models: list[Model]

    def label_values(self, values: Floats) -> Ints:
        most = max(int(model.labels.max()) for model in self.models)
        labels = np.empty((len(self.models), len(values)), np.min_scalar_type(-most - 1))

        def label(rows: slice) -> None:
            features, points = self.encoder.features(values[rows]), dict[int, Floats]()
            for out, model, projection in zip(labels, self.models, self.projections, strict=True):
                if id(projection) not in points:
                    points[id(projection)] = projection.apply(features)
                out[rows] = model.predict(points[id(projection)])

        parallel_map(label, blocks(len(values), max(16, _CELLS_PER_BLOCK // len(self.encoder.sources))))
        return labels

    def label(self, source: Source) -> Ints:
        return np.hstack(source.map(partial(_label_batch, self)))

    def label_input(self, data: Data) -> Ints:
        return self.label_values(data.values) if data.probe.drawn is None else self.label(data.source)


def _label_batch(labeller: Labeller, batch: Table) -> Ints:
    return labeller.label_values(labeller.schema.values(batch))
