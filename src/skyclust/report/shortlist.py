"""A shortlist as the plain data that the page renders."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.labels import largest_only, members_by_cluster
from skyclust.base.phrases import counted, shortened
from skyclust.base.threads import parallel_map
from skyclust.columns.kind import Summary, Variable
from skyclust.columns.kinds.number import Quantity
from skyclust.columns.kinds.text import Phrase
from skyclust.explanation.described import texts_behind
from skyclust.explanation.outcome import Estimate, Outcome
from skyclust.explanation.records import Cluster, ColumnRole, Explanation
from skyclust.explanation.wording import nouns, remarks, verdict
from skyclust.exploration.exploration import Exploration
from skyclust.indices.agreement import contingency
from skyclust.report.candidates import candidates_data
from skyclust.report.disclosure import (
    FEWEST_ROWS,
    disclosed,
    disclosed_summary,
    is_shown,
    mentions,
    rare_options,
    shown_count,
    without_cells,
)
from skyclust.report.distributions import Curves, curves_of, histograms
from skyclust.report.layout import Data, finite, layout, ticks
from skyclust.report.maps import map_of_clustering
from skyclust.report.memo import Memo
from skyclust.report.rows import cell_texts, drawn_data, drawn_rows, everyone

# These keep the page under a few megabytes, and quick to open.
_MOST_RESULTS, _MOST_CLUSTERS, _LISTED, _ROW_COLUMNS, _MOST_CURVES = 30, 500, 100, 6, 16
_LONGEST_TYPICAL = 160
# A column that the user did not list is shown only if it separates this well.
_WORTH_SHOWING = 0.05
# A call with these tells of single rows.
_HINTS = re.compile(r"\b(examples|together|apart)=")
# What earns a quantity a word in a name, and a gap in shares that shows in a bar.
_MARKED_TRAIT, _MARKED_SHARE = 0.4, 0.15


@dataclass(frozen=True)
class Commands:
    repeat: str
    refine: Callable[[int], str]
    """The command that searches near a clustering, given its number from 1."""
    export: str | None = None
    """`skyclust export` up to the options that the page adds. Without it, the page writes Python."""


def _python_commands(exploration: Exploration) -> Commands:
    return Commands(f"skyclust.{'.'.join(exploration.calls)}", lambda number: f"result.refine(like=[{number - 1}])")


def _estimate(estimate: Estimate | None) -> Data | None:
    if estimate is None or not estimate.n_rows:
        return None
    value, low, high = finite(np.array([estimate.value, *estimate.interval]))
    return {"text": str(estimate), "value": value, "low": low, "high": high}


def _badges(owner: Cluster | Explanation) -> list[str]:
    return owner.standing.split(", ")


def _curves(curves: Curves, members: Sequence[Ints], fewest: int) -> Data | None:
    lines = np.array([curves.quartiles(rows, fewest) for rows in members[:_MOST_CURVES]])
    low, high = np.fmin.reduce(lines, None), np.fmax.reduce(lines, None)
    if not high > low:
        return None
    places = [[finite(line.round()) for line in own] for own in 1000 * (lines - low) / (high - low)]
    return {"steps": [step.name for step in curves.steps], "ticks": ticks(curves.steps[0], low, high), "lines": places}


@dataclass(frozen=True)
class _Page:
    exploration: Exploration
    include_rows: bool
    drawn: Ints
    """Positions among the searched rows."""
    curves: Curves | None
    whole: Callable[[str], tuple[Variable, Floats, Summary]]
    """A variable by its name, with its values and their summary."""
    memo: Memo
    secrets: dict[str, str]
    """Variables that the page leaves out, each with the word that must not appear."""

    @cached_property
    def outcome(self) -> Outcome | None:
        outcome = self.exploration.outcome
        return outcome if outcome and (self.include_rows or is_shown(outcome)) else None

    def count(self, n_rows: int) -> int | None:
        return shown_count(n_rows, self.include_rows)

    def columns(self, explanation: Explanation) -> list[ColumnRole]:
        """Whoever lists the columns to use may not expect the others in a page that is passed on."""
        usage, outcome = self.exploration.options.usage, self.exploration.outcome
        named = {*usage.exclude, outcome and outcome.column}
        return [
            column
            for column in explanation.columns
            if column.name not in self.secrets
            and (
                column.is_used
                or usage.columns is None
                or column.name in named
                or (self.include_rows and column.separation >= _WORTH_SHOWING)
            )
        ]

    def cluster(self, cluster: Cluster, bars: Sequence[str | None], names: Sequence[str]) -> Data:
        def cell(name: str, heights: str | None) -> Data:
            summary, (variable, _, whole) = cluster.profile[name], self.whole(name)
            is_marked = (
                variable.trait(name, summary, whole).strength >= _MARKED_TRAIT
                if isinstance(variable, Quantity)
                else abs(summary.contrast) >= _MARKED_SHARE
            )
            return {"text": summary.text, "isMarked": bool(is_marked), "bars": heights}

        rule = cluster.rule
        return {
            "name": cluster.name,
            "size": self.count(cluster.size),
            "badges": _badges(cluster) if self.count(cluster.size) else [],
            "rule": {"text": str(rule), "coverage": rule.coverage, "precision": rule.precision}
            if rule.coverage and rule.conditions
            else None,
            "outcome": self.outcome and _estimate(cluster.outcome),
            "profile": list(map(cell, names, bars)),
            "typical": cluster.typical_rows,
            "borderline": cluster.borderline_rows,
        }

    def contents(self, position: int) -> Data:
        exploration, described = self.exploration, self.exploration.described()
        partition, explanation = exploration.partitions[position], exploration.explanations()[position]
        labels, columns, clusters = (
            largest_only(partition.labels, _LISTED),
            self.columns(explanation),
            explanation.clusters[:_LISTED],
        )
        members = members_by_cluster(labels[described.rows])
        members += [np.arange(0)] * (len(clusters) - len(members))
        values, noun = {one.name: self.whole(one.name)[1] for one in columns}, nouns(exploration.has_structure)[1]
        if not self.include_rows:
            safe = [c.name if c.name in partition.given_names else f"{noun} {c.number}" for c in clusters]
            clusters = tuple(
                disclosed(c, values, members[c.number], safe[c.number], self.secrets.values()) for c in clusters
            )

        def overall(column: ColumnRole) -> str:
            if self.include_rows:
                return column.overall
            summary = self.whole(column.name)[2]
            return disclosed_summary(replace(summary, text=column.overall), values[column.name]).text

        def bars(name: str) -> Sequence[str | None]:
            if not isinstance(self.whole(name)[0], Quantity):
                return [None] * (len(clusters) + 1)
            return histograms(values[name], [*members, np.arange(len(described.rows))], self.include_rows)

        def texts(cluster: Cluster) -> list[str]:
            found = texts_behind(exploration.table, partition.model.encoder.embedded, cluster.typical_rows)
            return [shortened(text, _LONGEST_TYPICAL) for text in found]

        *by_cluster, whole = zip(*map(bars, values), strict=True)
        return {
            "description": exploration.description(partition.recipe, len(explanation.clusters)),
            "isEdited": bool(partition.model.rule.edits),
            "nClusters": len(explanation.clusters),
            "nOthers": self.count(int(np.count_nonzero(labels < 0))),
            "others": "noise" if len(explanation.clusters) <= _LISTED else f"smaller {noun}s and noise",
            "columns": [
                {"name": c.name, "separation": c.separation, "isUsed": c.is_used, "text": overall(c), "bars": own}
                for c, own in zip(columns, whole, strict=True)
            ],
            "clusters": [
                self.cluster(c, own, list(values)) | {"texts": texts(c)}
                for c, own in zip(clusters, by_cluster, strict=True)
            ],
            "curves": self.curves and _curves(self.curves, members, 1 if self.include_rows else FEWEST_ROWS),
        }

    def clustering(self, position: int) -> Data:
        """Its costly parts stay as they are when another clustering is edited."""
        exploration, explanation = self.exploration, self.exploration.explanations()[position]
        labels, names = exploration.partitions[position].labels, tuple(own.name for own in explanation.clusters)
        sources, n_clusters = (labels, exploration.described()), len(explanation.clusters)
        contents = self.memo.get(names, sources, partial(self.contents, position))
        shown = self.memo.get("map", sources, partial(map_of_clustering, exploration, position))
        columns = {column["name"] for column in contents["columns"]}
        matches = {name: ami for name, ami in explanation.matches.items() if name in columns}
        is_telling = mentions(explanation.title, self.secrets.values())
        return contents | {
            "number": position + 1,
            "title": counted(n_clusters, nouns(exploration.has_structure)[1]) if is_telling else explanation.title,
            "badges": _badges(explanation),
            "stability": explanation.stability,
            "remarks": remarks(replace(explanation, matches=matches), exploration.has_structure),
            "map": layout(shown, largest_only(labels, _LISTED)[exploration.table.rows], self.include_rows, self.drawn),
        }

    def rows(self, shown: frozenset[str]) -> Data:
        table, described = self.exploration.table, self.exploration.described()
        cell = self.memo.get("cells", [described], partial(cell_texts, described))
        compute = partial(drawn_data, table, described, table.rows[self.drawn], shown, cell)
        return self.memo.get((shown, self.drawn.tobytes()), [described], compute)

    def data(self, positions: Sequence[int]) -> Data:
        exploration, table, outcome = self.exploration, self.exploration.table, self.outcome
        shown = {c.name for p in positions[:8] for c in self.columns(exploration.explanations()[p])[:_ROW_COLUMNS]}
        # The text itself stands beside them.
        shown = {name for name in shown if not isinstance(self.whole(name)[0], Phrase)}
        return {
            "table": table.path and os.path.basename(table.path),
            "nRows": len(table.positions),
            "noun": nouns(exploration.has_structure)[1],
            "hasStructure": exploration.has_structure,
            "notes": list(table.notes) if self.include_rows else without_cells(table.notes),
            "outcome": {"title": outcome.title, "finding": outcome.finding, "overall": _estimate(outcome.estimate())}
            if outcome
            else None,
            "rows": self.rows(frozenset(shown)) if self.include_rows else None,
            "results": parallel_map(self.clustering, positions),
        }


def _page(exploration: Exploration, positions: Sequence[int], include_rows: bool, memo: Memo) -> _Page:
    rows, clusters = (
        exploration.table.rows,
        [c for p in positions for c in exploration.explanations()[p].clusters[:_LISTED]],
    )
    labelings = [largest_only(exploration.partitions[position].labels[rows], _LISTED) for position in positions]
    examples = np.flatnonzero(np.isin(rows, [row for c in clusters for row in (*c.typical_rows, *c.borderline_rows)]))
    drawn = np.union1d(drawn_rows(exploration.pool.main.geometry, labelings), examples)
    in_input_order = drawn[np.unique(rows[drawn], return_index=True)[1]]
    described = exploration.described()
    places = {one.name: place for place, one in enumerate(described.schema.variables)}

    def whole(name: str) -> tuple[Variable, Floats, Summary]:
        variable, values = described.schema.variables[places[name]], described.values[:, places[name]].copy()
        return variable, values, variable.summaries([values], 0.0, 1.0)[0]

    curves, wholes = memo.get("columns", [described], lambda: (curves_of(described), cache(whole)))
    secrets = {} if include_rows else rare_options(described)
    return _Page(exploration, include_rows, in_input_order, curves, wholes, memo, secrets)


def summary_data(exploration: Exploration, position: int, include_rows: bool) -> Data:
    data = _page(exploration, [position], include_rows, Memo()).data([position])
    if data["outcome"] and position:
        data["outcome"]["finding"] = ""
    if rows := data["rows"]:
        # A summary shows no cells, and names only its typical rows.
        typical = {row for cluster in data["results"][0]["clusters"] for row in cluster["typical"]}
        names = rows["names"] and [
            n if row in typical else "" for row, n in zip(rows["places"], rows["names"], strict=True)
        ]
        data["rows"] = rows | {"cells": [], "texts": [], "names": names}
    return data | {"page": "summary", "title": data["results"][0]["title"]}


def results_data(exploration: Exploration, include_rows: bool, memo: Memo) -> Data:
    """All but the pool and the commands, which the live page has in forms of its own."""
    explanations = exploration.explanations()
    memo.turn_page()
    n_clusters = np.cumsum([min(len(own.clusters), _LISTED) for own in explanations[:_MOST_RESULTS]])
    positions = range(int(np.count_nonzero(n_clusters <= _MOST_CLUSTERS)))
    page, labelings = (
        _page(exploration, positions, include_rows, memo),
        [exploration.partitions[p].labels for p in positions],
    )
    data = page.data(positions)
    if len(positions) < len(explanations):
        data["notes"].append(f"This page shows the first {len(positions)} of {len(explanations)} results.")

    def counts(first: Ints, second: Ints) -> list[list[int | None]]:
        table = memo.get(
            "counts", [first, second], lambda: contingency(*(largest_only(own, _LISTED) for own in (first, second)))
        )
        return [list(map(page.count, row)) for row in table.tolist()]

    return data | {
        "page": "shortlist",
        "title": verdict(exploration.has_structure, len(explanations)),
        "everyone": everyone(exploration.table, labelings, memo) if include_rows else None,
        "counts": [[counts(one, other) for other in labelings[place:]] for place, one in enumerate(labelings)],
    }


def shortlist_data(exploration: Exploration, include_rows: bool, commands: Commands | None) -> Data:
    commands, data = commands or _python_commands(exploration), results_data(exploration, include_rows, Memo())
    return data | {
        "candidates": candidates_data(exploration, include_rows),
        "commands": {
            "repeat": commands.repeat if include_rows or not any(map(_HINTS.search, exploration.calls)) else None,
            "refine": [commands.refine(result["number"]) for result in data["results"]],
            "export": commands.export,
        },
    }
