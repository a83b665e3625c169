"""The published comparison of validity indices, ranked by Friedman's test with Bonferroni-Dunn (Demsar, 2006)."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import stats

from skyclust.api.first_run import compile_once
from skyclust.base.arrays import Floats, ratio
from skyclust.base.threads import threads
from skyclust.columns.preparation import encode_all
from skyclust.columns.schema import Usage
from skyclust.counting.estimate import estimate
from skyclust.counting.majority import EXACT_ROWS
from skyclust.counting.votes import DISTANCES, NBCLUST_METHODS, Metric, Voting, count_votes, ladder_around
from skyclust.exploration.exploration import search_table
from skyclust.indices.registry import INDICES, NBCLUST_INDICES
from skyclust.io.table import in_memory
from skyclust.ranking.ranker import SHIPPED
from skyclust.search.options import SearchOptions
from skyclust.study import plots
from skyclust.study.exploration import RankerFor
from skyclust.study.running import Piece, Row, grouped, run_pieces, write_rows
from skyclust.study.tables import Labelled

LEVEL = 0.05


class Ranking(NamedTuple):
    ranks: Floats
    """The mean rank of each competitor, from 1."""
    statistic: float
    p_value: float
    critical_difference: float
    p_against_best: Floats


def friedman(errors: Floats) -> Ranking:
    """`errors` has a row per block and a column per competitor. NaN, an abstention, ranks last."""
    n, k = errors.shape
    ranks = stats.rankdata(np.where(np.isnan(errors), np.inf, errors), axis=1)
    means, middle = ranks.mean(axis=0), (k + 1) / 2
    # This form allows for ties.
    statistic = float(ratio((k - 1) * n**2 * ((means - middle) ** 2).sum(), ((ranks - middle) ** 2).sum()))
    error = np.sqrt(k * (k + 1) / (6 * n))
    against_best = np.minimum(2 * stats.norm.sf((means - means.min()) / error) * (k - 1), 1.0)
    critical = float(stats.norm.isf(LEVEL / (2 * (k - 1))) * error)
    return Ranking(means, statistic, float(stats.chi2.sf(statistic, k - 1)), critical, against_best)


_COUNTS = range(2, 31)
_GUESSES = (2, 3, 5)
ESTIMATE = "skyclust"
BASELINES = (ESTIMATE, *(f"always {guess}" for guess in _GUESSES))


def _votes(labelled: Labelled, distance: str, seed: int) -> list[Row]:
    table, rows, indices = labelled.cut_to(EXACT_ROWS, seed).table, [], [INDICES[name] for name in NBCLUST_INDICES]
    compile_once()
    with threads(1):
        space = Metric(distance).space(encode_all(table, Usage(), [])[0].features)
        counts = [count for count in _COUNTS if count < space.n_distinct()] or [2]
        for method in NBCLUST_METHODS:
            batch = ladder_around(space, method, Metric(distance), counts, seed)
            for definitions in ("nbclust", "published"):
                batch = batch.under(definitions == "nbclust")
                tally = count_votes(batch, counts, indices)
                run = {
                    "classes": labelled.n_classes,
                    "definitions": definitions,
                    "distance": distance,
                    "method": method,
                }
                rows.append(run | tally.votes | {"majority": tally.majority})
    return rows


def _estimate(ranker_for: RankerFor | None, labelled: Labelled, _: str, seed: int) -> list[Row]:
    ranker = ranker_for(labelled.group, labelled.name) if ranker_for else SHIPPED
    compile_once()
    with threads(1):
        found = search_table(in_memory(labelled.table), SearchOptions(seed=seed), ranker)
        return [{ESTIMATE: estimate(found, None, Voting([], Metric(), False, seed)).n_clusters}]


def _errors(runs: Sequence[Row], names: Sequence[str]) -> np.ndarray:
    return np.abs(np.array([[run[name] for name in names] for run in runs], float) - [[run["classes"]] for run in runs])


def _rank(runs: Sequence[Row], names: Sequence[str]) -> tuple[list[Row], list[Row]]:
    ranks, tests = [], []
    for (definitions, group, distance), own in grouped(runs, "definitions", "group", "distance").items():
        errors, where = _errors(own, names), {"definitions": definitions, "group": group, "distance": distance}
        ranking, answered = friedman(errors), np.count_nonzero(~np.isnan(errors), axis=0)
        test = {name: getattr(ranking, name) for name in ("statistic", "p_value", "critical_difference")}
        tests.append(where | {"blocks": len(own)} | test)
        for place in np.argsort(ranking.ranks, kind="stable"):
            figures = {
                "index": names[place],
                "rank": float(ranking.ranks[place]),
                "p_against_best": float(ranking.p_against_best[place]),
                "mean_error": float(np.nansum(errors[:, place]) / answered[place]) if answered[place] else None,
                "exact": float((errors[:, place] == 0).mean()),
                "abstentions": len(own) - int(answered[place]),
            }
            ranks.append(where | figures)
    return ranks, tests


def study_choose_k(
    tables: Sequence[Labelled],
    out: Path,
    *,
    baselines: bool = False,
    seed: int = 0,
    n_jobs: int | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
    ranker_for: RankerFor | None = None,
) -> list[Row]:
    """Write the votes, ranks, tests and plots to `out`, and return the ranks."""
    pieces = [Piece(_votes, table, (distance, seed)) for table in tables for distance in DISTANCES]
    pieces += [Piece(partial(_estimate, ranker_for), table, (ESTIMATE, seed)) for table in tables]
    rows = run_pieces(pieces, out, n_jobs, on_progress)
    estimates = {(row["group"], row["table"]): row[ESTIMATE] for row in rows if ESTIMATE in row}
    runs = [
        row | dict(zip(BASELINES, (estimates.get((row["group"], row["table"])), *_GUESSES), strict=True))
        for row in rows
        if ESTIMATE not in row
    ]
    names = [*NBCLUST_INDICES, *(BASELINES if baselines else ())]
    ranks, tests = _rank(runs, names)
    with_baselines, _ = _rank(runs, [*NBCLUST_INDICES, *BASELINES])
    for name, table in (("votes", runs), ("ranks", ranks), ("tests", tests), ("ranks-with-baselines", with_baselines)):
        write_rows(out / f"{name}.csv", table)
    for (definitions, group), own in grouped(runs, "definitions", "group").items():
        stem, where = f"{definitions}-{group.replace('/', '-')}", (definitions, group)
        own_ranks, own_tests = (grouped(table, "definitions", "group")[where] for table in (ranks, tests))
        plots.critical_differences(out / f"{stem}-critical-difference.png", own_ranks, own_tests)
        plots.error_boxes(out / f"{stem}-errors.png", names, _errors(own, names))
        by_method = {method: _errors(part, names) for (method,), part in grouped(own, "method").items()}
        plots.heat_map(out / f"{stem}-heat-map.png", names, by_method)
    return ranks
