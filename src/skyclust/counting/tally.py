"""The votes of indices on one ladder of partitions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.hashing import generator
from skyclust.counting.ladders import ladder
from skyclust.geometry.metrics import Metric
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch
from skyclust.indices.registry import Index
from skyclust.indices.rules import Curve, Vote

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
