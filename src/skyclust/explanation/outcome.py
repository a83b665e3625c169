"""A column that people care about, such as churn, and its rate or mean in any group of rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import stdtrit

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.base.phrases import percent, significant
from skyclust.columns.embedded import Embedded
from skyclust.columns.kind import Declined, Inspection, Reader
from skyclust.columns.kinds.category import Category
from skyclust.columns.preparation import Prepared
from skyclust.columns.roles import fit_column
from skyclust.columns.schema import Schema, stack
from skyclust.io.table import Table

# Of the normal distribution, for an interval of 95%.
_Z = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A rate from 0 to 1, or a mean. NaN if no row of the group has an outcome."""

    value: float
    interval: tuple[float, float]
    """Of 95%: Wilson's for a rate, and Student's for a mean."""
    n_rows: int
    """Those with an outcome."""
    is_rate: bool

    def __str__(self) -> str:
        if not self.n_rows:
            return "blank"
        # Enough digits that the ends of the interval differ.
        half = self.value - self.interval[0]
        digits = int(np.clip(np.log10(abs(self.value) / half + 1) + 2, 3, 12)) if half > 0 else 3
        write = percent if self.is_rate else partial(significant, digits=digits)
        value, low, high = map(write, (self.value, *self.interval))
        return f"{value} ({low} to {high})" if np.isfinite(self.interval[0]) else value


@dataclass(frozen=True)
class Outcome:
    column: str
    level: str | None
    """The answer whose rate is shown, or None for a mean."""
    values: Floats
    """One per input row: 0 or 1 for a rate, and NaN for a blank."""
    is_related: bool | None = None
    """Whether the first clustering separates it on rows that had no say in the choice. None if that is untested."""
    finding: str = ""

    @property
    def title(self) -> str:
        if self.level is None:
            return f"mean {self.column}"
        return f"{self.column} rate" if self.level in ("yes", "1") else f"share with {self.column} {self.level}"

    def untested(self) -> "Outcome":
        """For a result whose first clustering is no longer the one that was tested."""
        return replace(self, is_related=None, finding="")

    def estimate(self, rows: np.ndarray | slice = slice(None)) -> Estimate:
        values, is_rate = self.values[rows], self.level is not None
        known = values[~np.isnan(values)]
        n, mean = len(known), float(known.mean()) if len(known) else np.nan
        if is_rate and n:
            centre = (n * mean + _Z**2 / 2) / (n + _Z**2)
            half = _Z * np.sqrt(n * mean * (1 - mean) + _Z**2 / 4) / (n + _Z**2)
            return Estimate(
                mean, (float(np.clip(centre - half, 0, mean)), float(np.clip(centre + half, mean, 1))), n, True
            )
        half = float(stdtrit(n - 1, 0.975) * known.std(ddof=1) / np.sqrt(n)) if n > 1 else np.nan
        return Estimate(mean, (mean - half, mean + half), n, is_rate)


def _values(schema: Schema, batch: Table) -> Floats:
    return schema.values(batch)[:, 0]


def read_outcome(table: Prepared, name: str) -> Outcome:
    schema, probe = table.encoder.schema, table.probe
    try:
        column, values = fit_column(Inspection(Reader(probe, schema.decimal), name, True), table.left_out.get(name))
    except Declined as reason:
        raise InputError(f"Column {name!r} cannot be the outcome: {reason}.") from None
    if isinstance(column, Embedded):
        raise InputError(f"An outcome must hold numbers or two answers, but {name!r} holds {column.holds}.")
    values, variable = stack([values])[:, 0], column.variables[0]
    if probe.drawn is not None:
        values = np.concatenate(
            table.source.map(partial(_values, Schema((column,), schema.source_names, schema.decimal)))
        )
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_zero_or_one = not isinstance(variable, Category) and levels.tolist() == [0, 1]
    if is_zero_or_one or (len(levels) == 2 and column.role != "number"):
        # People watch the rarer of two answers, unless one of them is a yes.
        level = 1.0 if is_zero_or_one else levels[counts.argmin()]
        return Outcome(name, variable.text(level), np.where(np.isnan(values), np.nan, values == level))
    if column.role != "number":
        raise InputError(
            f"An outcome must hold numbers or two answers, such as yes and no, but {name!r} holds {column.holds}. "
            "Make a yes/no column of the answer that matters, or exclude this one to see it in the profile."
        )
    return Outcome(name, None, values)
