"""Arrow's arrays as columns of a table."""

from contextlib import suppress
from typing import Any

import numpy as np

from skyclust.table.frames import texts_of
from skyclust.table.table import Column


def in_one_piece(cells: Any) -> Any:
    return cells.combine_chunks() if hasattr(cells, "chunks") else cells


def arrow_column(cells: Any) -> Column:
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
