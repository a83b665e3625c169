"""How near each strategy's results come to the true labels, as the exploratory-clustering paper measures it."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from skyclust.api.first_run import compile_once
from skyclust.base.arrays import Ints
from skyclust.base.errors import check_choice
from skyclust.base.threads import threads
from skyclust.exploration.choice import check_selection
from skyclust.exploration.exploration import search_table
from skyclust.indices.agreement import adjusted_mutual_information, adjusted_rand
from skyclust.io.table import in_memory
from skyclust.ranking.ranker import SHIPPED, Ranker
from skyclust.search.options import SearchOptions
from skyclust.search.strategies import STRATEGIES
from skyclust.study import plots
from skyclust.study.running import Piece, Row, grouped, run_pieces, write_rows
from skyclust.study.tables import Labelled

SCENARIOS = {"CU": 0.0, "TS": 0.25, "EQC": 0.5, "QS": 0.75, "CE": 1.0}
"""The weight on the number of results; the rest is on missing the truth."""

_TWO = ("dbcv", "silhouette")
RankerFor = Callable[[str, str], Ranker]


def _variants(strategy: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if strategy == "paper":
        for index in _TWO:
            yield f"paper best {index}", {"select": "best", "indices": [index]}
        for count, indices in ((2, _TWO), (6, None)):
            yield f"paper skyline {count}", {"select": "skyline", "indices": indices}
            for epsilon in (0.25, 0.5, 0.75):
                yield (
                    f"paper pruned {count} at {epsilon}",
                    {"select": "pruned", "indices": indices, "epsilon": epsilon},
                )
        return
    yield strategy, {"select": STRATEGIES[strategy].select}
    if strategy == "auto":
        yield "auto first", {"select": "best"}
    if strategy == "autoclues":
        yield "autoclues 100", {"select": "mmr", "max_results": 100}
    if strategy == "joint":
        yield "joint pool mmr", {"select": "mmr", "max_results": 5, "indices": _TWO}


def _nearness(truths: Ints, labelings: Ints) -> Row:
    """With several true labelings, the mean over them of the best in the set."""
    ami, ari = adjusted_mutual_information(truths, labelings), adjusted_rand(truths, labelings, noise_apart=False)
    return {"ami": float(ami.max(axis=1).mean()), "ari": float(ari.max(axis=1).mean()), "size": len(labelings)}


def _evaluate(ranker_for: RankerFor | None, labelled: Labelled, strategy: str, seed: int) -> list[Row]:
    ranker = ranker_for(labelled.group, labelled.name) if ranker_for else SHIPPED
    compile_once()
    with threads(1):
        started = time.thread_time()
        found = search_table(in_memory(labelled.table), SearchOptions(strategy, seed=seed), ranker, needs_verdict=False)
        searching, rows = time.thread_time() - started, []
        for method, options in _variants(strategy):
            labels = np.array([one.labels for one in found.select(check_selection(**options)).partitions])
            rows.append(
                {"method": method, **_nearness(labelled.truths, labels), "seconds": time.thread_time() - started}
            )
        angelic = _nearness(labelled.truths[:, found.table.rows], found.pool.labels)
    return [*rows, {"method": f"{strategy} angelic", **angelic, "seconds": searching}]


def _add_costs(rows: list[Row]) -> None:
    """Every method is charged against the size of the paper's pool, where that was run."""
    for own in grouped(rows, "group", "table").values():
        pools = {row["method"]: row["size"] for row in own if row["method"].endswith(" angelic")}
        pool_size = pools.get("paper angelic", max(pools.values()))
        for row in own:
            effort = 1 / pool_size if row["method"] in pools else row["size"] / pool_size
            row |= {
                f"cost_{name}": weight * effort + (1 - weight) * (1 - row["ami"]) for name, weight in SCENARIOS.items()
            }


def study_explore(
    tables: Sequence[Labelled],
    out: Path,
    strategies: Sequence[str] = ("auto", "paper"),
    *,
    seed: int = 0,
    n_jobs: int | None = None,
    on_progress: Callable[[float], None] = lambda share: None,
    ranker_for: RankerFor | None = None,
) -> list[Row]:
    """Write results, their summary and the curves to `out`, and return the summary.

    Times are processor seconds on one core. A variant's includes the variants of the same search before it,
    whose scores it reuses. `ranker_for` gives the learned models for a group and a table's name.
    """
    for strategy in strategies:
        check_choice("strategy", strategy, STRATEGIES)
    pieces = [
        Piece(partial(_evaluate, ranker_for), table, (strategy, seed)) for strategy in strategies for table in tables
    ]
    rows = run_pieces(pieces, out, n_jobs, on_progress)
    _add_costs(rows)
    measures = ["ami", "ari", "size", "seconds", *(f"cost_{name}" for name in SCENARIOS)]
    summary, curves = [], []
    for (group, method), own in sorted(grouped(rows, "group", "method").items(), key=lambda item: item[0][0]):
        means = {name: float(np.mean([row[name] for row in own])) for name in measures}
        summary.append({"group": group, "method": method, "tables": len(own)} | means)
        for curve, measure, steps in (
            ("coverage", "ami", np.linspace(0, 1, 101)),
            ("minimality", "size", np.arange(101.0)),
        ):
            above = (np.array([row[measure] for row in own])[:, None] > steps).sum(axis=0)
            points = zip(steps.tolist(), above.tolist(), strict=True)
            curves += [
                {"group": group, "method": method, "curve": curve, "x": x, "tables": count} for x, count in points
            ]
    for name, table in (("results", rows), ("summary", summary), ("curves", curves)):
        write_rows(out / f"{name}.csv", table)
    for curve in ("coverage", "minimality"):
        plots.curves(out / f"{curve}.png", curve, [row for row in curves if row["curve"] == curve])
    return summary
