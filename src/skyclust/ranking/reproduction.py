"""Whether clusters come back when the search is repeated on other rows (Hennig, 2007)."""

from collections.abc import Iterator

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.labels import renumber
from skyclust.base.threads import once
from skyclust.geometry.space import Space
from skyclust.indices.agreement import contingency
from skyclust.search import embedded
from skyclust.search.families import FAMILIES, Plan
from skyclust.search.pool import Recipe

# Their mean is right to about 0.05, a quarter of the step between two words.
_RESAMPLES = 8
# Beyond these, refits would take longer than the search did.
_MOST_ROWS, _MANY_CLUSTERS = 3000, 100
_STAND_INS = ("kmeans", "single", "genie", "merged_leiden", "mixture")
# Well into "stable", so no other method need be tried.
_GOOD_ENOUGH = 0.93
_DEPEND_ON_ROWS = ("min_cluster_size", "eps", "repaired", "n_clusters")


@once
def _resample(space: Space, size: int, number: int) -> tuple[Ints, Space]:
    rows = generator(0, f"resample {number}").permutation(space.n_rows)[:size]
    return rows, Space(space.points[rows])


def _jaccard(labels: Ints, refit: Ints, k: int) -> Floats:
    """For each cluster, its best match in the refit; NaN if the resample has under two of its rows."""
    table = contingency(labels, refit)
    sizes = table.sum(axis=1, keepdims=True)
    best = ratio(table, sizes + table.sum(axis=0) - table)[:-1, :-1].max(axis=1, initial=0.0)
    return np.append(np.where(sizes[:-1, 0] > 1, best, np.nan), np.full(k - len(best), np.nan))


def _refits(space: Space, recipe: Recipe, k: int, seed: int) -> Iterator[Ints]:
    """The family's runs with the recipe's settings. Those that depend on the number of rows are left free."""
    if recipe.family in embedded.FAMILIES:
        yield embedded.FAMILIES[recipe.family](
            space, seed, **{n: v for n, v in recipe.parameters.items() if n != "repaired"}
        )
        return
    fixed = {name: value for name, value in recipe.parameters.items() if name not in _DEPEND_ON_ROWS}
    for parameters, labels in FAMILIES[recipe.family](space, Plan((k,), 0, seed)):
        if all(parameters.get(name, value) == value for name, value in fixed.items()):
            yield renumber(labels[None])[0]


def _matches(space: Space, labels: Ints, recipe: Recipe, number: int) -> Floats:
    k = int(labels.max()) + 1
    needs_many = space.n_columns <= 3 or recipe.family in embedded.FAMILIES
    size = min(max(40 * k, 1500 if needs_many else 400), max(2 * space.n_rows // 3, 2 * k), _MOST_ROWS)
    rows, resample = _resample(space, size, number)
    if resample.n_distinct() < 2:
        return np.full(k, np.nan)
    runs = [_jaccard(labels[rows], refit, k) for refit in _refits(resample, recipe, k, number)]
    return max(runs, key=np.nansum, default=np.zeros(k))


def reproduction(space: Space, labels: Ints, recipe: Recipe) -> Floats:
    """Each cluster's mean Jaccard similarity, under the method that does best on one trial resample.

    That is the clustering's own, unless it cannot be rerun or its settings do not carry over to fewer rows.
    The resamples take no seed, so that one clustering always gets one figure.
    """
    methods = [recipe] * (recipe.family in FAMILIES) + [Recipe(family, recipe.space) for family in _STAND_INS]
    trials = []
    methods = methods if labels.max() < _MANY_CLUSTERS else [Recipe("single", recipe.space)]
    for method in () if recipe.family in embedded.FAMILIES else methods:
        trials.append((np.nan_to_num(_matches(space, labels, method, _RESAMPLES), nan=1.0).mean(), method))
        if trials[-1][0] >= _GOOD_ENOUGH:
            break
    recipe = max(trials, key=lambda trial: trial[0], default=(0.0, recipe))[1]
    matches = np.array([_matches(space, labels, recipe, number) for number in range(_RESAMPLES)])
    return ratio(np.nansum(matches, axis=0), np.count_nonzero(~np.isnan(matches), axis=0))
