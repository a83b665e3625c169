"""The labelled tables of a study: those in a folder, and those of the published comparison of indices."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError
from skyclust.base.hashing import generator
from skyclust.columns.labels import read_labels
from skyclust.io.frames import from_array
from skyclust.io.sources import read_table
from skyclust.io.table import Table

_ENDINGS = re.compile(r"\.(?:(?:csv|tsv|jsonl)(?:\.gz)?|parquet|xlsx)$", re.IGNORECASE)
MAX_ROWS = 1_000_000


@dataclass(frozen=True)
class Labelled:
    group: str
    """The subfolder."""
    name: str
    table: Table
    """Without its labels."""
    truths: Ints
    """One labeling a row."""

    @property
    def n_classes(self) -> int:
        return int(self.truths[0].max()) + 1

    def cut_to(self, max_rows: int | None, seed: int) -> "Labelled":
        if max_rows is None or self.table.n_rows <= max_rows:
            return self
        rows = np.sort(generator(seed, "study rows").permutation(self.table.n_rows)[:max_rows])
        return replace(self, table=self.table.take(rows), truths=self.truths[:, rows])


def read_folder(
    folder: Path, label: str, only: Sequence[str] | None = None, skip: Path | None = None
) -> list[Labelled]:
    """Every table that has the label column. Columns such as `label2` hold further true labelings."""
    if not folder.is_dir():
        raise InputError(f"{str(folder)!r} is not a folder.")
    found = []
    for path in sorted(path for path in folder.rglob("*") if _ENDINGS.search(path.name)):
        group, name = path.parent.relative_to(folder).as_posix(), _ENDINGS.sub("", path.name)
        if (only and not {group, name} & set(only)) or (skip and skip.resolve() in path.resolve().parents):
            continue
        try:
            table = read_table(path).whole(MAX_ROWS)
        except InputError as error:
            raise InputError(f"In {str(path)!r}: {error}") from error
        first = table.spelling_of(label)
        labels = sorted(column for column in table.columns if re.fullmatch(rf"{re.escape(first)}\d*", column))
        if first in labels:
            truths = np.array([read_labels(table.columns[column]) for column in labels])
            if table.n_rows and truths[0].max() < 0:
                raise InputError(f"In {str(path)!r}, the column {first!r} holds no labels.")
            rest = {column: cells for column, cells in table.columns.items() if column not in labels}
            found.append(Labelled("all" if group == "." else group, name, replace(table, columns=rest), truths))
    if not found:
        raise InputError(f"No table in {str(folder)!r} has a column {label!r}. Name the column with --labels.")
    return found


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
