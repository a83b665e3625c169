"""A shortlist as the plain data that its report shows."""

import base64
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.labels import largest_only
from skyclust.base.threads import parallel_map
from skyclust.columns.kind import Variable
from skyclust.explanation.records import Cluster, Explanation
from skyclust.explanation.wording import name_method, remarks, verdict, without_cells
from skyclust.exploration.exploration import Exploration
from skyclust.indices.agreement import contingency
from skyclust.indices.registry import INDICES, LARGER, SKYLINE_INDICES
from skyclust.indices.scoring import score_labelings
from skyclust.report.maps import MAPPED_ROWS, finite, layout, map_of_partition

Data = dict[str, Any]
# These keep the page under a few megabytes, and quick to open.
_MOST_RESULTS, _MOST_CLUSTERS, _LISTED, _HOVER_COLUMNS = 30, 500, 100, 6
_MOST_LABEL_BYTES, _MOST_LABELS = 3_000_000, 12_000_000
# Scoring a whole pool for one chart must cost less than the search did.
_SCORED_ROWS, _FEW_CANDIDATES = 300, 150
_QUICK_INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin", "dunn")


@dataclass(frozen=True)
class Commands:
    repeat: str
    refine: Callable[[int], str]
    """The command that searches near a clustering, given its number from 1."""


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


def _cells(exploration: Exploration, explanations: list[Explanation], rows: Ints) -> list[tuple[str, list[str]]]:
    names = {column.name for explanation in explanations[:8] for column in explanation.columns[:_HOVER_COLUMNS]}
    pairs = zip(exploration.described().schema.variables, exploration.described().at(rows).T, strict=True)

    def text(variable: Variable, value: float) -> str:
        shown = "" if np.isnan(value) else variable.plain(value)
        return shown[:40] if isinstance(shown, str) else variable.text(float(f"{shown:.8g}"))

    return [(one.name, [text(one, value) for value in values.tolist()]) for one, values in pairs if one.name in names]


def _candidates(exploration: Exploration) -> Data:
    pool = exploration.pool
    space = pool.main.geometry
    if exploration.scorer.space is not None:
        scores = exploration.scorer.scores(pool, range(len(pool)), exploration.scorer.indices, exploration.scorer.space)
        indices, note = list(exploration.scorer.indices), scores.notes[0]
    else:
        names = SKYLINE_INDICES if len(pool) <= _FEW_CANDIDATES else _QUICK_INDICES
        indices, head = [INDICES[name] for name in names], space.head(_SCORED_ROWS)
        scores = score_labelings(head, pool.labels[:, : head.n_rows], indices)
        note = f"Scored on {head.n_rows} searched rows in the space {pool.main.name!r}."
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
        "shortlisted": [partition.candidate for partition in exploration.partitions],
        "note": note,
    }


def _python_commands(exploration: Exploration) -> Commands:
    return Commands(f"skyclust.{'.'.join(exploration.calls)}", lambda number: f"result.refine(like=[{number - 1}])")


def shortlist_data(exploration: Exploration, include_rows: bool, commands: Commands | None) -> Data:
    table, commands = exploration.table, commands or _python_commands(exploration)
    n_clusters = np.cumsum(
        [min(len(partition.model.label_map), _LISTED) for partition in exploration.partitions[:_MOST_RESULTS]]
    )
    partitions = exploration.partitions[: int(np.count_nonzero(n_clusters <= _MOST_CLUSTERS))]
    listed = [largest_only(partition.labels, _LISTED) for partition in partitions]
    explanations, notes = list(exploration.explanations()[: len(partitions)]), list(table.notes)
    if len(partitions) < len(exploration.partitions):
        notes.append(f"This page shows the first {len(partitions)} of {len(exploration.partitions)} clusterings.")
    mapped = np.unique(table.rows[:MAPPED_ROWS], return_index=True)[1]
    rows = table.rows[mapped]
    is_packed = include_rows and len(partitions) * len(table.positions) <= _MOST_LABELS
    packed = parallel_map(_packed, [partition.labels for partition in partitions]) if is_packed else []
    packed = packed if sum(map(len, packed)) <= _MOST_LABEL_BYTES else []

    def result(position: int) -> Data:
        partition, explanation = partitions[position], explanations[position]
        shown = map_of_partition(exploration, partition)
        placed = layout(shown.points[mapped], listed[position][rows], [other[rows] for other in listed], include_rows)
        if shown.axes and include_rows:
            ends = zip(shown.axes, shown.points[mapped].min(axis=0), shown.points[mapped].max(axis=0), strict=True)
            placed["axes"] = [f"{name}, {low:.4g} to {high:.4g}" for name, low, high in ends]
        return {
            **{name: getattr(explanation, name) for name in ("title", "stability", "stability_word")},
            "nClusters": len(explanation.clusters),
            "nOthers": explanation.n_noise + sum(cluster.size for cluster in explanation.clusters[_LISTED:]),
            "others": "noise" if len(explanation.clusters) <= _LISTED else "in smaller clusters or noise",
            "description": exploration.description(partition.recipe, len(explanation.clusters)),
            "remarks": remarks(explanation, exploration.has_structure),
            "columns": list(map(asdict, explanation.columns)),
            "clusters": [_cluster(cluster, include_rows) for cluster in explanation.clusters[:_LISTED]],
            "map": placed,
            "packedLabels": packed[position] if packed else None,
            "refine": commands.refine(position + 1),
        }

    return {
        "verdict": verdict(exploration.has_structure, len(exploration.partitions)),
        "hasStructure": exploration.has_structure,
        "notes": notes if include_rows else without_cells(notes),
        "includesRows": include_rows,
        "nRows": len(table.positions),
        "rows": rows.tolist() if include_rows else [],
        "cells": _cells(exploration, explanations, rows) if include_rows else [],
        "results": parallel_map(result, range(len(partitions))),
        "counts": [[contingency(one, other).tolist() for other in listed[place:]] for place, one in enumerate(listed)],
        "candidates": _candidates(exploration),
        "command": commands.repeat,
    }
