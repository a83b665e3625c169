"""Short vectors in cells. Their numbers keep their proportions, and are scaled as one block."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import Column, Condition, Declined, Inspection, Reader, Variable
from skyclust.columns.kinds.number import Number
from skyclust.io.matrix import Matrix, as_vectors, parse_vector

# Fewer whole numbers in brackets may well be a list of codes.
_FEWEST_WHOLE = 8


def vector_width(seen: Inspection) -> int:
    """The length of nearly all its cells, or 0 if they are no vectors."""
    if isinstance(cells := seen.reader.cells(seen.name), Matrix):
        return cells.values.shape[1] if cells.is_vectors else 0
    if not any(cell.startswith(("[", "(", "{")) for cell in seen.spread):
        return 0
    (width, count), *_ = Counter(len(parse_vector(cell)) for cell in seen.spread).most_common(1)
    is_measured = seen.insist or width >= _FEWEST_WHOLE or any("." in cell for cell in seen.spread)
    return width if is_measured and width > 1 and count >= 0.9 * len(seen.spread) else 0


@dataclass(frozen=True)
class Element(Number):
    def sql(self, condition: Condition) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class Vector(Column):
    width: int = 0

    role, holds, precedence, is_number = "vector", "vectors", -1, True

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return vector_width(seen) > 0

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        if not (width := vector_width(seen)):
            raise Declined("its cells are no lists of numbers of one length")
        column = cls(seen.name, width)
        return column, column.read(seen.reader)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(Element(f"{self.name}[{place}]") for place in range(self.width))

    def read(self, reader: Reader) -> Floats:
        values = as_vectors(reader.texts(self.name), self.width).values
        return np.where(np.isfinite(values).all(axis=1, keepdims=True), values, np.nan)

    def settings(self) -> dict[str, Any]:
        return {"width": self.width}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, settings["width"])
