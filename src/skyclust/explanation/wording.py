"""The sentences that terminals and reports share, such as how a clustering relates to the first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skyclust.base.arrays import Ints, ratio
from skyclust.base.phrases import listed, percent
from skyclust.explanation.records import Explanation, Relation
from skyclust.indices.agreement import adjusted_mutual_information, contingency

FIRST = Relation("first", "The recommended clustering.")
# Nested and similar are shares of rows that leave room for moved borders. Unrelated is an AMI near chance.
_NESTED, _UNRELATED, _SIMILAR = 0.9, 0.15, 0.75
# Less noise than this share of the rows is a few strays.
_WORTH_A_WORD = 0.02
# Characters that fit on a card.
_LONGEST = 40


def nouns(has_structure: bool) -> tuple[str, str]:
    """What to call a result and its parts."""
    return ("clustering", "cluster") if has_structure else ("segmentation", "segment")


def _families(full: Ints) -> dict[int, list[int]]:
    """For each row of a table of counts that has several, the columns that lie mostly in it. Noise is last."""
    homes = np.where(2 * full.max(axis=0) > full.sum(axis=0), full.argmax(axis=0), len(full) - 1)[:-1]
    shared = np.flatnonzero(np.bincount(homes, minlength=len(full))[:-1] > 1)
    return {int(row): np.flatnonzero(homes == row).tolist() for row in shared}


def relate(first: Ints, labels: Ints, has_structure: bool = True) -> Relation:
    full = contingency(first, labels)
    table, leader, group = full[:-1, :-1], f"{nouns(has_structure)[0]} 1", "group" if has_structure else "segment"
    if adjusted_mutual_information(first[None], labels[None])[0, 0] < _UNRELATED:
        return Relation("unrelated", f"Unrelated to {leader}: another way to divide the same rows.")
    lost = full[:-1, -1].sum() / full.sum()

    def nesting(kind: str, parts: list[str], n_before: int, n_after: int) -> Relation:
        """Name the groups only if that is short."""
        named, tally = "; ".join(parts), f"{n_before} of {leader}'s {group}s into {n_after}"
        detail = f"{leader}'s {named}" if len(named) <= _LONGEST else tally
        noise = f", and leaves {percent(lost)} of the rows as noise" if lost >= _WORTH_A_WORD else ""
        return Relation(kind, f"{kind.capitalize()} {detail}{noise}.")

    within_first, within_own = (float(ratio(table.max(axis=axis).sum(), table.sum())) for axis in (0, 1))
    split, merged = _families(full), _families(full.T)
    if within_first >= _NESTED and split and not merged:
        parts = [f"{group} {whole} into {len(pieces)}" for whole, pieces in split.items()]
        return nesting("splits", parts, len(split), sum(map(len, split.values())))
    if within_own >= _NESTED and merged and not split:
        parts = [f"{group}s {listed(list(map(str, pieces)))}" for pieces in merged.values()]
        return nesting("merges", parts, sum(map(len, merged.values())), len(merged))
    moved = 1 - (min(table.max(axis=0).sum(), table.max(axis=1).sum()) + full[-1, -1]) / full.sum()
    if not split and not merged and min(within_first, within_own) >= _SIMILAR:
        noise = f" ({percent(lost)} as noise)" if lost >= _WORTH_A_WORD else ""
        return Relation(
            "similar", f"The {group}s of {leader}, with {percent(moved)} of the rows placed otherwise{noise}."
        )
    return Relation("overlaps", f"Overlaps with {leader}, but draws its borders elsewhere.")


def distinct_title(explanation: Explanation, taken: Sequence[str]) -> str:
    """Where the columns are the same, the sizes differ. That of a small cluster may be a secret."""
    titles = [explanation.title, f"{explanation.title}, the largest with {explanation.clusters[0].size:,} rows"]
    return next((title for title in titles if title not in taken), f"{titles[1]} (number {len(taken) + 1})")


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
    "pieces": "wide gaps",
    "many": "many small clusters",
    "smoothed": "smoothed k-means",
    "communities": "Leiden communities",
    "centres": "k-means of smoothed rows",
    "latent_classes": "latent classes",
    "hints": "your hints",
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
