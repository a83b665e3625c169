"""Array types. Kernels see only these, C-ordered and writable, so each compiles once."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# These two tell the reader the kind of number. NumPy's stubs would also insist on its width.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def _as(values: ArrayLike, kind: type) -> NDArray[Any]:
    array: NDArray[Any] = np.asarray(values, kind, order="C")
    return array if array.flags.writeable else array.copy()


def as_floats(values: ArrayLike) -> Floats:
    return _as(values, np.float64)


def as_ints(values: ArrayLike) -> Ints:
    return _as(values, np.int32)


def blocks(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def count_distinct(values: Floats) -> Ints:
    """Per column."""
    return 1 + np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0), axis=0)


def nan_last(values: Floats) -> Floats:
    """Where larger is better, an undefined value ranks below all others."""
    return np.where(np.isnan(values), -np.inf, values)


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = 0.0) -> Floats:
    """Divide, with `otherwise` wherever the divisor is zero."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)


def spread_over(items: Ints, most: int) -> Ints:
    """At most this many of the items, evenly spaced."""
    return items[np.unique(np.linspace(0, len(items) - 1, min(most, len(items))).astype(int))]
