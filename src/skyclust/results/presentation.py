"""A shortlist as the plain data that its report shows."""

import base64
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints, ratio
from skyclust.base.labels import largest_only
from skyclust.base.threads import parallel_map
from skyclust.explanation.records import Cluster, Explanation
from skyclust.indices.agreement import contingency
from skyclust.indices.registry import INDICES, LARGER, SKYLINE_INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.report.maps import Map, finite, layout, map_of
from skyclust.results.picks import Pick
from skyclust.results.records import as_document
from skyclust.results.run import Run
from skyclust.results.shortlisted import Shortlist
from skyclust.results.wording import name_method, remarks, verdict, without_cells

Data = dict[str, Any]
_MOST_RESULTS, _MOST_CLUSTERS = 30, 500
_LISTED = 100
_MAPPED_ROWS, _HOVER_COLUMNS = 3000, 6
_MOST_LABEL_BYTES, _MOST_LABELS = 3_000_000, 12_000_000
_SCORED_ROWS, _FEW_CANDIDATES = 300, 150
_QUICK_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin", "dunn")


@dataclass(frozen=True)
class Commands:
    repeat: str
    refine: Callable[[int], str]
    """The command that searches near a clustering, given its number from 1."""


def map_of_pick(run: Run, pick: Pick) -> Map:
    home, labels = run.pool.home(pick.candidate).space, pick.labels[run.rows]
    home = home if run.has_structure() else run.pool.main_space
    described, projection = run.described(), run.pool.projections[home]
    positions = {field.name: place for place, field in enumerate(described.fields) if field.kind == "number"}
    columns = run.carriers(home)
    if len(projection.features) == 2 == len(columns) and set(columns) <= set(positions):
        points = described.at(run.rows)[:, [positions[name] for name in columns]]
        # A blank or an extreme value has no place on plain axes. The search saw another value there.
        both = np.hstack([points, run.pool.spaces[home].points])
        both -= both.mean(axis=0)
        if not np.isnan(points).any() and np.linalg.matrix_rank(ratio(both, np.ptp(both, axis=0)), rtol=1e-6) <= 2:
            return Map(points, labels, (columns[0], columns[1]))
    return Map(map_of(run.pool.spaces[home], labels), labels, None)


def _cluster(cluster: Cluster, include_rows: bool) -> Data:
    profile = [
        {"text": summary.text, "contrast": round(summary.contrast, 2), "isNumber": summary.shares is None}
        for summary in cluster.profile.values()
    ]
    rule = {"text": str(cluster.rule), "coverage": cluster.rule.coverage, "precision": cluster.rule.precision}
    hidden: Data = {} if include_rows else {"typical_rows": [], "borderline_rows": []}
    return vars(cluster) | {"profile": profile, "rule": rule} | hidden


def _packed(labels: Ints) -> str:
    narrow = labels.astype("<i1" if labels.max() < 127 else "<i4")
    return base64.b64encode(zlib.compress(narrow.tobytes(), 1)).decode()


def _cells(run: Run, explanations: list[Explanation], rows: Ints) -> list[tuple[str, list[str]]]:
    names = {column.name for explanation in explanations[:8] for column in explanation.columns[:_HOVER_COLUMNS]}
    pairs = zip(run.described().fields, run.described().at(rows).T, strict=True)

    def short(value: float, kind: str) -> float:
        return float(f"{value:.8g}") if kind == "number" else value

    return [
        (f.name, [f.text(short(v, f.kind))[:40] for v in values.tolist()]) for f, values in pairs if f.name in names
    ]


