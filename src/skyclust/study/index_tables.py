"""The tables of the published comparison of validity indices."""

import csv
from pathlib import Path

import numpy as np

from skyclust.study.tables import Labelled
from skyclust.table.frames import from_array

_GENERATED = (
    *((300, 5, 5), (500, 15, 10), (400, 7, 8), (2000, 10, 15), (500, 9, 12)),
    *((200, 8, 2), (600, 6, 3), (1500, 3, 4), (150, 4, 2), (2000, 4, 7)),
    *((550, 7, 7, 5), (1000, 5, 8, 5), (400, 16, 5, 10), (200, 12, 3, 20), (900, 4, 5, 10)),
    *((500, 11, 2, 20), (150, 6, 9, 5), (100, 8, 2, 35), (300, 3, 4, 10), (250, 5, 3, 20)),
    *((500, 5, 17, 4), (300, 4, 14, 3), (200, 5, 10, 5), (350, 3, 7, 5), (400, 6, 16, 2)),
)
"""Rows, columns, classes and, where they are not balanced, the smallest class's share in percent."""


def generated_tables(seed: int) -> list[Labelled]:
    """The study's seeds and class weights are unpublished. Here classes grow evenly from the smallest."""
    from sklearn.datasets import make_classification

    tables = []
    for number, (n, d, k, *smallest) in enumerate(_GENERATED, 1):
        weights = np.linspace(smallest[0] / 100, 2 / k - smallest[0] / 100, k).tolist() if smallest else None
        X, labels = make_classification(
            n,
            d,
            n_informative=d,
            n_redundant=0,
            n_classes=k,
            n_clusters_per_class=1,
            weights=weights,
            random_state=seed + number,
        )
        tables.append(Labelled("generated", f"set-{number:02}", from_array(X), labels[None]))
    return tables


def marked_tables(folder: Path) -> list[str]:
    """The names with k_study = 1 in the folder's manifest.csv, if it has one."""
    if not (folder / "manifest.csv").is_file():
        return []
    with (folder / "manifest.csv").open(encoding="utf-8-sig", errors="replace", newline="") as manifest:
        return [row["name"] for row in csv.DictReader(manifest) if row.get("k_study") == "1" and "name" in row]
