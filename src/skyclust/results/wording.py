"""A clustering in one line."""

from collections.abc import Sequence
from typing import Any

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
    "density_levels": "dense against sparse rows",
}
_MOST_COLUMNS = 6


def name_columns(columns: Sequence[str]) -> str:
    shown = list(columns[:_MOST_COLUMNS])
    if len(columns) > _MOST_COLUMNS:
        shown[-1] = f"{len(columns) - _MOST_COLUMNS + 1:,} more columns"
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"


def name_method(family: str, parameters: dict[str, Any]) -> str:
    settings = [
        f"{name}={value:.3g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in parameters.items()
        if value is not False and name != "n_clusters"
    ]
    return _FAMILY_NAMES.get(family, family) + (f" ({', '.join(settings)})" if settings else "")


def describe(n_clusters: int, family: str, parameters: dict[str, Any], scaling: str, columns: Sequence[str]) -> str:
    return f"{n_clusters} clusters by {name_method(family, parameters)} on {scaling} {name_columns(columns)}"
