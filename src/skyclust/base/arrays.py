"""Array types. Kernels see only these, C-ordered and writable, so each compiles once."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# These two tell the reader the kind of number. NumPy's stubs would also insist on its width.
Floats = NDArray[Any]
Ints = NDArray[Any]
Bools = NDArray[np.bool_]
Hashes = NDArray[np.uint64]


def as_floats(values: ArrayLike) -> Floats:
    return np.require(values, np.float64, ("C", "W", "E"))


def as_ints(values: ArrayLike) -> Ints:
    return np.require(values, np.int32, ("C", "W", "E"))


def blocks(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def ratio(top: ArrayLike, bottom: ArrayLike, otherwise: float = 0.0) -> Floats:
    """Divide, with `otherwise` wherever the divisor is zero."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)
