"""Many numbers to a row: counts, and embeddings. They come as one matrix, as vectors in cells, or as many columns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.errors import InputError
from skyclust.base.phrases import percent, quoted
from skyclust.columns.embedded import Embedded, Term, Terms
from skyclust.columns.factors import Factors, common_columns, fit_factors
from skyclust.columns.kind import Declined, Fitted, Inspection, Reader, Summary
from skyclust.columns.kinds.number import Number
from skyclust.columns.kinds.text import phrases_in
from skyclust.columns.kinds.vector import vector_width
from skyclust.io.matrix import MOST_PLAIN_COLUMNS, Matrix, as_vectors

# A new matrix may lack this share of the columns, as when rare genes were filtered out of it.
_MOST_MISSING = 0.2
# Logarithms of counts stay below this.
_LARGEST_LOGARITHM = 20
# Narrower or shorter tables are better served column by column.
_FEWEST_COUNT_COLUMNS, _FEWEST_COUNT_ROWS = 200, 100


def _are_raw(filled: Floats) -> bool:
    return bool(filled.min() > 0 and (filled.max() > _LARGEST_LOGARITHM or not (filled % 1).any()))


def _picking(pairs: Ints, width: int, kept: Sequence[str]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (width, len(kept)))


def _name_at(matrix: Matrix, place: int) -> str:
    return matrix.names[place] if matrix.names else f"x{place + 1}"


@dataclass(frozen=True)
class Marker(Term, Number):
    """One column of a matrix."""

    place: int | None = None
    """None if it is a column of the table itself."""
    width: int = 0

    kind, role, holds, precedence = "marker", "counts", "markers", 200

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return False

    @property
    def roles(self) -> dict[str, str]:
        return {self.name if self.place is None else self.source: self.role}

    def read(self, reader: Reader) -> Floats:
        if self.place is None:
            return reader.numbers(self.name)
        return as_vectors(reader.texts(self.source), self.width).column(self.place)

    def plain(self, value: float) -> float:
        """Matrices are often in single precision, whose last digits are noise."""
        return value if value.is_integer() else float(f"{value:.6g}")

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        """Where most cells are zero, the share that is not says more than quartiles do."""
        summaries = super().summaries(groups, mean, spread)
        if not (groups[0] == 0).mean() > 0.2 or (groups[0] < 0).any():
            return summaries
        return [
            replace(one, text=f"{one.text.split(' (')[0]} ({percent((own > 0).mean())} above 0)") if len(own) else one
            for one, own in zip(summaries, groups, strict=True)
        ]

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"place": self.place, "width": self.width}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return replace(super().from_settings(name, settings), place=settings["place"], width=settings["width"])


@dataclass(frozen=True, eq=False)
class Wide(Embedded):
    width: int = 0
    sources: tuple[str, ...] = ()
    """The table's columns, if it has one for each number."""

    is_number = True

    @property
    def roles(self) -> dict[str, str]:
        return dict.fromkeys(self.sources or [self.name], self.role)

    def matrix(self, reader: Reader) -> Matrix:
        if self.sources:
            return Matrix(np.column_stack([reader.numbers(name) for name in self.sources]), self.sources)
        cells = reader.texts(self.name)
        return cells if isinstance(cells, Matrix) else as_vectors(cells, self.width)

    def fingerprinted(self, reader: Reader) -> tuple[Self, Floats]:
        return self, self.matrix(reader).fingerprints()

    def terms(self, reader: Reader) -> Terms:
        matrix = self.matrix(reader)

        def marker(place: int) -> Marker:
            name = f"{self.name}[{place}]" if matrix.is_vectors else _name_at(matrix, place)
            own = Marker(name, source=self.name, term=name)
            return own if self.sources else replace(own, place=place, width=matrix.values.shape[1])

        return Terms(matrix.values, marker)

    def settings(self) -> dict[str, Any]:
        return {"factors": self.fitted.settings(), "width": self.width, "sources": self.sources}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, Factors(**settings["factors"]), settings["width"], tuple(settings["sources"]))


