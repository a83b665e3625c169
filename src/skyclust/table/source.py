"""A table of any size, as batches of rows that can be read again and again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from skyclust.base.arrays import blocks
from skyclust.base.errors import InputError
from skyclust.table.table import Table, concatenate

Value = TypeVar("Value")
_CELLS_PER_BATCH = 2_000_000


def rows_per_batch(n_columns: int) -> int:
    return max(2000, _CELLS_PER_BATCH // max(n_columns, 8))


@dataclass(frozen=True)
class Source:
    read: Callable[[bool], Iterator[Table]]
    """Yields at least one batch. Given True, it keeps cells as they were written, which may be as Arrow arrays."""
    path: str | None = None

    def head(self) -> Table:
        return next(self.read(False))

    def map(self, function: Callable[..., Value], arguments: Sequence[object] | None = None) -> list[Value]:
        """Apply a function to each batch wherever it lies, with that batch's own argument if there are any."""
        if arguments is None:
            return [function(batch) for batch in self.read(False)]
        return [function(batch, own) for batch, own in zip(self.read(False), arguments, strict=True)]

    def whole(self, most_rows: int) -> Table:
        batches, n_rows = [], 0
        for batch in self.read(False):
            batches.append(batch)
            if (n_rows := n_rows + batch.n_rows) > most_rows:
                raise InputError(f"The table has more than {most_rows:,} rows, which is the limit here. Pass a sample.")
        return concatenate(batches)


def _slices(table: Table, _: bool) -> Iterator[Table]:
    parts = blocks(table.n_rows, rows_per_batch(len(table.columns)))
    return map(table.take, parts) if len(parts) > 1 else iter([table])


def in_memory(table: Table, path: str | None = None) -> Source:
    return Source(partial(_slices, table), path)
