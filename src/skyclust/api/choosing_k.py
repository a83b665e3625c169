"""`choose_k`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from skyclust.api.exploring import Search, check_seed, run_search
from skyclust.api.first_run import compile_once
from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError, check_choice
from skyclust.base.labels import renumber
from skyclust.base.threads import threads
from skyclust.counting.estimate import consensus, support_by_count
from skyclust.counting.ladders import METHODS
from skyclust.counting.tally import Tally, count_votes, ladder_around
from skyclust.geometry.metrics import DISTANCES, Metric
from skyclust.geometry.projection import Projection
from skyclust.geometry.space import Space
from skyclust.indices.agreement import adjusted_rand
from skyclust.indices.batch import Batch
from skyclust.indices.registry import NBCLUST_INDICES, OTHER_RULES, Index
from skyclust.indices.scoring import IndexLike, resolve_indices
from skyclust.models.model import fit_model
from skyclust.pool.constraints import ClusterCounts, cluster_counts
from skyclust.results.count_choice import CountChoice
from skyclust.results.data import Data, Labeller
from skyclust.strategies.auto import extended
from skyclust.strategies.families import MOST_CLUSTERS
from skyclust.strategies.request import Request
from skyclust.strategies.scalings import as_given, standardised
from skyclust.strategies.wide_pool import jobs_for_counts
from skyclust.table.given_labels import read_labels
from skyclust.table.preparation import Prepared, prepare
from skyclust.table.probe import draw_probe
from skyclust.table.reading import TableLike, as_source
from skyclust.table.schema import Columns, Usage
from skyclust.table.source import Source

EXACT_ROWS = 20_000
_VOTED_COUNTS = tuple(range(2, 31))
_WITNESS_METHODS, _WITNESS_ROWS = ("kmeans", "ward.D2", "average"), 1000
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


def _possible_counts(counts: Sequence[int], space: Space, notes: list[str]) -> list[int]:
    most = min(space.n_distinct(), space.n_rows - 1)
    if counts[0] > most:
        raise InputError(f"n_clusters starts at {counts[0]}, but the table's distinct rows allow at most {most}.")
    if counts[-1] > most:
        notes.append(f"The range of k ends at {most}, the most that the table's distinct rows allow.")
    return [count for count in counts if count <= most]


def _label_all(data: Data, prepared: Prepared, projection: Projection, space: Space, labels: Ints) -> Ints:
    """Extend labels from the searched rows to the input."""
    if not labels.any():
        return np.zeros(data.probe.n_represented, np.int32)
    if data.probe.drawn is None and prepared.positions.min() >= 0:
        return renumber(labels[None, prepared.positions])[0]
    labeller = Labeller(prepared.schema, prepared.encoder, [projection], [fit_model(space, labels)])
    return renumber(labeller.label_input(data))[0]


def estimate(source: Source, search: Search, counts: Sequence[int] | None, voting: Voting) -> CountChoice:
    run, prepared = run_search(source, search)
    assert run.data is not None
    pool, notes, main = run.pool, list(run.notes), run.pool.spaces[run.pool.main_space]
    if not len(pool):
        raise InputError(run.constraints.explain_empty_pool("auto"))
    wanted = _possible_counts(counts or range(1, MOST_CLUSTERS + 1), main, notes if counts else [])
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
    voted = _possible_counts([count for count in wanted if count > 1] or [2], witness, [])
    tallies = {method: voting.tally(witness, method, voted) for method in _WITNESS_METHODS}
    head = labels[None, : witness.n_rows]
    leader = max(tallies, key=lambda method: adjusted_rand(head, tallies[method].partitions).max())
    at_edge = k > 1 and (k == wanted[-1] or k == wanted[0] > 2)
    everyone = _label_all(run.data, prepared, pool.projections[home], pool.spaces[home], labels)
    return CountChoice(
        k,
        everyone,
        support,
        at_edge,
        leader,
        tallies,
        notes,
        True,
        pool.spaces[home].points,
        everyone[run.rows],
        source.path,
    )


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


def _vote(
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
    rows = prepared.rows if probe.drawn is None else probe.drawn.rows[prepared.rows]
    if partitions is None:
        wanted = _possible_counts(counts or _VOTED_COUNTS, space, notes)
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
        everyone = _label_all(data, prepared, projection, Space(points), labels)
    else:
        everyone = renumber(whole[k][None])[0]
    support = {count: total / n_votes if n_votes else 1 / len(totals) for count, total in totals.items()}
    at_edge = k == wanted[-1] or k == wanted[0] > 2
    return CountChoice(
        k, everyone, support, at_edge, leader, tallies, notes, False, points, everyone[rows], source.path
    )


def choose_k(
    table: TableLike,
    *,
    method: str | Iterable[str] | None = None,
    metric: str = "euclidean",
    exponent: float = 2.0,
    n_clusters: ClusterCounts = None,
    scale: bool = True,
    definitions: str = "published",
    indices: IndexLike | Iterable[IndexLike] | None = None,
    authors_rules: bool = False,
    partitions: Partitions | None = None,
    columns: Columns = None,
    exclude: Columns = None,
    roles: Mapping[str, str] | None = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> CountChoice:
    """Estimate how many clusters a table has, or let validity indices vote on it as NbClust does.

    Any of `method`, `partitions`, `metric`, `indices`, `scale=False` and `definitions="nbclust"` asks for the
    vote, on ward.D2 unless another method is named.

    Parameters
    ----------
    table : path, NumPy array, or pandas, Polars or Dask frame
    method : str or list of str, optional
        "kmeans", "ward.D", "ward.D2", "single", "complete", "average", "mcquitty", "median" or "centroid",
        as in R. "median.D2" and "centroid.D2" are the geometric forms of the last two.
    metric : {"euclidean", "maximum", "manhattan", "canberra", "minkowski"}
    exponent : float
        Of the Minkowski distance.
    n_clusters : range or (least, most), optional
        1 to 40 for the estimate, and 2 to 30 for a vote.
    scale : bool
        Whether to standardise the columns.
    definitions : {"published", "nbclust"}
        "nbclust" gives the values and choices of R's NbClust 3.0.1.
    indices : list of names or functions, optional
        NbClust's 26 by default.
    authors_rules : bool
        Let Hartigan choose the first k with a value of at most 10, and Marriot its minimum.
    partitions : list or dict of label arrays, optional
        Your own, at most one for each k.
    columns, exclude, roles, random_state, n_jobs
        As in `explore`.

    Returns
    -------
    CountChoice
    """
    check_choice("metric", metric, DISTANCES)
    check_choice("set of definitions", definitions, ("published", "nbclust"))
    if not isinstance(exponent, Real) or not 0 < exponent < np.inf:
        raise InputError(f"exponent must be a positive number, not {exponent!r}.")
    methods = list(method) if isinstance(method, Iterable) and not isinstance(method, str) else [method]
    for name in methods if method is not None else ():
        check_choice("method", name, METHODS)
    if not methods or (method is not None and partitions is not None):
        raise InputError("Give at least one method, or partitions, but not both.")
    counts = None if n_clusters is None else cluster_counts(n_clusters, least=1)
    resolved = resolve_indices(NBCLUST_INDICES if indices is None else indices)
    if authors_rules:
        resolved = [replace(index, rule=OTHER_RULES.get(index.name, index.rule)) for index in resolved]
    voting = Voting(resolved, Metric(metric, float(exponent)), definitions == "nbclust", check_seed(random_state))
    source, usage = as_source(table), Usage(columns, exclude, roles or {})
    compile_once()
    with threads(n_jobs):
        if method is partitions is indices is None and metric == "euclidean" and scale and not voting.as_nbclust:
            return estimate(source, Search(usage=usage, seed=voting.seed), counts, voting)
        if isinstance(table, np.ndarray) and columns is None:
            usage = replace(usage, columns=list(source.head().columns))
        return _vote(source, usage, [name or "ward.D2" for name in methods], partitions, counts, scale, voting)