def _gathered(kind: type[Wide], fitted: list[Fitted], parts: Sequence[Fitted]) -> list[Fitted]:
    parts = sorted(parts, key=lambda part: (len(part[0].name), part[0].name))
    names = dict.fromkeys(column.name for column, _ in parts)
    fingerprints = Matrix(np.column_stack([values for _, values in parts])).fingerprints()
    column = kind(parts[0][0].name, width=len(parts), sources=tuple(names))
    return [*(one for one in fitted if one[0].name not in names), (column, fingerprints)]


@dataclass(frozen=True, eq=False)
class Embedding(Wide):
    """Long vectors, which are compared by their direction."""

    caption: str | None = None
    """The column of text that they stand for."""

    kind, role, holds, precedence, scaling = "embedding", "vector", "embeddings", -2, "the directions of"

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return vector_width(seen) > MOST_PLAIN_COLUMNS

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        return cls(seen.name, width=vector_width(seen)).fingerprinted(seen.reader)

    @classmethod
    def gather(cls, fitted: list[Fitted], fixed: set[str], has_text: bool) -> list[Fitted]:
        """Numbered columns of signed fractions, whose rows have length 1, or about one length and a text beside."""
        by_stem = defaultdict(list)
        for column, values in fitted if len(fitted) > MOST_PLAIN_COLUMNS else ():
            if type(column) is Number and column.name not in fixed and column.name[-1:].isdecimal():
                by_stem[re.sub(r"\d+$", "", column.name)].append((column, values))
        for parts in (own for own in by_stem.values() if len(own) > MOST_PLAIN_COLUMNS):
            values = np.column_stack([own for _, own in parts])
            values = values[np.isfinite(values).all(axis=1)]
            if len(values) >= 20 and 0.3 < (values < 0).mean() < 0.7 and (values % 1 != 0).mean() > 0.9:
                lengths = np.linalg.norm(values, axis=1)
                if np.abs(lengths - 1).max() < 0.01 or (has_text and lengths.std() < 0.4 * lengths.mean()):
                    fitted = _gathered(cls, fitted, parts)
        return fitted

    @property
    def title(self) -> str:
        return self.caption or (f"{self.name} to {self.sources[-1]}" if self.sources else self.name)

    @property
    def text_column(self) -> str | None:
        return self.caption

    def learned(self, reader: Reader, rows: Ints) -> Self:
        vectors = sparse.vstack(list(self.matrix(reader)[rows].blocks()), format="csr")
        return replace(self, factors=fit_factors(vectors, np.ones(self.width), 96))

    def read(self, reader: Reader) -> Floats:
        matrix = self.matrix(reader)
        if matrix.values.shape[1] != self.width:
            raise InputError(f"Column {self.name!r} has vectors of {matrix.values.shape[1]}, not {self.width} numbers.")
        return np.vstack([self.fitted.apply(block) for block in matrix.blocks()])

    def terms(self, reader: Reader) -> Terms:
        has_text = self.caption in reader.table.columns
        return phrases_in(reader, self.described_by) if has_text else super().terms(reader)

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"caption": self.caption}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return replace(super().from_settings(name, settings), caption=settings["caption"])


