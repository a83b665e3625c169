"""Which columns of a table are embedded, and so searched apart from the others, and which only describe."""

from dataclasses import dataclass, field, replace

import numpy as np

from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.columns.embedded import Embedded, rows_to_learn
from skyclust.columns.kind import Declined, Fitted, Inspection, Reader
from skyclust.columns.kinds.matrix import Counts, Embedding
from skyclust.columns.kinds.text import Text
from skyclust.columns.schema import Usage, stack
from skyclust.io.matrix import MOST_PLAIN_COLUMNS


@dataclass
class Sides:
    main: list[Fitted]
    """The plain columns, or else one that is embedded."""
    others: list[Fitted] = field(default_factory=list)
    describing: list[str] = field(default_factory=list)
    reasons: dict[str, str] = field(default_factory=dict)
    """Why a column was set aside."""
    notes: list[str] = field(default_factory=list)


def _longest_first(reader: Reader, names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: (-sum(map(len, reader.texts(name))), name))


def gathered(fitted: list[Fitted], left_out: list[Inspection], reader: Reader, fixed: set[str]) -> list[Fitted]:
    """Many columns that are one matrix become one, and embeddings get the text beside them as their caption."""
    if len(fitted) <= MOST_PLAIN_COLUMNS and not any(isinstance(column, Embedding) for column, _ in fitted):
        return fitted
    texts = [column.name for column, _ in fitted if isinstance(column, Text)]
    texts = _longest_first(reader, texts or [seen.name for seen in left_out if Text.recognises(seen)])
    fitted = Embedding.gather(Counts.gather(fitted, fixed), fixed, bool(texts))
    return [
        (replace(column, caption=texts[0]) if texts and isinstance(column, Embedding) else column, values)
        for column, values in fitted
    ]


def _is_poor(plain: list[Fitted]) -> bool:
    """A category or two are groups already, and columns that most rows lack must not decide which rows are searched."""
    if len(plain) <= 2 and all(column.is_flag or not column.is_number for column, own in plain if own.ndim == 1):
        return all(own.ndim == 1 for _, own in plain)
    return bool(np.isnan(stack([values for _, values in plain])).all(axis=1).mean() > 0.5)


def _note_on(column: Embedded) -> list[str]:
    if isinstance(column, Text) and column.model.is_words:
        return [
            "Texts were compared by the words that they share. Comparing their meaning finds better groups in English: "
            "pip install 'skyclust[text]', then text_model='sentences' (--text-model sentences)."
        ]
    if isinstance(column, Embedding) and column.caption:
        return [f"Column {column.caption!r} names the clusters of the embeddings."]
    return [column.note] if isinstance(column, Counts) else []


def sort_into_sides(fitted: list[Fitted], reader: Reader, usage: Usage, several: bool) -> Sides:
    """Learn the embedded columns. Unless there may be `several` sides, they give way to any plain column."""
    plain = [(column, values) for column, values in fitted if not isinstance(column, Embedded)]
    embedded = {column.name: (column, values) for column, values in fitted if isinstance(column, Embedded)}
    texts = _longest_first(reader, [name for name, (column, _) in embedded.items() if isinstance(column, Text)])
    if not usage.text_model.is_words and not texts:
        raise InputError(
            "text_model would have no effect, since no column in use holds sentences in most rows. "
            "Name one with roles={COLUMN: 'text'} (--role COLUMN=text)."
        )
    captions = {column.caption for column, _ in embedded.values() if isinstance(column, Embedding)}
    sides, roles = Sides(plain), usage.roles_in(reader.table)
    for name in [*sorted(embedded.keys() - texts), *texts]:
        column, fingerprints = embedded[name]
        try:
            if name in captions and usage.text_model.is_words and name not in roles:
                sides.describing.append(name)
                continue
            if not several and (plain or sides.others):
                raise Declined(f"it holds {column.holds}, which only the default search takes beside other columns")
            column = replace(column, model=usage.text_model) if isinstance(column, Text) else column
            column = column.learned(reader, rows_to_learn(fingerprints))
            sides.others.append((column, column.read(reader)))
            sides.notes += [note for note in _note_on(column) if note not in sides.notes]
        except Declined as reason:
            sides.reasons |= dict.fromkeys(column.roles, str(reason))
    if sides.others and (not plain or _is_poor(plain)):
        names = [name for column, _ in plain for name in column.roles]
        sides.notes += [f"Used {quoted(names)} only to describe the clusters."] if names else []
        sides.main, sides.describing = [sides.others.pop(0)], [*sides.describing, *names]
    return sides
