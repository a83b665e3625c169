"""Labels as users have them: numbers or words, with -1 or a blank for noise."""

from typing import Any

import numpy as np

from skyclust.base.arrays import Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.io.cells import is_blank, level_key, looks_numeric, parse_numbers
from skyclust.io.values import texts_of


def read_labels(given: Any) -> Ints:
    """One labeling as cluster numbers from 0, in the order of the labels given."""
    cells = np.asarray(given, dtype=object if isinstance(given, list | tuple) else None)
    if cells.ndim != 1:
        raise InputError(f"A labeling is one label per row, not an array of shape {cells.shape}.")
    if cells.dtype.kind == "i" and len(cells) and cells.min() >= -1 and cells.max() < len(cells):
        # Cluster numbers, the usual case, need no sorting.
        is_used = np.bincount(cells.astype(np.intp) + 1) > 0
        return as_ints(np.append(-1, np.cumsum(is_used[1:]) - 1))[cells.astype(np.intp) + 1]
    if cells.dtype.kind not in "biuf":
        texts = texts_of(cells)
        if all(is_blank(text) or looks_numeric(text) for text in set(texts)):
            cells = parse_numbers([text.replace(",", ".") for text in texts], ".")
        else:
            cells = np.array([level_key(text) for text in texts])
    is_noise = np.isin(cells, ["", "-1", "noise"]) if cells.dtype.kind == "U" else (cells == -1) | np.isnan(cells)
    labels = np.full(len(cells), -1)
    labels[~is_noise] = np.unique(cells[~is_noise], return_inverse=True)[1]
    return as_ints(labels)