def _candidates(shortlist: Shortlist) -> Data:
    pool = shortlist.run.pool
    space = pool.spaces[pool.main_space]
    if shortlist.scored_in is not None:
        scores = shortlist.run.scores(range(len(pool)), shortlist.indices, shortlist.scored_in)
        indices, note = list(shortlist.indices), scores.notes[0]
    else:
        names = SKYLINE_INDICES if len(pool) <= _FEW_CANDIDATES else _QUICK_INDICES
        indices, head = [INDICES[name] for name in names], space.head(_SCORED_ROWS)
        scores = score_labelings(head, pool.labels[:, : head.n_rows], indices)
        note = f"Scored on {head.n_rows} searched rows in the space {pool.main_space!r}."
    shown = [{"name": i.name, "direction": i.direction, "values": finite(scores[i.name])} for i in indices]
    if pool.judgement is not None:
        shown.insert(1, {"name": "learned rank", "direction": LARGER, "values": finite(pool.judgement.merit)})
    counts = (pool.labels.max(axis=1) + 1).tolist()
    return {
        "indices": shown,
        "descriptions": [
            f"{k} by {name_method(r.family, r.parameters)}, {r.space}"
            for k, r in zip(counts, pool.recipes, strict=True)
        ],
        "shortlisted": [pick.candidate for pick in shortlist.picks],
        "note": note,
    }


def _python_commands(shortlist: Shortlist) -> Commands:
    return Commands(f"skyclust.{'.'.join(shortlist.calls)}", lambda number: f"result.refine(like=[{number - 1}])")


def shortlist_data(shortlist: Shortlist, include_rows: bool, commands: Commands | None) -> Data:
    run, commands = shortlist.run, commands or _python_commands(shortlist)
    n_clusters = np.cumsum([min(len(pick.numbering), _LISTED) for pick in shortlist.picks[:_MOST_RESULTS]])
    picks = shortlist.picks[: int(np.count_nonzero(n_clusters <= _MOST_CLUSTERS))]
    listed = [largest_only(pick.labels, _LISTED) for pick in picks]
    explanations, notes = list(shortlist.explanations()[: len(picks)]), list(run.notes)
    if len(picks) < len(shortlist.picks):
        notes.append(f"This page shows the first {len(picks)} of {len(shortlist.picks)} clusterings.")
    mapped = np.unique(run.rows[:_MAPPED_ROWS], return_index=True)[1]
    rows = run.rows[mapped]
    is_packed = include_rows and len(picks) * len(run.positions) <= _MOST_LABELS
    packed = parallel_map(_packed, [pick.labels for pick in picks]) if is_packed else []
    packed = packed if sum(map(len, packed)) <= _MOST_LABEL_BYTES else []

    def result(position: int) -> Data:
        pick, explanation = picks[position], explanations[position]
        shown = map_of_pick(run, pick)
        placed = layout(shown.points[mapped], listed[position][rows], [other[rows] for other in listed], include_rows)
        if shown.axes and include_rows:
            ends = zip(shown.axes, shown.points[mapped].min(axis=0), shown.points[mapped].max(axis=0), strict=True)
            placed["axes"] = [f"{name}, {low:.4g} to {high:.4g}" for name, low, high in ends]
        return {
            **{name: getattr(explanation, name) for name in ("title", "stability", "stability_word")},
            "nClusters": len(explanation.clusters),
            "nOthers": explanation.n_noise + sum(cluster.size for cluster in explanation.clusters[_LISTED:]),
            "others": "noise" if len(explanation.clusters) <= _LISTED else "in smaller clusters or noise",
            "description": run.description(pick.candidate),
            "remarks": remarks(explanation, run.has_structure()),
            "columns": as_document(explanation.columns),
            "clusters": [_cluster(cluster, include_rows) for cluster in explanation.clusters[:_LISTED]],
            "map": placed,
            "packedLabels": packed[position] if packed else None,
            "refine": commands.refine(position + 1),
        }

    return {
        "verdict": verdict(run.has_structure(), len(shortlist.picks)),
        "hasStructure": run.has_structure(),
        "notes": notes if include_rows else without_cells(notes),
        "includesRows": include_rows,
        "nRows": len(run.positions),
        "rows": rows.tolist() if include_rows else [],
        "cells": _cells(run, explanations, rows) if include_rows else [],
        "results": parallel_map(result, range(len(picks))),
        "counts": [[contingency(one, other).tolist() for other in listed[place:]] for place, one in enumerate(listed)],
        "candidates": _candidates(shortlist),
        "command": commands.repeat,
    }
