"""Which candidates tell the user something: not those that restate categories or misuse outliers and noise."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from skyclust.base.arrays import Bools, Ints, as_ints
from skyclust.base.labels import cluster_sizes, members_by_cluster
from skyclust.columns.preparation import Sample
from skyclust.geometry.space import Space
from skyclust.indices.agreement import entropies, mutual_information
from skyclust.search.pool import Pool

# A few rows rule out most pairs of a candidate and a category, and more rows settle the rest.
_SCREENING_ROWS, _ROWS = 200, 1000
# Of a candidate's entropy. What is left is a few rows at the borders.
_RESTATED_SHARE = 0.85
# Finer cells explain any labels.
_ROWS_PER_CELL = 8


def _category_codes(sample: Sample) -> dict[str, Ints]:
    """Numbers with a few values count as categories, unless the table has little else."""
    is_category = sample.is_discrete if np.count_nonzero(~sample.is_discrete) >= 2 else sample.is_level
    names, codes = np.array(sample.names, dtype=object), dict[str, Ints]()
    for name in dict.fromkeys(names[is_category]):
        features = sample.features[:_ROWS, names == name]
        values = features.argmax(axis=1) if features.shape[1] > 1 else features[:, 0]
        codes[name] = np.unique(values, return_inverse=True)[1]
    return codes


def _restates_categories(pool: Pool, sample: Sample) -> Bools:
    restates, by_name = np.zeros(len(pool), dtype=bool), _category_codes(sample)
    if not by_name:
        return restates
    names, codes = list(by_name), as_ints(list(by_name.values()))
    labels = as_ints(pool.labels[:, :_ROWS])
    shared = mutual_information(codes[:, :_SCREENING_ROWS], labels[:, :_SCREENING_ROWS])
    leaders = np.sort(np.argsort(-shared, axis=0, kind="stable")[:2], axis=0)
    # Two columns can pin a clustering down only if each says a fair part of what it does.
    screened = np.take_along_axis(shared, leaders, axis=0).sum(axis=0) > 0.6 * entropies(labels[:, :_SCREENING_ROWS])
    categories = set(names)
    is_without = {
        name: categories.isdisjoint(sample.names[f] for f in space.projection.features)
        for name, space in pool.spaces.items()
    }
    for pair in np.unique(leaders[:, screened], axis=1).T:
        group = np.flatnonzero(screened & (pair == leaders.T).all(axis=1))
        for columns in (pair[:1], pair[-1:], pair):
            cells = np.unique(codes[columns].T @ (_ROWS ** np.arange(len(columns))), return_inverse=True)[1]
            if cells.max() < max(len(cells) / _ROWS_PER_CELL, 4):
                explained = mutual_information(as_ints(cells[None]), labels[group])[0]
                for candidate in group[explained >= _RESTATED_SHARE * entropies(labels[group])]:
                    # A clustering that the measurements arrive at on their own is a finding.
                    restates[candidate] = not any(is_without[recipe.space] for recipe in pool.makers[candidate])
    return restates


def _only_outliers(labels: Ints) -> Bools:
    sizes, n = cluster_sizes(labels), labels.shape[1]
    return (sizes[:, 1] < np.clip(0.03 * n, 2, 8)) & (sizes[:, 0] > 2 * sizes[:, 1])


def _discards_a_group(pool: Pool, space: Space) -> Bools:
    """Whether a candidate calls noise a whole group whose rows have only each other for neighbours."""
    starts, targets, weights = space.graph(10)
    islands = connected_components(csr_array((weights, targets, starts), (space.n_rows,) * 2), directed=False)[1]
    discards = np.zeros(len(pool), dtype=bool)
    for members in members_by_cluster(islands):
        discards |= (pool.labels[:, members[:50]] < 0).mean(axis=1) > 0.9
    return discards


def telling_candidates(pool: Pool, sample: Sample | None) -> Bools:
    is_idle = _only_outliers(pool.labels) | (sample is not None and _restates_categories(pool, sample))
    space = pool.measures.geometry
    return ~(is_idle | _discards_a_group(pool, space))
