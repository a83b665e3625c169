"""Rows of text cells, packed into flat arrays: what a text file or a sheet holds before a table is found in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Bools, Ints
from skyclust.base.kernels import kernel
from skyclust.io.table import check_limit

Bytes = np.ndarray
SPACE, TAB, LF, CR, QUOTE, COMMA, POINT, MINUS, ZERO, NINE = b' \t\n\r",.-09'


class Packed(NamedTuple):
    """A column of text as Arrow lays it out: cell i is `text[offsets[i] : offsets[i + 1]]`, in UTF-8."""

    text: Bytes
    offsets: Ints

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Packed":
        encoded = [cell.encode(errors="replace") for cell in cells]
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))

    def cell(self, row: int) -> str:
        return self.text[self.offsets[row] : self.offsets[row + 1]].tobytes().decode()

    def to_arrow(self) -> Any:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.large_string(), len(self.offsets) - 1, buffers)


@kernel
def _measure_extents(text: Bytes, starts: Ints, firsts: Ints, counts: Ints, extents: Ints) -> None:
    for row in range(firsts.size):
        extent = counts[row]
        at = starts[firsts[row] + extent] - 1
        while extent and text[at] <= SPACE:
            at -= 1
            if at < starts[firsts[row] + extent - 1]:
                extent -= 1
        extents[row] = extent


@kernel
def _locate(starts: Ints, firsts: Ints, counts: Ints, column: int, sources: Ints, offsets: Ints) -> None:
    offsets[0] = 0
    for row in range(firsts.size):
        size = 0
        if column < counts[row]:
            sources[row] = starts[firsts[row] + column]
            size = starts[firsts[row] + column + 1] - sources[row] - 1
        offsets[row + 1] = offsets[row] + size


@kernel
def _gather(text: Bytes, sources: Ints, offsets: Ints, out: Bytes) -> None:
    for row in range(sources.size):
        source, target = np.uint64(sources[row]), np.uint64(offsets[row])
        for step in range(np.uint64(offsets[row + 1] - offsets[row])):
            out[target + step] = text[source + step]


def packed_arrow(cells: Any) -> Packed:
    """An Arrow array of large strings, in which a null takes no room."""
    _, offsets, text = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return Packed(np.frombuffer(text or b"", np.uint8)[offsets[0] : offsets[-1]].copy(), offsets - offsets[0])


@dataclass(frozen=True)
class Grid:
    text: Bytes
    """Every cell in UTF-8, each followed by a NUL."""
    starts: Ints
    """Where each cell starts in `text`, and where the last one ends."""
    firsts: Ints
    """For each row, the number of its first cell."""
    counts: Ints
    lines: Ints

    @classmethod
    def of(cls, rows: Sequence[Sequence[str]], first_line: int) -> "Grid":
        check_limit("characters", sum(map(len, chain.from_iterable(rows))), 2**29)
        counts = np.array(list(map(len, rows)), np.int64)
        cells = (cell.replace("\0", "") for cell in chain.from_iterable(rows))
        text = np.frombuffer(bytearray("\0".join(chain(cells, [""])), "utf-8", "replace"), np.uint8)
        starts = np.append(0, np.flatnonzero(text == 0) + 1).astype(np.int32)
        return cls(text, starts, np.cumsum(counts) - counts, counts, first_line + np.arange(len(rows)))

    def __len__(self) -> int:
        return len(self.firsts)

    def take(self, rows: slice | Bools | Ints) -> "Grid":
        firsts, counts, lines = (np.ascontiguousarray(part[rows]) for part in (self.firsts, self.counts, self.lines))
        return replace(self, firsts=firsts, counts=counts, lines=lines)

    def row(self, row: int) -> list[str]:
        start, end = self.starts[self.firsts[row]], self.starts[self.firsts[row] + self.counts[row]]
        return self.text[start:end].tobytes().decode().split("\0")[:-1]

    def cell(self, row: int, column: int) -> str:
        start, end = self.starts[self.firsts[row] + column :][:2]
        return self.text[start : end - 1].tobytes().decode()

    def sizes(self) -> Ints:
        """The bytes of each row."""
        return self.starts[self.firsts + self.counts] - self.starts[self.firsts]

    def extents(self) -> Ints:
        """For each row, the number of cells up to the last one with anything in it."""
        extents = np.empty(len(self), np.int64)
        _measure_extents(self.text, self.starts, self.firsts, self.counts, extents)
        return extents

    def column(self, column: int) -> Packed:
        sources, offsets = np.zeros(len(self), np.int64), np.empty(len(self) + 1, np.int64)
        _locate(self.starts, self.firsts, self.counts, column, sources, offsets)
        text = np.empty(offsets[-1], np.uint8)
        _gather(self.text, sources, offsets, text)
        return Packed(text, offsets)

    def columns(self, width: int) -> list[list[str]]:
        """Short rows are filled out with empty cells."""
        cells, places = np.array(self.text.tobytes().decode().split("\0"), object), np.arange(width)[:, None]
        return cells[np.where(places < self.counts, self.firsts + places, -1)].tolist()
