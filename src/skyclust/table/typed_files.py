"""Parquet and .npy files, whose columns come with types."""

from collections.abc import Iterator

import numpy as np

from skyclust.base.arrays import blocks
from skyclust.base.errors import InputError
from skyclust.table.arrow_columns import arrow_column
from skyclust.table.frames import from_array
from skyclust.table.limits import MAX_ROWS, check_columns, check_limit
from skyclust.table.source import rows_per_batch
from skyclust.table.table import Table, distinct_names


def read_parquet(path: str, verbatim: bool) -> Iterator[Table]:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        with pa.OSFile(path) as raw, parquet.ParquetFile(raw, buffer_size=2**20, pre_buffer=False) as file:
            check_limit("rows", file.metadata.num_rows, MAX_ROWS)
            check_columns(file.metadata.num_columns)
            schema, size = file.schema_arrow, rows_per_batch(file.metadata.num_columns)
            for batch in file.iter_batches(size) if file.metadata.num_rows else [schema.empty_table()]:
                columns = batch.columns if verbatim else map(arrow_column, batch.columns)
                named = dict(zip(distinct_names(schema.names), columns, strict=True))
                yield Table(named, batch.num_rows, metadata=schema.metadata)
    except pa.ArrowException as error:
        raise InputError(f"Cannot read {path!r} as Parquet: {error}") from error


def read_npy(path: str) -> Iterator[Table]:
    def mapped() -> np.ndarray:
        try:
            return np.lib.format.open_memmap(path, mode="r")
        except ValueError as error:
            raise InputError(f"Cannot read {path!r} as a .npy array of numbers or text: {error}") from error

    shape = mapped().shape
    if len(shape) not in (1, 2) or not shape[0]:
        yield from_array(mapped())
        return
    check_limit("rows", shape[0], MAX_ROWS)
    check_columns(shape[-1] if len(shape) == 2 else 1)
    # A fresh map for each batch lets go of the pages that were read.
    for rows in blocks(shape[0], rows_per_batch(int(np.prod(shape[1:])))):
        yield from_array(np.array(mapped()[rows]))
