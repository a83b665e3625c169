"""A table whose samples are in columns, turned so that each is a row."""

from dataclasses import replace

import numpy as np

from skyclust.base.errors import InputError
from skyclust.io.cells import looks_numeric
from skyclust.io.matrix import Matrix
from skyclust.io.table import MAX_COLUMNS, Cells, Source, Table, as_text, concatenate, default_names, distinct_names

_SAMPLE = "sample"


def _whole(source: Source) -> Table:
    batches, n_rows = [], 0
    for batch in source.read(False):
        batches.append(batch)
        if (n_rows := n_rows + batch.n_rows) > MAX_COLUMNS:
            raise InputError(f"Transposed, the table would have more than the limit of {MAX_COLUMNS:,} columns.")
    return concatenate(batches)


def _is_words(cells: Cells) -> bool:
    filled = [] if isinstance(cells, np.ndarray) else list(filter(None, cells))
    return 2 * sum(map(looks_numeric, filled)) < len(filled)


def transposed(source: Source) -> Table:
    """The header names the new rows. The first column names the new columns, unless it is one more sample."""
    table = _whole(source)
    if any(isinstance(cells, Matrix) for cells in table.columns.values()):
        raise InputError("A matrix or a column of vectors cannot be transposed here. In Python, pass its transpose.")
    key = min(table.index_columns, default=next(iter(table.columns)))
    # Numbered probes or genes are whole and all different, where measurements are not.
    cells = as_text(table.columns[key])
    is_numbering = table.has_names and all(map(str.isdecimal, cells)) and len(set(cells)) == len(cells) >= 20
    is_numbering = is_numbering and (key == "x1" or any(word in key.lower() for word in ("id", "gene", "probe")))
    has_key = key in table.index_columns or is_numbering or _is_words(table.columns[key])
    samples = {name: own for name, own in table.columns.items() if name != key or not has_key}
    if not samples or not table.n_rows:
        raise InputError("The table has no samples in its columns, so it cannot be transposed.")
    *names, name_column = distinct_names([*(cells if has_key else default_names(table.n_rows)), _SAMPLE])
    if all(isinstance(own, np.ndarray) for own in samples.values()):
        turned: list[Cells] = list(np.column_stack(list(samples.values())))
    else:
        mark = table.decimal or table.seen_decimal or "."
        texts = [
            [cell.replace(".", mark) for cell in as_text(own)] if isinstance(own, np.ndarray) else own
            for own in samples.values()
        ]
        turned = list(map(list, zip(*texts, strict=True)))
    columns = dict(zip(names, turned, strict=True))
    note = f"Transposed the table: its {len(samples):,} columns are the rows."
    marks = {name: getattr(table, name) for name in ("delimiter", "decimal", "seen_decimal", "date_order")}
    result = Table(columns, len(samples), has_key, notes=[*table.notes, note], **marks)
    if not table.has_names:
        return result
    return replace(result, columns={name_column: list(samples), **columns}, name_column=name_column)
