"""Segments for a table with no clusters: a few sizeable parts, judged by how well they reproduce."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.base.labels import cluster_sizes
from skyclust.base.threads import parallel_map
from skyclust.ranking.reproduction import reproduction
from skyclust.ranking.shortlist import LAST_RESORT
from skyclust.search.options import Constraints
from skyclust.search.pool import Pool
from skyclust.search.spaces import SpaceKind

# Two halves say little, and people cannot act on many more.
_COUNTS = range(3, 8)
# Of an even share: the smallest of five segments holds at least 5% of the rows.
_SIZEABLE = 0.25
# Each costs a few dozen runs of k-means.
_MOST_TRIED = 12


def _usual_counts(asked: Sequence[int] | None) -> Sequence[int]:
    return _COUNTS if asked is None else [count for count in asked if count in _COUNTS] or asked


def with_segments(pool: Pool, constraints: Constraints) -> Pool:
    """The judged pool with such segmentations ahead of all else, each with its mean Jaccard similarity as its lead."""
    judgement, sizes = pool.judged(), cluster_sizes(pool.labels)
    counts, n = np.count_nonzero(sizes, axis=1), pool.labels.shape[1]
    is_fit = judgement.telling & constraints.allows(pool.labels) & (sizes.sum(axis=1) == n)
    is_fit &= np.isin(counts, _usual_counts(constraints.n_clusters))
    is_fit &= sizes[np.arange(len(pool)), counts - 1] * counts >= _SIZEABLE * n
    # Compact segments over all columns are the ones that people can describe.
    plain = {space.name for space in pool.of_kind(SpaceKind.UNSKEWED) or [pool.main]}
    plain |= {space.name for space in pool.of_kind(SpaceKind.NUMERIC) or [pool.measures] if space is not pool.main}
    is_plain = np.array([any(one.family == "kmeans" and one.space in plain for one in own) for own in pool.makers])
    fit = np.flatnonzero(is_fit & is_plain if (is_fit & is_plain).any() else is_fit)
    tried = fit[np.argsort(-judgement.merit[fit], kind="stable")[:_MOST_TRIED]]

    def reproduced(candidate: int) -> float:
        recipe = pool.home(candidate)
        return float(reproduction(pool.spaces[recipe.space].geometry, pool.labels[candidate], recipe).mean())

    merit = judgement.merit.copy()
    merit[tried] = LAST_RESORT + np.array(parallel_map(reproduced, tried))
    return replace(pool, judgement=judgement._replace(merit=merit))
