"""How a new table differs from the searched one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.base.errors import InputError
from skyclust.base.phrases import counted, quoted
from skyclust.columns.encoder import Encoder
from skyclust.columns.kind import Reader
from skyclust.columns.kinds.number import Quantity

# In standard deviations. Half of one moves many rows across a border, and chance stays under four standard errors.
_SHIFT, _CHANCE = 0.5, 4.0
# A further share of blanks that is worth a note.
_MORE_BLANKS = 0.25
# Notes on more columns than this go unread.
_MOST_NOTES = 8


@dataclass(frozen=True)
class Tally:
    """Of some rows. The tallies of batches add up."""

    n_rows: int
    n_empty: int
    n_known: Ints
    sums: Floats
    unread: list[Counter[str]]
    """Per column, the cells that are filled and yet have no value that the search knew."""

    def __add__(self, other: "Tally") -> "Tally":
        unread = [one + another for one, another in zip(self.unread, other.unread, strict=True)]
        counts = self.n_rows + other.n_rows, self.n_empty + other.n_empty
        return Tally(*counts, self.n_known + other.n_known, self.sums + other.sums, unread)


def tally(encoder: Encoder, reader: Reader, values: Floats) -> tuple[Tally, Bools]:
    """Also marks the rows with an unread cell. Refuses a column in another unit."""
    schema, unread, is_odd = encoder.schema, [], np.zeros(len(values), dtype=bool)
    for column, place in zip(schema.columns, schema.places, strict=True):
        column.check(reader)
        rows = np.flatnonzero(column.unread(reader, values[:, place.start]))
        unread.append(Counter(reader.texts_at(column.name, rows)))
        is_odd[rows] = True
    is_known = ~np.isnan(values)
    # One slip of the keyboard must not pass for a shift.
    sums = np.clip(values, *(encoder.means + np.outer([-10, 10], 1 / encoder.donors.weights))).sum(0, where=is_known)
    return Tally(len(values), int(encoder.is_empty(values).sum()), is_known.sum(axis=0), sums, unread), is_odd


def check_readable(encoder: Encoder, seen: Tally) -> None:
    """A column of numbers may have had one word for blanks, so one word must fill it whole to be refused."""
    for column, place, unread in zip(encoder.schema.columns, encoder.schema.places, seen.unread, strict=True):
        n_read = seen.n_known[place.start]
        if not column.is_open and (unread.total() > n_read if len(unread) > 1 else unread.total() >= 10 > 10 * n_read):
            found = quoted([cell[:40] for cell, _ in unread.most_common(3)])
            raise InputError(f"Column {column.name!r} should hold {column.holds}, but has {found}.")


def _some(notes: Sequence[str], others: str) -> list[str]:
    more = len(notes) - _MOST_NOTES
    return [*notes[:_MOST_NOTES], *([f"{counted(more, 'more column')} {others}."] if more > 0 else [])]


def drift_notes(encoder: Encoder, seen: Tally, n_unusual: int, n_checked: int) -> list[str]:
    """`n_unusual` of `n_checked` rows, which may be a part of those seen."""
    schema, means, shifted, unread = encoder.schema, ratio(seen.sums, seen.n_known), [], []
    shifts = np.abs(means - encoder.means) * encoder.donors.weights * (schema.n_levels == 0) * (not encoder.embedded)
    chance = _CHANCE * np.sqrt(ratio(1.0, seen.n_known, np.inf) + 1 / len(encoder.donors.values))
    for place in sorted(np.flatnonzero(shifts > np.maximum(_SHIFT, chance)), key=lambda place: -shifts[place]):
        variable, both = schema.variables[place], (means[place], encoder.means[place])
        if isinstance(variable, Quantity):
            now, then = (
                variable.text(round(mean, variable.decimals(1 / encoder.donors.weights[place]))) for mean in both
            )
            shifted.append(f"Column {variable.name!r} has shifted: its mean is {now}, and was {then} in the search.")
        else:
            shifted.append(
                f"Column {variable.name!r} has shifted: {both[0]:.0%} are {variable.text(1)}, and {both[1]:.0%} were."
            )
    for column, own, cells in zip(schema.columns, schema.places, seen.unread, strict=True):
        examples = quoted([cell[:40] for cell, _ in cells.most_common(3)]) + ", ..." * (len(cells) > 3)
        what = "a category that the search did not see" if column.is_open else "a cell that cannot be read"
        blank, before = 1 - seen.n_known[own.start] / max(seen.n_rows, 1), encoder.donors.blank_shares[own.start]
        if cells:
            unread.append(f"In {counted(cells.total(), 'row')}, column {column.name!r} has {what}: {examples}.")
        elif blank > before + _MORE_BLANKS and seen.n_rows >= 10:
            unread.append(f"Column {column.name!r} is {blank:.0%} blank, and was {before:.0%} blank in the search.")
    notes = _some(shifted, "shifted") + _some(unread, "had such cells")
    if seen.n_empty:
        lack = encoder.embedded.lack if encoder.embedded else "no value in any column in use"
        notes.append(f"{counted(seen.n_empty, 'row')} had {lack}, and got the label -1.")
    if n_unusual:
        found = f"{n_unusual:,} of {n_checked:,} rows" + " checked" * (n_checked < seen.n_rows)
        notes.append(f"Unusual: {found} ({n_unusual / n_checked:.1%}). About 1% are, in a table like the searched one.")
    return notes
