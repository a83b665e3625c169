"""Arrays and data frames as tables: NumPy, Arrow, pandas, Polars and Dask."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from skyclust.base.errors import InputError
from skyclust.io.table import Cells, Source, Table, Value, check_columns, default_names, distinct_names


def texts_of(cells: Iterable[object]) -> list[str]:
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        seconds = cells.astype("datetime64[s]")
        has_empty_fractions = cells.dtype > seconds.dtype and np.array_equal(seconds, cells, equal_nan=True)
        texts = np.datetime_as_string(seconds if has_empty_fractions else cells).tolist()
        return ["" if text == "NaT" else text.replace("T", " ") for text in texts]
    return ["" if cell is None else str(cell) for cell in cells]


def from_frame(native: Any) -> Table:
    import narwhals as nw

    check_columns(len(native.columns))
    try:
        frame = nw.from_native(native, eager_only=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"Cannot use this {type(native).__name__} as a table: {error}") from error
    columns: list[Cells] = []
    for series in frame.iter_columns():
        if series.dtype.is_numeric():
            columns.append(series.cast(nw.Float64).to_numpy())
        elif series.dtype == nw.Datetime:
            columns.append(texts_of(np.asarray(series.to_numpy(), "datetime64[us]")))
        else:
            cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
            columns.append(texts_of(None if is_null else cell for cell, is_null in cells))
    names = distinct_names([str(name) for name in frame.columns])
    types = zip(names, frame.schema.dtypes(), strict=True)
    categories = frozenset(name for name, kind in types if kind in (nw.Categorical, nw.Enum))
    return Table(dict(zip(names, columns, strict=True)), len(frame), categories=categories)


def as_matrix(given: Any) -> np.ndarray:
    if hasattr(given, "toarray"):
        raise InputError("Sparse data is not supported. Pass matrix.toarray().")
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
        return cells.astype(np.float64, copy=False) if cells.dtype.kind in "biuf" else texts_of(cells)

    if isinstance(given, np.ndarray) and given.dtype.names:
        return Table({name: column(given[name]) for name in given.dtype.names}, len(given))
    array = as_matrix(given)
    check_columns(array.shape[1])
    columns = dict(zip(default_names(array.shape[1]), map(column, array.T), strict=True))
    return Table(columns, len(array), has_names=False)


def in_one_piece(cells: Any) -> Any:
    return cells.combine_chunks() if hasattr(cells, "chunks") else cells


def arrow_column(cells: Any) -> Cells:
    import pyarrow as pa

    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date32(cells.type):
        return texts_of(cells.to_numpy(zero_copy_only=False))
    with suppress(pa.ArrowNotImplementedError):
        # Copies of a cell then share one string, which saves time and memory at every later step.
        encoded = in_one_piece(cells).dictionary_encode()
        levels = np.array([*texts_of(encoded.dictionary.to_pylist()), ""], dtype=object)
        return levels[encoded.indices.cast(pa.int64()).fill_null(-1).to_numpy()].tolist()
    return texts_of(cells.to_pylist())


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


def from_dask(frame: Any) -> Source:
    partitions = frame.to_delayed()
    return DaskSource(lambda _: (from_frame(part.compute()) for part in partitions), None, partitions)
