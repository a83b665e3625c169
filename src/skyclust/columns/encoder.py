"""The fitted table encoder: from values to complete features, with far values pulled in and blanks filled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.columns.blanks import Donors, choose_donors
from skyclust.columns.embedded import Embedded
from skyclust.columns.kind import Column
from skyclust.columns.logs import RollUp
from skyclust.columns.schema import Schema
from skyclust.io.table import Source

# In widths of a column's bulk, beyond it. Pulled in to here, a value still outweighs any other column, and no longer
# squeezes the bulk into one point.
_FENCE = 3.0
# With fewer distinct values, a column is a scale with steps.
_FEW_VALUES = 10


@dataclass(frozen=True)
class Encoder:
    """Encodes each row from that row alone, so batching changes nothing. Limits are two rows: low and high."""

    schema: Schema
    readable: Floats
    """Limits outside which a value counts as blank."""
    bulk: Floats
    """Limits of all but the outermost values."""
    fences: Floats
    """Limits onto which a value outside them is moved."""
    means: Floats
    donors: Donors
    fewest_known: int = 1
    """A row with fewer values belongs to no cluster."""
    roll_up: RollUp | None = None
    """How the rows were made from a log."""

    @property
    def embedded(self) -> Embedded | None:
        """Such a column has an encoder to itself."""
        return column if isinstance(column := self.schema.columns[0], Embedded) else None

    def rows_of(self, source: Source) -> Source:
        needed = [name for column in self.schema.columns for name in column.roles]
        return self.roll_up.replayed(source, needed) if self.roll_up else source

    @cached_property
    def sources(self) -> Ints:
        """The column that each feature comes from."""
        pairs = zip(self.schema.columns, self.schema.places, strict=True)
        widths = [column.features(np.zeros((0, place.stop - place.start))).shape[1] for column, place in pairs]
        return np.repeat(np.arange(len(widths)), widths)

    def is_empty(self, values: Floats) -> Bools:
        return self.schema.is_empty(values) & (self.fewest_known > 0)

    def far_cells(self, values: Floats, widths: float = 1.0) -> Ints:
        """Those that many widths beyond their column's bulk: each one's row, variable, and side as -1 or 1."""
        margin = widths * np.diff(self.bulk, axis=0)[0]
        is_high = values > self.bulk[1] + margin
        is_far = is_high | (values < self.bulk[0] - margin)
        rows, variables = np.nonzero(is_far if is_far.any() else is_far[:0])
        return np.column_stack([rows, variables, 2 * is_high[rows, variables] - 1])

    def complete(self, values: Floats) -> Floats:
        """The values with no blank and none far out, still one column per variable."""
        tamed = np.clip(values, *self.fences)
        if np.isfinite(self.readable).any():
            tamed[(values < self.readable[0]) | (values > self.readable[1])] = np.nan
        self.donors.fill(tamed, self.schema.n_levels)
        return tamed

    def features(self, values: Floats) -> Floats:
        return self.blocks(self.complete(values))

    def blocks(self, complete: Floats) -> Floats:
        """Each column's features, side by side."""
        schema, transformed = self.schema, _transformed(self.schema)
        if not transformed:
            return complete
        features = np.empty((len(complete), len(self.sources)))
        features[:, ~np.isin(self.sources, transformed)] = complete[:, ~np.isin(schema.owners, transformed)]
        for position, start in zip(transformed, np.searchsorted(self.sources, transformed), strict=True):
            block = schema.columns[position].features(complete[:, schema.places[position]])
            features[:, start : start + block.shape[1]] = block
        return features


def _transformed(schema: Schema) -> list[int]:
    """The columns whose features are not simply their values."""
    return [place for place, column in enumerate(schema.columns) if type(column).features is not Column.features]


def _bulk(distinct: Floats) -> tuple[float, float]:
    """Judged on distinct values, so that a mistake counts once however often it was made."""
    margin = max(len(distinct) // 100, min(3, len(distinct) // _FEW_VALUES))
    return distinct[margin], distinct[-1 - margin]


def fit_encoder(schema: Schema, sample: Floats, tame_extremes: bool) -> Encoder:
    """Fit on rows in their content order, so that sums round the same way for any input order."""
    unlimited = np.tile([[-np.inf], [np.inf]], len(schema.variables))
    bulk, fences, is_smooth = unlimited.copy(), unlimited.copy(), np.zeros(len(schema.variables), dtype=bool)
    for place in np.flatnonzero(~np.isin(schema.owners, _transformed(schema))):
        distinct = np.unique(sample[~np.isnan(sample[:, place]), place])
        is_smooth[place] = len(distinct) >= _FEW_VALUES
        if tame_extremes and len(distinct) > 1:
            low, high = bulk[:, place] = _bulk(distinct)
            # Past the searched rows nothing is known, so a new value goes no further than they did.
            fences[:, place] = np.clip(distinct[[0, -1]], low - _FENCE * (high - low), high + _FENCE * (high - low))
    tamed = np.clip(sample, *fences)
    counts = np.count_nonzero(~np.isnan(tamed), axis=0)
    means = ratio(np.nansum(tamed, axis=0), counts)
    spreads = np.sqrt(ratio(np.nansum((tamed - means) ** 2, axis=0), counts))
    return Encoder(schema, unlimited, bulk, fences, means, choose_donors(tamed, ratio(1.0, spreads, 1.0), is_smooth))
