"""How many clusters, by the votes of indices on one method's partitions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.labels import renumber
from skyclust.columns.given_labels import read_labels
from skyclust.columns.preparation import Prepared, prepare
from skyclust.columns.probe import draw_probe
from skyclust.columns.schema import Usage
from skyclust.counting.votes import Metric, Tally, count_votes, ladder_around
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch
from skyclust.indices.registry import Index
from skyclust.io.table import Source
from skyclust.model.rules import fit_model
from skyclust.results.count_choice import CountChoice
from skyclust.results.data import Data, Labeller
from skyclust.search.scalings import as_given, standardised

EXACT_ROWS = 20_000
_VOTED_COUNTS = tuple(range(2, 31))
Partitions = Mapping[int, ArrayLike] | Iterable[ArrayLike]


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


def label_all(data: Data, prepared: Prepared, projection: Projection, space: Space, labels: Ints) -> Ints:
    """Extend labels from the searched rows to the input."""
    if not labels.any():
        return np.zeros(data.probe.n_represented, np.int32)
    if data.probe.drawn is None and prepared.positions.min() >= 0:
        return renumber(labels[None, prepared.positions])[0]
    labeller = Labeller(prepared.schema, prepared.encoder, [projection], [fit_model(space, labels)])
    return renumber(labeller.label_input(data))[0]


def _given_ladder(partitions: Partitions, rows: Ints, n_rows: int) -> tuple[Ints, dict[int, Ints]]:
    """The user's partitions on the searched rows, by rising k, and each whole by its k."""
    whole = {1: np.zeros(n_rows, np.int32)}
    for given in partitions.values() if isinstance(partitions, Mapping) else partitions:
        labels = read_labels(given)
        if len(labels) != n_rows:
            raise InputError(f"A partition has {len(labels):,} labels for {n_rows:,} rows.")
        if labels.min() < 0:
            raise InputError("A partition must give every row a cluster, but one has -1 or a blank.")
        k = len(np.unique(labels[rows]))
        if k in whole and k > 1:
            raise InputError(f"Two partitions have {k} clusters. Give one for each k, or use score.")
        whole[k] = labels
    return np.array([np.unique(whole[k][rows], return_inverse=True)[1] for k in sorted(whole)]), whole


def vote(
    source: Source,
    usage: Usage,
    methods: Sequence[str],
    partitions: Partitions | None,
    counts: Sequence[int] | None,
    scale: bool,
    voting: Voting,
) -> CountChoice:
    probe = draw_probe(source, usage, voting.seed, EXACT_ROWS)
    prepared = prepare(probe, sample_size=lambda _: EXACT_ROWS, seed=voting.seed, usage=usage, robust=False)
    projection = standardised(prepared.sample) if scale else as_given(prepared.sample)
    points: Floats = projection.apply(prepared.sample.features)
    # NbClust's results depend on the order of the rows, so they keep it.
    order = np.argsort(prepared.rows) if voting.as_nbclust else np.arange(len(points))
    space, notes = voting.metric.space(points[order]), prepared.notes
    rows = probe.input_rows[prepared.rows]
    if partitions is None:
        wanted = possible_counts(counts or _VOTED_COUNTS, space, notes)
        tallies = {method: voting.tally(space, method, wanted) for method in methods}
    else:
        stack, whole = _given_ladder(partitions, rows[order], probe.n_represented)
        wanted = [k for k in sorted(whole) if (k in counts if counts else k > 1)]
        if not wanted:
            raise InputError("No partition has a number of clusters in the range.")
        tallies = {"partitions": count_votes(Batch(space, stack).under(voting.as_nbclust), wanted, voting.indices)}
    totals = {k: sum(tally.totals.get(k, 0) for tally in tallies.values()) for k in wanted}
    k, n_votes = max(totals, key=totals.__getitem__), sum(totals.values())
    leader = max(tallies, key=lambda method: (k in tallies[method].counts, tallies[method].totals.get(k, 0)))
    if not n_votes:
        notes.append("No index voted for a k in the range, so the answer is merely its lower end.")
    labels = tallies[leader].partitions[tallies[leader].counts.index(k)][np.argsort(order)]
    if partitions is None:
        data = Data(source, probe, prepared.values, prepared.sample)
        everyone = label_all(data, prepared, projection, Space(points), labels)
    else:
        everyone = renumber(whole[k][None])[0]
    support = {count: total / n_votes if n_votes else 1 / len(totals) for count, total in totals.items()}
    return CountChoice(
        n_clusters=k,
        labels=everyone,
        support=support,
        at_edge=is_at_edge(k, wanted),
        method=leader,
        by_method=tallies,
        notes=notes,
        is_estimate=False,
        _points=points,
        _searched_labels=everyone[rows],
        _input=source.path,
    )
