"""The role of each column of a table: a kind that shapes clusters, its rows' names, or none."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.base.phrases import counted, quoted
from skyclust.columns.identifiers import (
    IGNORE,
    NAME,
    are_ranks,
    is_contact,
    is_named_as_key,
    is_own_output,
    naming_column,
)
from skyclust.columns.kind import KINDS, Column, Declined, Fitted, Inspection, Reader
from skyclust.columns.schema import Schema, Usage, stack
from skyclust.columns.sides import gathered, sort_into_sides
from skyclust.io.cells import is_blank
from skyclust.io.table import LARGEST, Table

_UNSAID = ("numbers", "a matrix")


def _note_unread_cells(seen: Inspection, column: Column, values: Floats) -> None:
    name, table = seen.name, seen.reader.table
    if infinite := int(np.count_nonzero(np.abs(values) >= LARGEST)):
        seen.notes.append(
            f"Column {name!r} has {counted(infinite, 'infinite or absurdly large value')}, read as missing."
        )
    if len(rows := np.flatnonzero(column.unread(seen.reader, values))):
        seen.notes.append(
            f"Column {name!r} holds {column.holds} except for {len(rows):,} of {table.n_rows:,} cells "
            f"(row {table.row_number(rows[0]):,}: {seen.reader.texts_at(name, rows)[0][:40]!r}). "
            "They were read as missing."
        )


def _note_no_answers(reader: Reader, fitted: Sequence[Fitted]) -> list[str]:
    found = {}
    for column, values in fitted:
        if values.ndim == 1 and len(rows := np.flatnonzero(np.isnan(values))):
            cells = reader.texts_at(column.name, rows)
            is_code = {cell: not is_blank(cell) and column.has_meaning(cell) for cell in set(cells)}
            if own := [(row, cell) for row, cell in zip(rows.tolist(), cells, strict=True) if is_code[cell]]:
                found[column.name] = own
    if not found:
        return []
    (row, cell), count = next(iter(found.values()))[0], counted(sum(map(len, found.values())), "cell")
    return [f"Read {count} in {quoted(found)} as no answer (row {reader.table.row_number(row):,}: {cell[:40]})."]


def kind_of(seen: Inspection, role: str | None) -> type[Column]:
    """The first that recognises the column, among those of its role if the user or its type gives one."""
    kinds = sorted(KINDS.values(), key=lambda kind: kind.precedence)
    if role is not None:
        return next((kind for kind in kinds if kind.role == role and kind.recognises(seen)), KINDS[role])
    if seen.reader.table.categories.get(seen.name) and len(seen.levels) > 2:
        return KINDS["ordinal"]
    is_typed = seen.name in seen.reader.table.categories
    if is_typed or (is_named_as_key(seen.name) and not seen.insist and _is_whole(seen)):
        # Such numbers are only the names of levels.
        kinds = [kind for kind in kinds if kind.role == "boolean" or not kind.is_number]
    return next(kind for kind in kinds if kind.recognises(seen))


def _is_whole(seen: Inspection) -> bool:
    cells = seen.reader.cells(seen.name)
    return not np.nansum(cells % 1) if isinstance(cells, np.ndarray) else seen.share(lambda cell: "." in cell) < 0.5


def fit_column(seen: Inspection, role: str | None) -> Fitted:
    """A column in the user's role, or as the first kind that recognises it, with its values. Raises `Declined`."""
    seen.insist |= role is not None
    if (
        not seen.insist
        and seen.name in seen.reader.table.index_columns
        and len(seen.levels) > seen.reader.table.n_rows / 2
    ):
        seen.is_key = True
        raise Declined("it is the table's index")
    column, values = kind_of(seen, role).fit(seen)
    is_usable = np.abs(values) < LARGEST
    usable = values if is_usable.all() else values[is_usable]
    if not len(usable):
        raise Declined(f"it holds no {column.holds}" if seen.insist else "it is empty")
    if (extent := np.ptp(usable)) < 1 / LARGEST:
        raise Declined(f"its values differ by less than {1 / LARGEST:g}" if extent else "it is constant")
    if usable is not values:
        _note_unread_cells(seen, column, values.reshape(len(values), -1)[:, 0])
    return column, values


