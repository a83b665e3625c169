"""The options that shape a search."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from skyclust.base.arrays import Bools, Ints
from skyclust.base.errors import InputError, check_whole_number
from skyclust.base.labels import cluster_sizes
from skyclust.columns.schema import Usage

# Nobody reads more, and the cost of judging grows with their square.
MOST_CLUSTERS = 500
ClusterCounts = int | Iterable[int] | None
RandomState = int | np.random.RandomState | np.random.Generator | None


@dataclass(frozen=True)
class Constraints:
    n_clusters: tuple[int, ...] | None = None
    min_cluster_size: int = 2
    allow_noise: bool = True

    def allows(self, labels: Ints) -> Bools:
        sizes = cluster_sizes(labels)
        allowed = np.where(sizes > 0, sizes, self.min_cluster_size).min(axis=1) >= self.min_cluster_size
        if self.n_clusters is not None:
            allowed &= np.isin(np.count_nonzero(sizes, axis=1), self.n_clusters)
        return allowed if self.allow_noise else allowed & (labels.min(axis=1) >= 0)

    def for_sample(self, share: float) -> "Constraints":
        """The same demands on a sample that holds this share of the rows."""
        return replace(self, min_cluster_size=max(2, math.ceil(self.min_cluster_size * share)))

    def explain_empty_pool(self, strategy: str) -> str:
        defaults = vars(Constraints())
        asked = [f"{name}={value}" for name, value in vars(self).items() if value != defaults[name]]
        if not asked:
            return "No algorithm found two clusters of at least two rows each. The table needs more distinct rows."
        wider = "" if strategy == "auto" else ", or use strategy='auto'"
        return f"No clustering of this table meets {' and '.join(asked)}. Ask for less{wider}."


def cluster_counts(n_clusters: int | Iterable[int], least: int) -> tuple[int, ...]:
    listed = n_clusters if isinstance(n_clusters, Iterable) and not isinstance(n_clusters, str) else [n_clusters]
    if isinstance(listed, tuple) and len(listed) == 2:
        listed = range(
            check_whole_number("n_clusters", listed[0], 1), check_whole_number("n_clusters", listed[1], 1) + 1
        )
    counts = sorted({check_whole_number("n_clusters", count, 1) for count in islice(listed, 100 * MOST_CLUSTERS)})
    if counts and counts[0] > MOST_CLUSTERS:
        raise InputError(f"n_clusters starts at {counts[0]:,}, and the limit is {MOST_CLUSTERS}.")
    if not counts or counts[-1] < least:
        raise InputError(f"n_clusters={n_clusters!r} allows no number of clusters from {least} up.")
    return tuple(count for count in counts if least <= count <= MOST_CLUSTERS)


def check_constraints(n_clusters: ClusterCounts, min_cluster_size: int | None, allow_noise: bool) -> Constraints:
    counts = None if n_clusters is None else cluster_counts(n_clusters, least=2)
    size = 2 if min_cluster_size is None else check_whole_number("min_cluster_size", min_cluster_size, 1)
    return Constraints(counts, max(size, 2), bool(allow_noise))


def check_seed(random_state: RandomState) -> int:
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int(random_state.random() * 2**31)
    return 0 if random_state is None else check_whole_number("random_state", random_state, 0) % 2**31


@dataclass(frozen=True)
class SearchOptions:
    """Checked once by `check_options`, and saved whole."""

    strategy: str = "auto"
    usage: Usage = field(default_factory=Usage)
    constraints: Constraints = field(default_factory=Constraints)
    seed: int = 0
    metric: str = "euclidean"
    time_budget: float | None = None
    algorithms: tuple[Any, ...] = ()
    """Names of families, and scikit-learn clusterers, which a saved result knows only by their text."""
    labelings: Mapping[str, Ints] = field(default_factory=dict)
    strategy_options: Mapping[str, object] = field(default_factory=dict)
    group_by: str | None = None

    @property
    def is_cosine(self) -> bool:
        return self.metric == "cosine"
