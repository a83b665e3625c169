"""A column whose cells are whole rows of numbers: a sparse matrix, or vectors."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from skyclust.base.arrays import Floats, blocks

MOST_PLAIN_COLUMNS = 50
"""A matrix with no more would gain nothing from being reduced."""
_NUMBERS_PER_BLOCK = 2_000_000
_BRACKETED = re.compile(r"\s*[\[({]([-+\d.eE,\s]+)[\])}]\s*")


@dataclass(frozen=True, eq=False)
class Matrix(Sequence[str]):
    """As text, each cell is a fingerprint of its row."""

    values: Any
    """Compressed sparse rows, or an array in which a row of NaN is a blank."""
    names: Sequence[str] | None = None
    is_vectors: bool = False

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        return self._texts[rows] if isinstance(rows, int) else replace(self, values=self.values[rows])

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    @cached_property
    def _texts(self) -> list[str]:
        return [f"#{number}" if number == number else "" for number in self.fingerprints().tolist()]

    def blocks(self) -> Iterator[sparse.csr_array]:
        """Copies of a few rows at a time, in double precision. A row with a blank or an infinity comes as zeros."""
        size = self.values.nnz if sparse.issparse(self.values) else self.values.size
        for rows in blocks(len(self), max(1, _NUMBERS_PER_BLOCK * len(self) // max(size, 1))) or [slice(0)]:
            block = sparse.csr_array(self.values[rows], dtype=np.float64, copy=True)
            block.sum_duplicates()
            block.data[np.repeat(~np.isfinite(block.sum(axis=1)), np.diff(block.indptr))] = 0
            block.eliminate_zeros()
            yield block

    def fingerprints(self, salts: Floats | None = None) -> Floats:
        """A number for each row, from a salt for each column, and NaN for a row with nothing in it."""
        salts = np.sin(np.arange(1.0, self.values.shape[1] + 1) ** 2) if salts is None else salts
        return np.concatenate([np.where(np.diff(own.indptr), own @ salts, np.nan) for own in self.blocks()])

    @cached_property
    def _by_column(self) -> Any:
        return self.values.tocsc() if sparse.issparse(self.values) else self.values

    def column(self, place: int) -> Floats:
        return sparse.csc_array(self._by_column[:, [place]], dtype=np.float64).toarray()[:, 0]


def parse_vector(cell: str) -> list[float]:
    """As JSON, Python, NumPy or PostgreSQL write one. Any other cell gives no numbers."""
    with suppress(ValueError):
        if found := _BRACKETED.fullmatch(cell):
            return list(map(float, found[1].replace(",", " ").split()))
    return []


def _stacked(rows: Sequence[Any], width: int) -> Matrix:
    values = np.full((len(rows), width), np.nan)
    for out, row in zip(values, rows, strict=True):
        if len(row) == width:
            out[:] = row
    return Matrix(values, is_vectors=True)


def as_vectors(cells: Sequence[str], width: int) -> Matrix:
    """Cells of another length are blanks."""
    if isinstance(cells, Matrix):
        return cells if cells.values.shape[1] == width else _stacked([()] * len(cells), width)
    return _stacked(list(map(parse_vector, cells)), width)


def vectors_among(cells: Sequence[Any]) -> Matrix | None:
    """If the cells are lists of fractions, nearly all of one length. Lists of whole numbers may well be codes."""
    first = next((cell for cell in cells if cell is not None), None)
    if not isinstance(first, list | tuple | np.ndarray) or not np.size(first):
        return None
    with suppress(TypeError, ValueError):
        rows = [() if cell is None else cell for cell in cells]
        lengths = Counter(filter(None, map(len, rows)))
        (width, count), *_ = lengths.most_common(1)
        if isinstance(first[0], float | np.floating) and width > 1 and count >= 0.9 * lengths.total():
            return _stacked(rows, width)
    return None


def join_matrices(pieces: Sequence[Any], like: Matrix) -> Matrix:
    if like.is_vectors:
        return replace(like, values=np.vstack([as_vectors(piece, like.values.shape[1]).values for piece in pieces]))
    stack = sparse.vstack if sparse.issparse(like.values) else np.vstack
    return replace(like, values=stack([piece.values for piece in pieces]))
