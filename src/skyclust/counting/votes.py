"""The votes of indices on a ladder of partitions, one for every k, by NbClust's nine methods and five distances."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.distance import cdist

from skyclust.algorithms.hierarchies import cut
from skyclust.algorithms.kmeans import kmeans, seed_rows
from skyclust.algorithms.linkage import linkage_of
from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.errors import InputError
from skyclust.base.hashing import generator
from skyclust.base.threads import parallel_map
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch
from skyclust.indices.registry import Index
from skyclust.indices.rules import Curve, Vote

DISTANCES = {
    "euclidean": "euclidean",
    "maximum": "chebyshev",
    "manhattan": "cityblock",
    "canberra": "canberra",
    "minkowski": "minkowski",
}
"""By R's names, SciPy's."""


@dataclass(frozen=True)
class Metric:
    name: str = "euclidean"
    exponent: float = 2.0

    def space(self, points: Floats) -> Space:
        is_euclidean = self.name == "euclidean" or (self.name == "minkowski" and self.exponent == 2)
        return Space(points) if is_euclidean else _OtherSpace(points, self)

    def between(self, first: Floats, second: Floats) -> Floats:
        options = {"p": self.exponent} if self.name == "minkowski" else {}
        distances = cdist(first, second, DISTANCES[self.name], **options)
        if self.name == "canberra" and not first.all() and not second.all():
            # R leaves out the columns where both rows are 0, and scales the sum up for them.
            p = first.shape[1]
            distances = ratio(distances, (p - (first == 0).astype(float) @ (second == 0).T.astype(float)) / p)
        return distances


class _OtherSpace(Space):
    def __init__(self, points: Floats, metric: Metric) -> None:
        super().__init__(points)
        self._metric = metric

    def has_costly_distances(self) -> bool:
        return True

    def _measure(self, rows: slice, targets: slice) -> Floats:
        return self._metric.between(self.points[rows], self.points[targets])


# By R's name: fastcluster's, and whether to pass it the roots of the distances. It squares them for Ward,
# median and centroid, where R does so only for ward.D2.
_LINKAGES = {
    "ward.D": ("ward", True),
    "ward.D2": ("ward", False),
    "single": ("single", False),
    "complete": ("complete", False),
    "average": ("average", False),
    "mcquitty": ("weighted", False),
    "median": ("median", True),
    "centroid": ("centroid", True),
    "median.D2": ("median", False),
    "centroid.D2": ("centroid", False),
}
METHODS = ("kmeans", *_LINKAGES)
NBCLUST_METHODS = METHODS[:9]
# One start of k-means often lands in a poor optimum, which puts a false bend in every index.
_STARTS = 4


def _kmeans_ladder(space: Space, counts: Sequence[int], seed: int) -> Ints:
    starts = [seed_rows(space, max(counts), generator(seed, f"ladder {start}")) for start in range(_STARTS)]

    def best(count: int) -> Ints:
        return min((kmeans(space, space.points[seeds[:count]], 100) for seeds in starts), key=lambda run: run[1])[0]

    return np.array(parallel_map(best, counts))


def _by_first_appearance(labels: Ints) -> Ints:
    first_rows = np.full(labels.max() + 1, len(labels))
    first_rows[labels[::-1]] = np.arange(len(labels))[::-1]
    return np.argsort(np.argsort(first_rows))[labels]


def ladder(space: Space, method: str, counts: Sequence[int], seed: int) -> Ints:
    """One labeling per count, with clusters numbered as they first appear."""
    if method == "kmeans":
        labelings = _kmeans_ladder(space, counts, seed)
    else:
        name, on_roots = _LINKAGES[method]
        distances = space.condensed_distances()
        labelings = cut(linkage_of(np.sqrt(distances, out=distances) if on_roots else distances, name), counts)
    return np.array([_by_first_appearance(labels) for labels in labelings], np.int32)


# Each costs a whole ladder, and ten fix the mean to a third of their spread.
_GAP_REFERENCES = 10


@dataclass(frozen=True)
class Tally:
    """What the indices make of one method's partitions.

    Attributes
    ----------
    counts : list of int
        The numbers of clusters that were compared.
    values, critical_values : dict
        By index name, one value for each of those. For Beale the critical value is a p-value.
    ballots : dict
        By index name, its vote with the value that decided it, whether it lies at the edge of what the rule
        can answer, and the reason for an abstention.
    """

    counts: list[int]
    values: dict[str, Floats]
    critical_values: dict[str, Floats]
    ballots: dict[str, Vote]
    partitions: Ints = field(repr=False)

    @property
    def votes(self) -> dict[str, int | None]:
        return {name: vote.n_clusters for name, vote in self.ballots.items()}

    @property
    def reasons(self) -> dict[str, str]:
        return {name: vote.reason for name, vote in self.ballots.items() if vote.reason}

    @property
    def totals(self) -> dict[int, int]:
        """The votes for each k in the range."""
        cast = Counter(self.votes.values())
        return {count: cast[count] for count in self.counts}

    @property
    def majority(self) -> int | None:
        """The k with the most votes, and the smallest among equals."""
        totals = self.totals
        return max(totals, key=totals.__getitem__) if any(totals.values()) else None


def count_votes(batch: Batch, counts: Sequence[int], indices: Sequence[Index]) -> Tally:
    wanted = np.isin(batch.n_clusters, counts)
    batch.most_clusters = int(batch.n_clusters[wanted].max())
    values, critical, ballots = {}, {}, {}
    # One cluster, or one for each distinct row, is part of a ladder, and many formulas divide by zero there.
    with np.errstate(all="ignore"):
        for index in indices:
            curve = index.compute(batch)
            if index.rule is None:
                curve = np.where(batch.n_clusters > 1, curve, np.nan)
            values[index.name], ballots[index.name] = curve[wanted], index.vote(Curve(batch, curve, wanted))
            if index.critical is not None:
                critical[index.name] = index.critical(batch)[wanted]
    return Tally(batch.n_clusters[wanted].tolist(), values, critical, ballots, batch.labels[wanted])


def ladder_around(space: Space, method: str, metric: Metric, counts: Sequence[int], seed: int) -> Batch:
    """The partitions with these numbers of clusters, and with one more and one fewer."""
    rungs = sorted({count + step for count in counts for step in (-1, 0, 1)} & {*range(1, space.n_distinct() + 1)})
    labels = ladder(space, method, rungs, seed)
    # k-means can lose a cluster, and two rungs must not have the same k.
    is_full = labels.max(axis=1) + 1 == rungs
    rungs = np.array(rungs)[is_full].tolist()

    def references() -> Iterator[Batch]:
        rng, low, high = generator(seed, "gap"), space.points.min(axis=0), space.points.max(axis=0)
        for _ in range(_GAP_REFERENCES):
            uniform = metric.space(rng.uniform(low, high, space.points.shape))
            yield Batch(uniform, ladder(uniform, method, rungs, seed))

    return Batch(space, labels[is_full], references=references)


@dataclass(frozen=True)
class Voting:
    indices: Sequence[Index]
    metric: Metric
    as_nbclust: bool
    seed: int

    def tally(self, space: Space, method: str, counts: Sequence[int]) -> Tally:
        return count_votes(
            ladder_around(space, method, self.metric, counts, self.seed).under(self.as_nbclust), counts, self.indices
        )


def possible_counts(counts: Sequence[int], space: Space, notes: list[str]) -> list[int]:
    most = min(space.n_distinct(), space.n_rows - 1)
    if counts[0] > most:
        raise InputError(f"n_clusters starts at {counts[0]}, but the table's distinct rows allow at most {most}.")
    if counts[-1] > most:
        notes.append(f"The range of k ends at {most}, the most that the table's distinct rows allow.")
    return [count for count in counts if count <= most]


def is_at_edge(k: int, counts: Sequence[int]) -> bool:
    """Whether a wider range could hold a better answer."""
    return k > 1 and (k == counts[-1] or k == counts[0] > 2)
