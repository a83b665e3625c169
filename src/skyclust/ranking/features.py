"""Everything that the learned models see of a candidate. No feature depends on units or on row order."""

from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats, Ints, blocks, ratio
from skyclust.base.labels import cluster_sizes
from skyclust.base.threads import once, parallel_map
from skyclust.geometry.space import Space
from skyclust.indices.agreement import entropies, mutual_information, normalised_mutual_information
from skyclust.ranking.graph_features import graph_traits
from skyclust.ranking.shape_features import explained_variance, shape_traits
from skyclust.search.pool import Pool, Recipe
from skyclust.search.spaces import SpaceKind

Traits = dict[str, Floats]

_FAMILIES = (
    *("kmeans", "spectral", "mixture", "modes", "ward", "merged_leiden", "hdbscan", "genie", "single"),
    *("leiden", "dbscan", "density_levels"),
)
_SPACES = [kind for kind in SpaceKind if kind not in (SpaceKind.NUMERIC, SpaceKind.PIPELINE)]
_COMPARED_WITHIN_K = ("cut", "mean_conductance", "gaussian_gain", "tied_gain", "within", "silhouette")
# Agreement is measured for every candidate, so it sees few rows and few others. The models were fitted to these.
_AGREEMENT_ROWS, _REFERENCES, _PEERS = 300, 40, 24
# Small enough to keep all threads busy to the end.
_CANDIDATES_PER_TASK = 200


def _size_traits(labels: Ints) -> Traits:
    sizes, n = cluster_sizes(labels), labels.shape[1]
    counts, entropy = np.count_nonzero(sizes, axis=1), entropies(labels)
    smallest = sizes[np.arange(len(sizes)), counts - 1]
    return {
        "n_clusters": counts.astype(float),
        "entropy": entropy,
        "balance": entropy / np.log(counts),
        "largest_share": sizes[:, 0] / n,
        "smallest_share": smallest * counts / n,
        "smallest_size": smallest.astype(float),
        "noise_share": 1 - sizes.sum(axis=1) / n,
    }


def _space_traits(space: Space, labels: Ints) -> Traits:
    traits = graph_traits(space, labels) | shape_traits(space, labels, entropies(labels))
    explained = explained_variance(space.points[:600], labels[:, :600])
    traits |= {"column_best": explained.max(axis=1), "column_mean": explained.mean(axis=1)}
    return traits | {"column_median": np.median(explained, axis=1)}


@once
def _geometry(space: Space) -> dict[str, float]:
    distances = np.maximum(space.neighbours(20).distances, space.resolution())
    variances = space.components(32).var(axis=0) + 1e-300
    squares = space.centred() ** 2
    return {
        "dimensions": space.n_columns,
        "intrinsic_dimensions": 1 / (np.log(distances[:, -1:] / distances).mean() + 0.01),
        "effective_dimensions": variances.sum() ** 2 / (variances @ variances),
        "density_spread": float(space.sparseness(30).std()),
        "distinct_share": space.n_distinct() / space.n_rows,
        "tails": float(np.median(ratio((squares**2).mean(axis=0), squares.mean(axis=0) ** 2))),
    }


def _own_space(pool: Pool, makers: Sequence[Recipe]) -> str:
    """Unrelated categories would break up the clusters of a candidate that was also found without them."""
    return next((recipe for recipe in makers if pool.kind_of(recipe) == SpaceKind.CONTINUOUS), makers[0]).space


def _traits_in_spaces(pool: Pool) -> Traits:
    """Each candidate as seen from its own space, and from the main one."""
    own_spaces = np.array([_own_space(pool, makers) for makers in pool.makers])
    tasks = [("own", name, np.flatnonzero(own_spaces == name)) for name in pool.spaces]
    tasks.append(("main", pool.main.name, np.setdiff1d(np.arange(len(pool)), tasks[0][2])))
    tasks = [(side, name, all_[b]) for side, name, all_ in tasks for b in blocks(len(all_), _CANDIDATES_PER_TASK)]

    def measure(task: tuple[str, str, Ints]) -> dict[str, Floats | float]:
        space = pool.spaces[task[1]].geometry
        return {**_space_traits(space, pool.labels[task[2]]), **_geometry(space)}

    traits: Traits = {}
    for (side, name, candidates), measured in zip(tasks, parallel_map(measure, tasks), strict=True):
        for prefix in ("own", "main") if side == "own" and name == pool.main.name else (side,):
            for trait, values in measured.items():
                traits.setdefault(f"{prefix}_{trait}", np.zeros(len(pool)))[candidates] = values
    return traits