@dataclass(frozen=True, eq=False)
class Counts(Wide):
    total: float | None = None
    """What each row is scaled to add up to before its logarithm is taken. None if the values are no raw counts."""
    kept: tuple[str, ...] = ()
    """The columns in use."""
    has_names: bool = True

    role, holds, precedence, scaling = "counts", "a matrix", -2, "weighted"

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return isinstance(cells := seen.reader.cells(seen.name), Matrix) and not cells.is_vectors

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        if not isinstance(matrix := seen.reader.cells(seen.name), Matrix):
            raise InputError(f"Column {seen.name!r} holds no matrix, so it cannot have the role 'counts'.")
        counts = sum(np.bincount(block.indices, minlength=block.shape[1]) for block in matrix.blocks())
        return cls(seen.name, width=matrix.values.shape[1]), matrix.fingerprints(np.sin(1.0 + counts))

    @classmethod
    def gather(cls, fitted: list[Fitted], fixed: set[str]) -> list[Fitted]:
        """Hundreds of columns of whole numbers, most of them zero and not all just yes or no."""
        if len(fitted) < _FEWEST_COUNT_COLUMNS or len(fitted[0][1]) < _FEWEST_COUNT_ROWS:
            return fitted
        parts = [
            (column, values)
            for column, values in fitted
            if (type(column) is Number or getattr(column, "in_digits", False)) and column.name not in fixed
            if values.min() == 0 and not (values % 1).any()
        ]
        is_counts = len(parts) >= _FEWEST_COUNT_COLUMNS and np.mean([own.max() > 1 for _, own in parts]) > 0.25
        is_sparse = is_counts and np.mean([(own == 0).mean() for _, own in parts]) > 0.5
        return _gathered(cls, fitted, parts) if is_sparse else fitted

    @property
    def title(self) -> str:
        return f"{self.width:,} columns"

    @property
    def note(self) -> str:
        how = "scaled each row to one total, took logarithms" if self.total else "took the matrix as already normalised"
        return (
            f"The search {how}, gave rarer columns more weight, and reduced "
            f"{'all' if len(self.kept) == self.width else 'the commonest'} {len(self.kept):,} to "
            f"{len(self.variables)} principal components."
        )

    def _tamed(self, rows: sparse.csr_array) -> sparse.csr_array:
        if self.total:
            if (rows.data < 0).any():
                raise InputError("The clusters were found in counts, but this matrix has negative values.")
            rows.data = np.log1p(rows.data * np.repeat(ratio(self.total, rows.sum(axis=1)), np.diff(rows.indptr)))
        return rows

    def learned(self, reader: Reader, rows: Ints) -> Self:
        matrix = self.matrix(reader)
        values = sparse.vstack(list(matrix[rows].blocks()), format="csr")
        if not values.nnz:
            raise Declined("it is empty")
        own = replace(self, total=float(np.median(values.sum(axis=1))) if _are_raw(values.data) else None)
        kept, shares = common_columns(values, 2 if len(rows) < 100 else 3)
        factors = fit_factors(own._tamed(values)[:, kept], 1 - np.log(shares), 50)
        kept_names = tuple(_name_at(matrix, place) for place in kept.tolist())
        return replace(own, factors=factors, kept=kept_names, has_names=matrix.names is not None)

    def _selection(self, matrix: Matrix) -> sparse.csr_array:
        """Takes a new matrix to the columns in use, by name."""
        if self.has_names and matrix.names is None:
            raise InputError("The searched matrix had names for its columns, and this one has none. Pass an AnnData.")
        if not self.has_names and matrix.values.shape[1] != self.width:
            raise InputError(f"The matrix has {matrix.values.shape[1]:,} columns, and the searched one {self.width:,}.")
        if not self.has_names:
            return _picking(
                np.array([(int(name[1:]) - 1, n) for n, name in enumerate(self.kept)]), self.width, self.kept
            )
        names = matrix.names or ()
        places = np.array([[row, self._places[name]] for row, name in enumerate(names) if name in self._places], int)
        if len(places) < (1 - _MOST_MISSING) * len(self.kept):
            missing = sorted(set(self.kept).difference(names))
            raise InputError(f"The matrix lacks {len(missing):,} of {len(self.kept):,} columns: {quoted(missing, 5)}.")
        return _picking(places, len(names), self.kept)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.kept)}

    def check(self, reader: Reader) -> None:
        values = next(self.matrix(reader).blocks()).data
        if len(values) > 100 and _are_raw(values) != bool(self.total):
            now, then = ("logarithms or weights", "raw counts") if self.total else ("raw counts", "other values")
            raise InputError(f"This matrix holds {now}, but the clusters were found in {then}. Prepare both alike.")

    def read(self, reader: Reader) -> Floats:
        selection = self._selection(matrix := self.matrix(reader))
        return np.vstack([self.fitted.apply(self._tamed(block) @ selection) for block in matrix.blocks()])

    def settings(self) -> dict[str, Any]:
        return super().settings() | {"total": self.total, "kept": self.kept, "has_names": self.has_names}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        own = {"total": settings["total"], "kept": tuple(settings["kept"]), "has_names": settings["has_names"]}
        return replace(super().from_settings(name, settings), **own)
