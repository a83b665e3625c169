"""Columns that say which row it is, and not what it is like: keys, contact details and names."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import MOSTLY, Inspection, words_in
from skyclust.io.table import as_text

NAME, IGNORE = "name", "ignore"
_ENTITIES = (
    "customer|client|user|member|account|store|shop|branch|order|invoice|transaction|ticket|product|item|part|serial|"
    "employee|staff|driver|student|patient|subject|participant|respondent|response|case|record|row|sample|household"
)
_PEOPLE = "customer|cust|client|user|member|account|patient|student|employee|visitor|player|donor|subscriber|person"
_KEY = re.compile(
    r"(?:.* )?(?:id|key|uuid|guid|sku|ssn|isbn|zip|zipcode|postcode|code|fips)|id .*|(?:unnamed|index level|level) \d+"
    rf"|index|idx|row ?names?|(?:.* )?(?:{_ENTITIES}) ?(?:id|no|nr|num|number)"
)
_MAYBE_KEY = re.compile(rf"(?:.* )?(?:no|nr|number)|{_ENTITIES}|resp")
_TELEPHONE_NAME = re.compile(r"\b(?:phone|telephone|tel|mobile|fax|whatsapp)")
_TELEPHONE = re.compile(r"(?:\+|\(?0)[\d ()./-]{7,20}|(?:1[ .-])?\(?\d{3}\)?[ .-]?\d{3}[ .-]\d{4}")
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.[^@\s]+")
_NAME = re.compile(r"\b(?:names?|rownames|title|label|country|player|product|company|school|city|model|brand)\b")
_OWN_OUTPUT = re.compile(r"clustering_\d+(?:_confidence|_unusual|_name)?(?: \(input.*\))?")


def is_own_output(name: str) -> bool:
    return bool(_OWN_OUTPUT.fullmatch(name))


def is_named_as_key(name: str) -> bool:
    return bool(_KEY.fullmatch(words_in(name)))


def is_named_as_entity(name: str, person: bool = False) -> bool:
    """Whether a column says whom or what a row of a log is about."""
    entities = _PEOPLE if person else f"{_PEOPLE}|{_ENTITIES}|device|session|machine|vehicle|sensor"
    return bool(re.fullmatch(rf"(?:{entities}) ?(?:id|key|uuid|no|nr|num|number|name)?|id", words_in(name)))


def is_contact(seen: Inspection) -> bool:
    """E-mail addresses or telephone numbers."""
    if _TELEPHONE_NAME.search(words_in(seen.name)):
        filled = [cell for cell in as_text(seen.reader.cells(seen.name)[:300]) if cell.strip()]
        if (
            np.mean([len(re.findall(r"\d", cell)) >= 7 > len(cell.partition(".")[2]) for cell in filled] or [False])
            > 0.5
        ):
            return True

    if seen.is_all_numbers and not any(cell.startswith(("0", "+")) or " " in cell for cell in seen.spread):
        return False

    def is_telephone(cell: str) -> bool:
        is_decimal_or_date = re.fullmatch(r"\+?\d+\.\d+|\d\d?([./-])\d\d?\1\d{2,4}", cell)
        return bool(_TELEPHONE.fullmatch(cell) and not is_decimal_or_date and len(re.findall(r"\d", cell)) >= 9)

    return seen.share(lambda cell: _EMAIL.fullmatch(cell.strip()) or is_telephone(cell.strip())) >= MOSTLY


def counts_rows(seen: Inspection, known: Floats) -> bool:
    """Whether whole numbers are handed out one to a row, as a measure's never are."""
    n, table = len(known), seen.reader.table
    if n < 10 or known[0] % 1 or "rank" in seen.name.lower() or (known % 1).any():
        return False
    distinct, span = np.unique(known), float(np.ptp(known)) + 1
    if len(distinct) < 0.95 * n:
        return False
    is_dense = (span - 1) * table.n_rows / table.n_represented < 1.05 * len(distinct)
    # Measures spread over this span would collide at least this often.
    never_collides = n * (n - 1) / (2 * span) >= 10 + 5 * (n - len(distinct))
    # A table sorted by a measure rises too, but not at an even pace.
    is_even = np.abs((distinct - distinct[0]) / span - np.arange(len(distinct)) / len(distinct)).max() < 0.12
    rises = n >= 20 and is_even and bool((np.diff(known) > 0).all())
    is_serial = distinct[0] >= 1e9 and is_even and span > 0.3 * distinct[0] and distinct[-1] < 10 * distinct[0]
    is_padded = seen.share(lambda cell: re.fullmatch(r"0\d{3,}", cell.strip())) > 0.05
    return (
        is_dense or never_collides or rises or is_serial or is_padded or bool(_MAYBE_KEY.fullmatch(words_in(seen.name)))
    )


def are_ranks(counters: Sequence[Inspection]) -> list[str]:
    """Of the columns that count rows, those that rank them: a table has a key or two, but may have many rankings."""
    plain = [seen for seen in counters if seen.is_all_numbers and not is_named_as_key(seen.name)]
    unsorted = [seen.name for seen in plain if np.mean(np.diff(seen.reader.numbers(seen.name)) > 0) < 0.9]
    return unsorted if len(unsorted) >= 3 else []


def naming_column(candidates: Iterable[Inspection]) -> str | None:
    """Of the columns that shape nothing, the one that people call the rows by: words before IDs."""
    best: tuple[tuple[bool, ...], str | None] = (), None
    for seen in candidates:
        n_rows, cells = seen.reader.table.n_rows, seen.reader.cells(seen.name)
        if not (seen.is_key or is_named_as_key(seen.name)):
            continue
        # Longer cells are remarks, and cells that often repeat name no row.
        if len(set(cells)) < MOSTLY * n_rows or seen.share(lambda cell: len(cell) > 80 or cell.count(" ") > 7) > 0.1:
            continue
        is_words = seen.share(lambda cell: sum(map(str.isalpha, cell)) > 0.6 * len(cell)) >= MOSTLY
        is_named, is_named_key = bool(_NAME.search(words_in(seen.name))), is_named_as_key(seen.name)
        is_sentences = seen.share(lambda cell: cell.count(" ") > 3) > 0.5 and not is_named
        if not is_sentences:
            is_index = seen.name in seen.reader.table.index_columns
            rank = is_words and is_named, is_words and not is_named_key, is_words, is_named_key and not is_index
            best = max(best, (rank, seen.name), key=lambda pair: pair[0])
    return best[1]
