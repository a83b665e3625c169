"""The rows in a page: those that are drawn, with their cells, and every row's number, name and labels, packed."""

import base64
import json
import zlib
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from math import isnan

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.labels import members_by_cluster
from skyclust.base.threads import parallel_map
from skyclust.columns.preparation import Prepared, Searched
from skyclust.explanation.described import Described, text_columns
from skyclust.geometry.space import Space
from skyclust.report.layout import Data
from skyclust.report.memo import Memo

CellText = Callable[[int, float], str]
# More marks only hide each other. Beyond those, each cluster, the noise and the outliers get some of their own.
_DRAWN, _OF_EACH_CLUSTER, _OF_NOISE, _OUTLIERS = 3000, 10, 300, 30
# These keep the page under a few megabytes, and quick to open.
_MOST_PACKED_BYTES, _MOST_LABELS, _MOST_NAMES = 3_000_000, 12_000_000, 200_000
_LONGEST_CELL, _LONGEST_TEXT = 60, 140


def drawn_rows(space: Space, labelings: Sequence[Ints]) -> Ints:
    """Positions among the searched rows, which are in random order."""
    parts = [np.arange(min(space.n_rows, _DRAWN)), np.argsort((space.centred() ** 2).sum(axis=1))[-_OUTLIERS:]]
    for labels in labelings:
        parts += [
            np.flatnonzero(labels < 0)[:_OF_NOISE],
            *(own[:_OF_EACH_CLUSTER] for own in members_by_cluster(labels)),
        ]
    return np.unique(np.concatenate(parts))


def row_numbers(table: Searched, rows: Ints) -> Ints:
    """As the file has them, if it is at hand."""
    return table.source.row_numbers(rows) if isinstance(table, Prepared) else rows + 1


def cell_texts(described: Described) -> CellText:
    """Values repeat, in a column and from one page to the next, and each is put into words once."""

    @cache
    def text(place: int, value: float) -> str:
        shown = (variable := described.schema.variables[place]).plain(value)
        return shown[:_LONGEST_CELL] if isinstance(shown, str) else variable.text(float(f"{shown:.8g}"))

    return text


def drawn_data(table: Searched, described: Described, rows: Ints, columns: Collection[str], text: CellText) -> Data:
    values, places = described.at(rows), {one.name: place for place, one in enumerate(described.schema.variables)}
    texts = {name: table.texts(name, rows) or [] for name in text_columns(table)}
    return {
        "places": rows.tolist(),
        "numbers": row_numbers(table, rows).tolist(),
        "nameColumn": table.name_column,
        "names": table.texts(table.name_column, rows),
        "texts": [(name, [cell[:_LONGEST_TEXT] for cell in cells]) for name, cells in texts.items()],
        "cells": [
            (name, ["" if isnan(value) else text(place, value) for value in values[:, place].tolist()])
            for name, place in places.items()
            if name in columns
        ],
    }


def _packed(content: bytes) -> str:
    return base64.b64encode(zlib.compress(content, 1)).decode()


def _packed_labels(labels: Ints) -> str:
    return _packed(labels.astype("<i1" if labels.max() < 127 else "<i4").tobytes())


def _packed_rows(table: Searched) -> Data:
    rows = np.arange(len(table.positions))
    steps = np.diff(row_numbers(table, rows), prepend=0).astype("<i4")
    names = table.texts(table.name_column, rows) if len(rows) <= _MOST_NAMES else None
    return {"steps": _packed(steps.tobytes()), "names": names and _packed(json.dumps(names).encode())}


def everyone(table: Searched, labelings: Sequence[Ints], memo: Memo) -> Data | None:
    """None if that would be too much for a page."""
    if len(table.positions) * len(labelings) > _MOST_LABELS:
        return None
    rows = memo.get("rows", [table.positions, getattr(table, "source", None)], partial(_packed_rows, table))
    labels = parallel_map(lambda own: memo.get("labels", [own], partial(_packed_labels, own)), labelings)
    return rows | {"labels": labels} if sum(map(len, [rows["steps"], *labels])) <= _MOST_PACKED_BYTES else None
