"""The sentences that terminals and reports share."""

import re
from collections.abc import Sequence
from typing import Any

from skyclust.base.phrases import listed
from skyclust.explanation.records import Explanation

_FAMILY_NAMES = {
    "kmeans": "k-means",
    "kmedoids": "k-medoids",
    "mixture": "Gaussian mixture",
    "modes": "density peaks",
    "ward": "Ward linkage",
    "average": "average linkage",
    "single": "single linkage",
    "genie": "Genie",
    "leiden": "Leiden",
    "merged_leiden": "merged Leiden communities",
    "hdbscan": "HDBSCAN",
    "dbscan": "DBSCAN",
    "optics": "OPTICS",
    "mean_shift": "mean shift",
    "minibatch_kmeans": "mini-batch k-means",
    "affinity_propagation": "affinity propagation",
    "birch": "Birch",
    "merge": "merging two clusters",
    "split": "splitting a cluster",
    "density_levels": "dense against sparse rows",
}
_MOST_COLUMNS = 6


def name_columns(columns: Sequence[str]) -> str:
    shown = list(columns[:_MOST_COLUMNS])
    if len(columns) > _MOST_COLUMNS:
        shown[-1] = f"{len(columns) - _MOST_COLUMNS + 1:,} more columns"
    return listed(shown)


def name_method(family: str, parameters: dict[str, Any]) -> str:
    settings = [
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
        if value is not False and name != "n_clusters"
    ]
    return _FAMILY_NAMES.get(family, family) + (f" ({', '.join(settings)})" if settings else "")


def verdict(has_structure: bool, n_results: int) -> str:
    if not has_structure:
        return "No evidence of clusters: the rows look like one population. What follows are mere segmentations."
    others = f", and compare the {'other' if n_results == 2 else f'other {n_results - 1}'}" if n_results > 1 else ""
    return f"The table has clusters. Start with clustering 1{others}."


def remarks(explanation: Explanation, has_structure: bool) -> list[str]:
    """How a clustering relates to the first, and to the columns that took no part in it."""
    is_plain_first = explanation.relation.kind == "first" and not has_structure
    matches = [
        f"{'Matches' if ami >= 0.8 else 'Partly matches'} the unused column {name!r} (AMI {ami:.2f})."
        for name, ami in explanation.matches.items()
    ]
    return ([] if is_plain_first else [explanation.relation.text]) + matches


def without_cells(notes: Sequence[str]) -> list[str]:
    """Notes quote a cell only in brackets, after its row or line."""
    return [re.sub(r" \(row [\d,]+: .*\)|(?<=\d) \(['\"].*\)", "", note) for note in notes]
