"""The role of each column: a kind of field, or something that cannot shape clusters."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.phrases import counted
from skyclust.columns.dates import date_order, is_date
from skyclust.columns.fields import Field
from skyclust.io.cells import is_blank, level_key, looks_numeric, parse_truths, without_unit
from skyclust.io.numbers import NumberReader
from skyclust.io.table import LARGEST, Table, as_text

_MOST_LEVELS = 20
_TYPED_SHARE = 0.8
_CELLS_INSPECTED = 300
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|index|idx|no|nr|number|row)\.?$|^id[\W_]|^unnamed)|[a-z]I[dD]$")


def _is_identifier(name: str, numbers: Floats, share_seen: float) -> bool:
    """Whole numbers that count the rows, or that a name such as 'customer_id' gives away."""
    if len(numbers) < 10 or numbers[0] % 1 or (numbers % 1).any():
        return False
    n_distinct = len(np.unique(numbers))
    if _ID_NAME.search(name) and n_distinct > max(_MOST_LEVELS, len(numbers) / 5):
        return True
    return n_distinct >= 0.95 * len(numbers) and float(np.ptp(numbers)) * share_seen < 1.05 * n_distinct


def _kind_of(cells: Sequence[str]) -> str:
    counts = Counter(without_unit(cells))
    distinct = sorted(counts)
    spread = [cell for cell in distinct[:: len(distinct) // _CELLS_INSPECTED + 1] if not is_blank(cell)]
    weights, is_number = [counts[cell] for cell in spread], [looks_numeric(cell) for cell in spread]
    if not spread or all(is_number):
        return "number"
    if len(spread) <= 20 and not np.isnan(parse_truths(spread)).any():
        return "boolean"
    # One word used throughout, such as "unknown", is a way of writing a blank.
    one_word = is_number.count(False) == 1 and len(spread) > _MOST_LEVELS
    if one_word or np.average(is_number, weights=weights) >= _TYPED_SHARE:
        return "number"
    return "date" if np.average([is_date(cell) for cell in spread], weights=weights) >= _TYPED_SHARE else "category"


def _category(name: str, cells: Sequence[str], insist: bool, notes: list[str]) -> Field | str:
    counts, spellings = Counter[str](), dict[str, str]()
    for cell, count in sorted(Counter(cells).items(), key=lambda item: (-item[1], item[0])):
        key = level_key(cell)
        counts[key] += count
        spellings.setdefault(key, " ".join(cell.split()))
    del counts[""]
    if len(counts) < 2:
        return "it is constant" if counts else "it is empty"
    ranked = sorted(counts, key=lambda level: (-counts[level], level))
    common = [level for level in ranked[:_MOST_LEVELS] if counts[level] > 1]
    covered = sum(counts[level] for level in common)
    if not common or (not insist and 2 * covered < counts.total() and len(counts) > counts.total() / 10):
        return "nearly every cell is different, as in an ID or free text"
    if not insist and 4 * counts.total() < len(cells) and len(counts) > 5:
        return "it is mostly blank, with assorted remarks"
    rare = len(counts) - len(common)
    if rare > 1:
        notes.append(f"Column {name!r} has {rare:,} rare categories, which count as one.")
    return Field(name, "category", tuple(spellings[key] for key in sorted(common if rare > 1 else counts)), rare > 1)


def _note_unread_cells(table: Table, field: Field, values: Floats, notes: list[str]) -> None:
    name, column = field.name, table.columns[field.name]
    if infinite := int(np.count_nonzero(np.abs(values) >= LARGEST)):
        notes.append(f"Column {name!r} has {counted(infinite, 'infinite or absurdly large value')}, read as missing.")
    if not isinstance(column, np.ndarray) and (
        words := [row for row in np.flatnonzero(np.isnan(values)).tolist() if not is_blank(column[row])]
    ):
        notes.append(
            f"Column {name!r} holds {field.kind}s except for {len(words):,} of {len(column):,} cells "
            f"(row {table.row_number(words[0]):,}: {column[words[0]][:40]!r}). They were read as missing."
        )


def assign_role(
    table: Table, name: str, reader: NumberReader, kind: str | None, insist: bool, notes: list[str]
) -> tuple[Field, Floats] | str:
    """A column's field and values, or the reason to set it aside. `insist` keeps what looks like an ID."""
    column, insist = table.columns[name], insist or kind is not None
    kind = kind or ("category" if name in table.categories else None)
    kind = kind or ("number" if isinstance(column, np.ndarray) else _kind_of(column))
    if kind == "category":
        field = _category(name, as_text(column), insist, notes)
        return field if isinstance(field, str) else (field, field.read(table, name, reader))
    order = table.date_order or date_order(name, as_text(column)) if kind == "date" else None
    field = Field(name, kind, date_order=order)
    values = field.read(table, name, reader)
    is_usable = np.abs(values) < LARGEST
    usable = values if is_usable.all() else values[is_usable]
    if not len(usable):
        return f"it holds no {kind}" if insist else "it is empty"
    if usable.min() == usable.max():
        return "it is constant"
    if usable.max() - usable.min() < 1 / LARGEST:
        return f"its values differ by less than {1 / LARGEST:g}"
    if kind == "number" and not insist and _is_identifier(name, usable, table.n_rows / table.n_represented):
        return "it looks like an ID or a row counter"
    if usable is not values:
        _note_unread_cells(table, field, values, notes)
    return field, values
