"""The labelled tables in a folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError
from skyclust.base.hashing import generator
from skyclust.table.given_labels import read_labels
from skyclust.table.reading import read_table
from skyclust.table.table import Table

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
