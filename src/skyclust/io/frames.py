"""Arrays and data frames as tables: NumPy and its files, pandas, Polars and Dask."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skyclust.base.arrays import blocks
from skyclust.base.errors import InputError
from skyclust.io.arrow import from_arrow
from skyclust.io.matrix import vectors_among
from skyclust.io.table import (
    MAX_ROWS,
    Cells,
    Part,
    Source,
    Table,
    Value,
    check_columns,
    check_limit,
    default_names,
    distinct_names,
    rows_per_batch,
)
from skyclust.io.values import Moments, in_seconds, level_texts, loses_digits, texts_of


def from_frame(native: Any) -> Table:
    import narwhals as nw

    if type(native).__module__.startswith("pyarrow"):
        return from_arrow(native)
    try:
        frame = nw.from_native(native)
        frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use this {type(native).__name__} as a table: {error}") from error
    check_columns(len(frame.columns))
    columns, categories, durations = dict[str, Cells](), dict[str, tuple[str, ...] | None](), set[str]()
    for name, series in zip(distinct_names(list(map(str, frame.columns))), frame.iter_columns(), strict=True):
        if (kind := series.dtype).is_numeric():
            columns[name] = numbers = series.cast(nw.Float64).to_numpy()
            if kind.is_integer() and loses_digits(numbers):
                columns[name] = texts_of(series.cast(nw.String).fill_null("").to_list())
        elif kind == nw.Datetime:
            columns[name] = Moments(np.asarray(series.to_numpy(), "datetime64[us]"))
        elif kind == nw.Date:
            columns[name] = Moments(np.asarray(series.to_numpy(), "datetime64[D]"))
        elif kind == nw.Duration:
            columns[name] = in_seconds(np.asarray(series.to_numpy(), "timedelta64[us]"))
            durations.add(name)
        else:
            if kind in (nw.Categorical, nw.Enum):
                categories[name] = tuple(level_texts(kind.categories)) if isinstance(kind, nw.Enum) else None
            pairs = zip(series.to_list(), series.is_null().to_list(), strict=True)
            cells = [None if is_null else cell for cell, is_null in pairs]
            spell = level_texts if name in categories else texts_of
            columns[name] = vectors_among(cells) or spell(cells)
    return Table(columns, len(frame), categories=categories, durations=frozenset(durations))


def as_matrix(given: Any) -> np.ndarray:
    try:
        array = np.asarray(given)
    except ValueError as error:
        raise InputError("The rows of the table differ in length.") from error
    if array.ndim not in (1, 2):
        found = f"an array of shape {array.shape}" if array.ndim else f"a {type(given).__name__}"
        raise InputError(f"A table is a path, a data frame, or an array of rows and columns, not {found}.")
    if array.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass the real and imaginary parts as columns.")
    if np.ma.is_masked(given):
        array = np.where(given.mask, np.nan, array)
    return array[:, None] if array.ndim == 1 else array


def from_array(given: Any) -> Table:
    def column(cells: np.ndarray) -> Cells:
        if cells.dtype.kind == "m":
            return in_seconds(cells)
        return cells.astype(np.float64, copy=False) if cells.dtype.kind in "biuf" else texts_of(cells)

    if has_names := isinstance(given, np.ndarray) and bool(given.dtype.names):
        arrays, n_rows = {name: given[name] for name in given.dtype.names}, len(given)
    else:
        matrix = as_matrix(given)
        check_columns(matrix.shape[1])
        arrays, n_rows = dict(zip(default_names(matrix.shape[1]), matrix.T, strict=True)), len(matrix)
    durations = frozenset(name for name, cells in arrays.items() if cells.dtype.kind == "m")
    return Table({name: column(cells) for name, cells in arrays.items()}, n_rows, has_names, durations=durations)


def read_npy(path: str) -> Iterator[Table]:
    def mapped() -> np.ndarray:
        return np.lib.format.open_memmap(path, mode="r")

    shape = mapped().shape
    if len(shape) not in (1, 2) or not shape[0]:
        yield from_array(mapped())
        return
    check_limit("rows", shape[0], MAX_ROWS)
    check_columns(shape[-1] if len(shape) == 2 else 1)
    # A fresh map for each batch lets go of the pages that were read.
    for rows in blocks(shape[0], rows_per_batch(int(np.prod(shape[1:])))):
        yield from_array(np.array(mapped()[rows]))


def _apply(function: Callable[..., Value], partition: Any, *own: object) -> Value:
    return function(from_frame(partition), *own)


@dataclass(frozen=True)
class DaskSource(Source):
    """Functions travel to the partitions, and only their results come back."""

    partitions: Sequence[Any] = ()

    def map(self, function: Callable[..., Value], arguments: Sequence[object] | None = None) -> list[Value]:
        import dask

        shared = dask.delayed(function, traverse=False)
        inputs = [self.partitions, *([] if arguments is None else [arguments])]
        return list(dask.compute(*[dask.delayed(_apply)(shared, *own) for own in zip(*inputs, strict=True)]))

    def reduce(self, function: Callable[[Table], Part], merge: Callable[[Sequence[Part]], Part]) -> Part:
        return merge(self.map(lambda batch: merge([function(batch)])))


def from_dask(frame: Any) -> Source:
    # These shuffles hand rows over in whatever order the workers finish. One by tasks is the same every time.
    if any(re.search("DiskShuffle|P2P", type(step).__name__) for step in frame.optimize(fuse=False).expr.walk()):
        raise InputError(
            "This Dask frame is shuffled, as by a merge or a sort, so its rows come in another order each time it is "
            "computed, and labels would land on the wrong rows. Fix their order first: frame = frame.persist()."
        )
    partitions = frame.to_delayed()
    return DaskSource(lambda _: (from_frame(part.compute()) for part in partitions), partitions=partitions)
