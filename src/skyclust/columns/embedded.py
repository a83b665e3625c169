"""Columns whose cells are points in a space of their own, and the terms that describe groups of those points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints
from skyclust.columns.factors import Factors
from skyclust.columns.kind import Column, Condition, Reader, Variable
from skyclust.geometry.projection import unit_rows

# More rows no longer change the axes.
_ROWS_LEARNED = 10_000


@dataclass(frozen=True)
class Coordinate(Variable):
    """It means nothing to people, so no explanation or note speaks of it."""


@dataclass(frozen=True)
class Term(Variable):
    """A phrase or a marker. It shapes nothing, and describes the clusters of an embedded column."""

    source: str = ""
    """The column that it is found in."""
    term: str = ""

    @property
    def roles(self) -> dict[str, str]:
        return {self.source: self.role}

    @property
    def appeal(self) -> float:
        """How much it tells a reader, beside another that marks a cluster as well."""
        return 1.0

    def repeats(self, other: "Term") -> bool:
        return self == other

    def sql(self, condition: Condition) -> str:
        raise NotImplementedError

    def settings(self) -> dict[str, Any]:
        return {"source": self.source, "term": self.term}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, source=settings["source"], term=settings["term"])


class Terms(NamedTuple):
    """All that could describe a table's rows."""

    amounts: Any
    """A sparse or dense matrix, with a column for each."""
    term: Callable[[int], Term]
    always: Sequence[Term] = ()


@dataclass(frozen=True, eq=False)
class Embedded(Column):
    """It has its own encoder, space and results. `fit` gives only a fingerprint of each cell, as learning is dear."""

    factors: Factors | None = field(default=None, repr=False)

    is_open = True
    scaling: ClassVar[str] = ""
    """What its space is, in words."""

    def learned(self, reader: Reader, rows: Ints) -> Self:
        """From these rows, which are distinct and in an order that comes from their content. Raises `Declined`."""
        raise NotImplementedError

    def twin(self, reader: Reader, rows: Ints, points: Floats, rng: np.random.Generator) -> Floats:
        """Points like those of these rows, but from one population: a Gaussian cloud with the same covariance."""
        mean = points.mean(axis=0)
        spreads, axes = np.linalg.svd(points - mean, full_matrices=False)[1:]
        return unit_rows(
            mean + rng.standard_normal((len(points), len(spreads))) * spreads @ axes / np.sqrt(len(points))
        )

    def terms(self, reader: Reader) -> Terms:
        raise NotImplementedError

    @property
    def title(self) -> str:
        """What its clusters are said to go by."""
        return self.name

    @property
    def lack(self) -> str:
        """What a row has that gets no cluster."""
        return f"nothing to compare in {self.title}"

    @property
    def text_column(self) -> str | None:
        """The column that says what its rows are about, if there is one."""
        return None

    @property
    def described_by(self) -> str:
        """The source of the terms that name its clusters."""
        return self.text_column or self.name

    @property
    def fitted(self) -> Factors:
        assert self.factors is not None, "only a learned column can be read"
        return self.factors

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(Coordinate(f"{self.name} #{axis}") for axis in range(len(self.fitted.centre)))

    def features(self, values: Floats) -> Floats:
        """Being no plain values, they are not tamed."""
        return values

    def unread(self, reader: Reader, values: Floats) -> Bools:
        return np.zeros(len(values), dtype=bool)


def rows_to_learn(fingerprints: Floats) -> Ints:
    distinct, rows = np.unique(fingerprints, return_index=True)
    rows, bits = rows[~np.isnan(distinct)], distinct[~np.isnan(distinct)].astype(np.float32).view(np.uint32)
    return rows[np.argsort(bits * np.uint32(2654435761), kind="stable")][:_ROWS_LEARNED]
