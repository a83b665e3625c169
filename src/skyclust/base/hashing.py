"""Hashes of array content, the same on every machine and in every process."""

import zlib

import numpy as np

from skyclust.base.arrays import Floats, Hashes
from skyclust.base.kernels import kernel


def scramble(keys: Hashes) -> Hashes:
    """The finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


_scramble_one = kernel(scramble)


@kernel
def _add_cell_hashes(bits: Hashes, row_salts: Hashes, column_salts: Hashes, rows: Hashes, columns: Hashes) -> None:
    for i in range(bits.shape[0]):
        for j in range(bits.shape[1]):
            cell = _scramble_one(_scramble_one(bits[i, j]) + row_salts[i] + column_salts[j])
            rows[i] += cell
            columns[j] += cell


def hash_margins(values: Floats, row_salts: Hashes, column_salts: Hashes) -> tuple[Hashes, Hashes]:
    """Hash each row and each column as an unordered bag of salted cells."""
    rows, columns = np.zeros(values.shape[0], np.uint64), np.zeros(values.shape[1], np.uint64)
    # Adding zero turns -0.0 into 0.0.
    bits = np.add(values, 0.0, order="C", dtype=np.float64).view(np.uint64)
    _add_cell_hashes(bits, row_salts, column_salts, rows, columns)
    return rows, columns


def hash_rows(values: Floats) -> Hashes:
    positions = scramble(np.arange(values.shape[1], dtype=np.uint64))
    return hash_margins(values, np.zeros(len(values), np.uint64), positions)[0]


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A random stream for one piece of work, whichever thread runs it and whenever."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