@dataclass(frozen=True)
class Reading:
    """What the columns of a table were found to mean."""

    schema: Schema
    values: Floats
    unused: dict[str, str]
    """The columns with the role "name" or "ignore"."""
    sides: Sequence[Fitted] = ()
    """The embedded columns beside the schema's."""
    describing: Sequence[str] = ()
    """The columns that were found to be of use only for that."""


def _fit_columns(
    seen_by_name: dict[str, Inspection], roles: dict[str, str], numbers_only: bool
) -> tuple[list[Fitted], dict[str, str]]:
    """Those that can be used, and for each other the reason."""
    fitted, reasons = [], {}
    for name, seen in seen_by_name.items():
        try:
            if is_own_output(name) and not seen.insist and name not in roles:
                raise Declined("it holds labels that skyclust wrote")
            column, values = fit_column(seen, roles.get(name))
            if numbers_only and not column.is_number:
                raise Declined("this search takes only numbers")
            fitted.append((column, values))
        except Declined as reason:
            reasons[name] = str(reason)
    for name in are_ranks([seen for seen in seen_by_name.values() if seen.is_key]):
        fitted.append(fit_column(seen_by_name[name], "number"))
        del reasons[name]
    return fitted, reasons


def fit_schema(
    table: Table, usage: Usage, notes: list[str], literal: bool = False, numbers_only: bool = False, sides: bool = False
) -> Reading:
    """Give each column its role. With `literal`, a number stays a plain number. Embedded columns need `sides`."""
    reader, roles, asked = Reader(table), usage.roles_in(table), set(usage.names(table))
    insist = usage.columns is not None or len(table.columns) == 1
    seen = {
        name: Inspection(reader, name, insist and name in asked, literal, notes if name in asked else [])
        for name in table.columns
    }
    contacts = [name for name, own in seen.items() if not own.insist and name not in roles and is_contact(own)]
    unused = dict.fromkeys(contacts, IGNORE) | {name: role for name, role in roles.items() if role in (NAME, IGNORE)}
    fitted, reasons = _fit_columns(
        {n: own for n, own in seen.items() if n in asked and n not in unused}, roles, numbers_only
    )
    notes += _note_no_answers(reader, fitted)
    if sides:
        others = [own for name, own in seen.items() if name not in asked and name not in unused]
        fitted = gathered(fitted, others, reader, set(roles))
    for kind in KINDS.values() if not literal or {"latitude", "longitude"} & set(roles.values()) else ():
        fitted = kind.combine(fitted, set(roles))
    found = sort_into_sides(fitted, reader, usage, sides)
    fitted, reasons = found.main, reasons | found.reasons
    if NAME not in unused.values():
        left_out = [own for name, own in seen.items() if name not in asked and name not in unused and name not in roles]
        for own in left_out:
            with suppress(Declined, InputError):
                if not own.is_all_numbers:
                    fit_column(own, None)
        if name := naming_column([*(seen[name] for name in reasons), *left_out]):
            unused[name] = NAME
            reasons |= {name: "it names the rows"} if name in reasons else {}
    reasons |= {name: "it holds e-mail addresses or telephone numbers" for name in contacts if name in asked}
    set_aside, by_kind = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for name, reason in reasons.items():
        set_aside[reason].append(name)
    for column, _ in [*fitted, *found.others]:
        by_kind[column.holds] += column.roles
    said = [f"{quoted(names)}: {why}." for why, names in set_aside.items()]
    if not fitted:
        raise InputError(" ".join(["No usable column is left.", *(said or ["Every column is excluded."])]))
    notes += [f"Set aside {reason}" for reason in said]
    notes += [f"Read {quoted(names)} as {what}." for what, names in sorted(by_kind.items()) if what not in _UNSAID]
    notes += found.notes
    columns, read = zip(*fitted, strict=True)
    schema = Schema(columns, tuple(table.columns), reader.numerals.decimal)
    return Reading(schema, stack(read), unused, found.others, found.describing)
