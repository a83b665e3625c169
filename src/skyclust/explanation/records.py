"""The parts of an explanation. Their field names are part of the saved format."""

from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Bools, Floats
from skyclust.columns.fields import Field


@dataclass(frozen=True)
class Condition:
    """A test of one column. A blank cell fails it."""

    field: Field
    operator: str
    """For a number or a date "<=" or ">", and for a category or yes/no "in" with several codes."""
    codes: tuple[float, ...]

    @property
    def column(self) -> str:
        return self.field.name

    @property
    def value(self) -> float | str | list[str]:
        """A number, a date as text, or for "in" the list of categories."""
        if self.operator == "in":
            return [self.field.text(code) for code in self.codes]
        return self.codes[0] if self.field.kind == "number" else self.field.text(self.codes[0])

    def holds(self, values: Floats) -> Bools:
        if self.operator == "in":
            return np.isin(values, self.codes)
        return values <= self.codes[0] if self.operator == "<=" else values > self.codes[0]

    def __str__(self) -> str:
        verb = "is" if self.operator == "in" else self.operator
        return f"{self.column} {verb} {' or '.join(map(self.field.text, self.codes))}"


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    coverage: float
    """The share of the cluster's rows that meet every condition."""
    precision: float
    """The share of the rows that meet them which are in the cluster."""

    def __str__(self) -> str:
        return " and ".join(map(str, self.conditions)) or "any row"


@dataclass(frozen=True)
class Summary:
    """One column within one cluster, in the column's own unit. Dates are in days since 1970."""

    text: str
    contrast: float
    """How far the cluster is above the table, in standard deviations; for a category, in share of its commonest."""
    mean: float | None = None
    quartiles: tuple[float, ...] | None = None
    shares: dict[str, float] | None = None


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    size: int
    profile: dict[str, Summary]
    rule: Rule
    typical_rows: tuple[int, ...]
    """Positions in the input, from 0."""
    borderline_rows: tuple[int, ...]
    stability: float
    """The mean Jaccard similarity to the nearest cluster of a refit on a resample."""
    stability_word: str


@dataclass(frozen=True)
class ColumnRole:
    name: str
    separation: float
    """From 0 to 1: the share of the information in the labels that this column holds."""
    is_used: bool
    """False for a column that only describes."""
    overall: str


@dataclass(frozen=True)
class Relation:
    kind: str
    """One of first, splits, merges, similar, overlaps and unrelated."""
    text: str


@dataclass(frozen=True)
class Explanation:
    title: str
    relation: Relation
    """To the first clustering of the result."""
    columns: tuple[ColumnRole, ...]
    """From the best separating down."""
    matches: dict[str, float]
    """Columns that took no part and yet agree with the clusters, with their AMI."""
    clusters: tuple[Cluster, ...]
    n_noise: int
    stability: float
    stability_word: str