def _spread_over(candidates: Ints, most: int) -> Ints:
    return candidates[np.unique(np.linspace(0, len(candidates) - 1, most).astype(int))]


def _agreement_traits(pool: Pool, counts: Floats) -> Traits:
    """Whether other families and spaces arrive at the same clustering."""
    labels = np.ascontiguousarray(pool.labels[:, :_AGREEMENT_ROWS])
    references = labels[_spread_over(np.arange(len(pool)), _REFERENCES)]
    shared, own = mutual_information(references, labels).T, entropies(labels)[:, None] + 1e-9
    theirs = entropies(references) + 1e-9
    traits = {
        "agreement": (2 * shared / (own + theirs)).mean(axis=1),
        "respected": (shared / own).mean(axis=1),
        "respects": (shared / theirs).mean(axis=1),
        "nested": np.quantile(shared / np.minimum(own, theirs), 0.75, axis=1),
    }
    traits |= {name: np.zeros(len(pool)) for name in ("peer_mean", "peer_best", "peer_other_space")}
    spaces, votes = np.array([recipe.space for recipe in pool.recipes]), np.array(list(map(len, pool.makers)))
    for count in np.unique(counts):
        group = np.flatnonzero(counts == count)
        peers = _spread_over(np.repeat(group, votes[group]), _PEERS)
        similar = normalised_mutual_information(labels[peers], labels[group]).T
        traits["peer_mean"][group] = similar.sum(axis=1) / (len(peers) + 2)
        traits["peer_best"][group] = np.where(group[:, None] != peers, similar, 0.0).max(axis=1)
        traits["peer_other_space"][group] = np.where(spaces[group, None] != spaces[peers], similar, 0).max(axis=1)
    return traits


def _origin_traits(pool: Pool) -> Traits:
    families = [{recipe.family for recipe in makers} for makers in pool.makers]
    spaces = [set(map(pool.kind_of, makers)) for makers in pool.makers]
    covariances = [{recipe.parameters.get("covariance") for recipe in makers} for makers in pool.makers]
    traits = {"n_families": np.array(list(map(len, families)), float)}
    traits["n_spaces"] = np.array(list(map(len, spaces)), float)
    for found, names in ((families, _FAMILIES), (spaces, _SPACES), (covariances, ("full", "tied", "diagonal"))):
        traits |= {f"from_{name}": np.array([name in own for own in found], float) for name in names}
    return traits


def _percentiles(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(values))


def _relative_traits(traits: Traits, names: Sequence[str]) -> Traits:
    """Each trait as a percentile of the pool, and a few against the best with as many clusters."""
    relative = {f"{name}_percentile": _percentiles(traits[name]) for name in names}
    counts = traits["n_clusters"].astype(int)
    for name in (f"{side}_{trait}" for side in ("own", "main") for trait in _COMPARED_WITHIN_K):
        values = traits[name] * (1 if name.endswith(("gain", "silhouette")) else -1)
        best = np.full(counts.max() + 1, -np.inf)
        np.maximum.at(best, counts, values)
        relative[f"{name}_behind_same_k"] = best[counts] - values
        relative[f"{name}_behind_all"] = best.max() - values
    return relative


def candidate_traits(pool: Pool) -> Traits:
    traits = _size_traits(pool.labels)
    measured = _traits_in_spaces(pool) | _agreement_traits(pool, traits["n_clusters"])
    traits |= measured | _origin_traits(pool)
    fixed = tuple(_geometry(pool.main.geometry))
    traits |= _relative_traits(traits, [name for name in measured if not name.endswith(fixed)])
    kinds = [space.kind for space in pool.spaces.values()]
    table = {"n_rows": pool.labels.shape[1], "discrete_share": pool.discrete_share}
    table |= {"n_column_views": kinds.count(SpaceKind.COLUMNS), "n_direction_views": kinds.count(SpaceKind.DIRECTIONS)}
    return traits | {name: np.full(len(pool), float(value)) for name, value in table.items()}
