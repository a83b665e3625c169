"""Compiling every kernel on the first run after an install, so that no later run has to, but autoClues for t-SNE."""

import time
from functools import cache

import numpy as np

from skyclust.algorithms.linkage import linkage_of
from skyclust.base.kernels import compile_notice, kernel
from skyclust.base.threads import threads
from skyclust.exploration.exploration import search_table
from skyclust.geometry.space import Space
from skyclust.indices.agreement import adjusted_mutual_information
from skyclust.indices.registry import INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.io.decimals import plain_columns
from skyclust.io.sources import as_source
from skyclust.io.splitting import Dialect, split
from skyclust.io.writing import csv_rows
from skyclust.search.options import SearchOptions


@kernel
def _sentinel() -> None:
    """Is in the cache on disk once a first run has been."""


def _use_every_kernel() -> None:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(160, 4)) + 6 * rng.integers(0, 2, (160, 1))
    X[0, 0] = np.nan
    search_table(as_source(X), SearchOptions())
    pool = search_table(as_source(X), SearchOptions("paper"), needs_verdict=False).pool
    space, labels = pool.main.geometry, pool.labels[:4]
    score_labelings(space, labels, [index for index in INDICES.values() if not index.needs_neighbours])
    adjusted_mutual_information(labels, labels)
    for method in ("single", "centroid"):
        linkage_of(np.ones(3), method)
    Space(rng.normal(size=(4, 100))).condensed_distances()
    grid = split(b"1,2\n", Dialect(ord(",")))[0]
    plain_columns(grid.take(grid.extents() > 0), np.ones(2, bool), ".")
    csv_rows([grid.column(0)])


@cache
def _prepare_kernels() -> None:
    _sentinel()
    if compile_notice.has_compiled:
        with threads(1):
            _use_every_kernel()


def is_compiling() -> bool:
    return compile_notice.has_compiled and not _prepare_kernels.cache_info().currsize


def compile_once() -> float:
    """Returns the seconds that it took, which no time budget should be charged."""
    started = time.perf_counter()
    _prepare_kernels()
    return time.perf_counter() - started
