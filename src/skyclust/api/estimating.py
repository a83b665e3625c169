"""How many clusters, by the default search and its learned models."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.api.searching import Search, run_search
from skyclust.api.voting import Voting, is_at_edge, label_all, possible_counts
from skyclust.base.errors import InputError
from skyclust.base.threads import parallel_map
from skyclust.counting.estimate import consensus, support_by_count
from skyclust.indices.agreement import adjusted_rand
from skyclust.io.table import Source
from skyclust.results.count_choice import CountChoice
from skyclust.search.auto import extended
from skyclust.search.default import jobs_for_counts
from skyclust.search.families import MOST_CLUSTERS
from skyclust.search.request import Request

_WITNESS_METHODS, _WITNESS_ROWS = ("kmeans", "ward.D2", "average"), 1000


def estimate(source: Source, search: Search, counts: Sequence[int] | None, voting: Voting) -> CountChoice:
    run, prepared = run_search(source, search)
    assert run.data is not None
    pool, notes, main = run.pool, list(run.notes), run.pool.spaces[run.pool.main_space]
    if not len(pool):
        raise InputError(run.constraints.explain_empty_pool("auto"))
    wanted = possible_counts(counts or range(1, MOST_CLUSTERS + 1), main, notes if counts else [])
    request = Request(run.data.sample, run.seed, forests=run.forests)
    # The usual pool tries a selection of counts, and none above its own limit.
    if added := [k for k in wanted if k > (1 if len(wanted) < 10 else MOST_CLUSTERS)]:
        request = replace(request, constraints=replace(request.constraints, n_clusters=tuple(added)))
        pool = extended(pool, jobs_for_counts(pool, added, request), request)
    found = pool.labels.max(axis=1) + 1
    support = support_by_count(pool.judged(), found, wanted, run.pool.judged())
    k = max(support, key=support.__getitem__)
    if not support[k]:
        raise InputError("No algorithm found a clustering in this range of k with at least two rows in each cluster.")
    if k > 1 and not run.has_structure():
        notes.append("There is no evidence of clusters, but the range leaves out k = 1.")
    labels, home = np.zeros(main.n_rows, np.int32), pool.main_space
    if k > 1:
        labels, home = consensus(pool.subset(np.flatnonzero(found == k)))
    witness = voting.metric.space(main.points[:_WITNESS_ROWS])
    voted = possible_counts([count for count in wanted if count > 1] or [2], witness, [])
    by_method = parallel_map(lambda method: voting.tally(witness, method, voted), _WITNESS_METHODS)
    tallies = dict(zip(_WITNESS_METHODS, by_method, strict=True))
    head = labels[None, : witness.n_rows]
    leader = max(tallies, key=lambda method: adjusted_rand(head, tallies[method].partitions).max())
    everyone = label_all(run.data, prepared, pool.projections[home], pool.spaces[home], labels)
    return CountChoice(
        n_clusters=k,
        labels=everyone,
        support=support,
        at_edge=is_at_edge(k, wanted),
        method=leader,
        by_method=tallies,
        notes=notes,
        is_estimate=True,
        _points=pool.spaces[home].points,
        _searched_labels=everyone[run.rows],
        _input=source.path,
    )
