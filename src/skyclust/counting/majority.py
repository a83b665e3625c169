"""How many clusters, by the votes of indices on one method's partitions."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.labels import renumber
from skyclust.columns.labels import read_labels
from skyclust.columns.preparation import prepare
from skyclust.columns.schema import Usage
from skyclust.counting.answer import CountChoice, Tallies
from skyclust.counting.votes import Voting, count_votes, is_at_edge, possible_counts
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch
from skyclust.io.table import Source
from skyclust.model.cluster_model import label_input
from skyclust.model.rules import Rule
from skyclust.search.spaces import as_given, standardised

# Their distances take 1.6 GB.
EXACT_ROWS = 20_000
# As in the published comparison.
_VOTED_COUNTS = tuple(range(2, 31))
Partitions = Mapping[int, ArrayLike] | Iterable[ArrayLike]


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
    prepared = prepare(source, usage, voting.seed, lambda _: EXACT_ROWS, robust=False)
    projection = standardised(prepared.sample) if scale else as_given(prepared.sample)
    points: Floats = projection.apply(prepared.sample.features)
    # NbClust's results depend on the order of the rows, so they keep it.
    order = np.argsort(prepared.rows) if voting.as_nbclust else np.arange(len(points))
    space, notes = voting.metric.space(points[order]), list(prepared.notes)
    rows = prepared.rows
    if partitions is None:
        wanted = possible_counts(counts or _VOTED_COUNTS, space, notes)
        tallies = {method: voting.tally(space, method, wanted) for method in methods}
    else:
        stack, whole = _given_ladder(partitions, rows[order], len(prepared.positions))
        wanted = [k for k in sorted(whole) if (k in counts if counts else k > 1)]
        if not wanted:
            raise InputError("No partition has a number of clusters in the range.")
        tallies = {"partitions": count_votes(Batch(space, stack).under(voting.as_nbclust), wanted, voting.indices)}
    totals = {k: sum(tally.totals.get(k, 0) for tally in tallies.values()) for k in wanted}
    k, n_votes = max(totals, key=totals.__getitem__), sum(totals.values())
    leader = max(tallies, key=lambda method: (k in tallies[method].counts, tallies[method].totals.get(k, 0)))
    if not n_votes:
        notes.append("No index voted for a k in the range, so the answer is merely its lower end.")
    ladder = tallies[leader].partitions[:, np.argsort(order)]
    labels = ladder[tallies[leader].counts.index(k)]
    if partitions is None:
        rule = Rule(Space(points), labels)
        everyone = renumber(label_input(prepared, [(projection, rule)], (projection, rule.space))[0][1][None])[0]
    else:
        everyone = renumber(whole[k][None])[0]
    support = {count: total / n_votes if n_votes else 1 / len(totals) for count, total in totals.items()}
    return CountChoice(
        n_clusters=k,
        labels=everyone,
        support=support,
        at_edge=is_at_edge(k, wanted),
        _tallies=partial(Tallies, leader, tallies),
        notes=notes,
        is_estimate=False,
        _points=points,
        _searched_labels=everyone[rows],
        _input=source.path,
        _searched_by_k=dict(zip(tallies[leader].counts, renumber(ladder), strict=False)),
    )
