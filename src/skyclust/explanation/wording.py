"""The sentences that terminals and reports share, such as how a clustering relates to the first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints, ratio
from skyclust.base.phrases import listed
from skyclust.explanation.records import Explanation, Relation
from skyclust.indices.agreement import adjusted_mutual_information, contingency

FIRST = Relation("first", "The recommended clustering.")
# Nested and similar are shares of rows that leave room for moved borders. Unrelated is an AMI near chance.
_NESTED, _UNRELATED, _SIMILAR = 0.9, 0.15, 0.75
# Characters that fit on a card.
_LONGEST = 40


def _families(table: Ints) -> dict[int, list[int]]:
    """For each row of the table that has several, the columns that lie mostly in it."""
    homes = table.argmax(axis=0)
    return {int(row): np.flatnonzero(homes == row).tolist() for row in np.flatnonzero(np.bincount(homes) > 1)}


def _sentence(verb: str, parts: list[str], table: Ints) -> str:
    """Name the groups only if that is short."""
    if len(detail := "; ".join(parts)) > _LONGEST:
        detail = f"{table.shape[0]} groups into {table.shape[1]}"
    return f"{verb} clustering 1's {detail}."


def relate(first: Ints, labels: Ints) -> Relation:
    full = contingency(first, labels)
    table = full[:-1, :-1]
    if adjusted_mutual_information(first[None], labels[None])[0, 0] < _UNRELATED:
        return Relation("unrelated", "Unrelated to clustering 1: another way to group the same rows.")
    within_first, within_own = (float(ratio(table.max(axis=axis).sum(), table.sum())) for axis in (0, 1))
    split, merged = _families(table), _families(table.T)
    if within_first >= _NESTED and split and not merged:
        parts = [f"group {whole} into {len(pieces)}" for whole, pieces in split.items()]
        return Relation("splits", _sentence("Splits", parts, table))
    if within_own >= _NESTED and merged and not split:
        parts = [f"groups {listed(list(map(str, pieces)))}" for pieces in merged.values()]
        return Relation("merges", _sentence("Merges", parts, table))
    kept = min(table.max(axis=0).sum(), table.max(axis=1).sum()) + full[-1, -1]
    if not split and not merged and min(within_first, within_own) >= _SIMILAR:
        return Relation(
            "similar", f"The groups of clustering 1, with {1 - kept / full.sum():.0%} of the rows placed otherwise."
        )
    return Relation("overlaps", "Overlaps with clustering 1, but draws its borders elsewhere.")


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
# What fits on a line beside the method.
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
