"""Sums, extremes and counts of a log's rows by key. Those of its parts merge into those of the whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.threads import parallel_map
from skyclust.io.table import Cells, as_text

FOLDS = {"sum": (np.add, 0.0), "least": (np.minimum, np.inf), "most": (np.maximum, -np.inf)}
# With no more, a count for every key and level costs less than hashing their pairs.
_FEW_LEVELS = 16


def as_keys(cells: Cells) -> Any:
    """Arrow's text without outer spaces, or its integers, which are quicker. A blank is null."""
    import pyarrow as pa
    from pyarrow import compute

    if isinstance(cells, np.ndarray) and (np.abs(cells) < 2**53).all() and (np.rint(cells) == cells).all():
        return pa.array(cells.astype(np.int64))
    texts = compute.utf8_trim_whitespace(pa.array(list(as_text(cells)), pa.large_string()))
    return compute.if_else(compute.equal(texts, ""), None, texts)


def _encoded(parts: Sequence[Any]) -> tuple[Any, Ints]:
    """The distinct keys in order of first appearance, and each one's place among them."""
    import pyarrow as pa

    is_mixed = len({part.type for part in parts}) > 1
    if is_mixed:
        # Few keys are then turned into text.
        parts = [part.dictionary_encode() for part in parts]
        distinct, places = _encoded([part.dictionary.cast(pa.large_string()) for part in parts])
        starts = np.cumsum([0, *(len(part.dictionary) for part in parts)])
        own = [part.indices.to_numpy() + start for part, start in zip(parts, starts, strict=False)]
        return distinct, places[np.concatenate(own)]
    coded = pa.concat_arrays(list(parts)).dictionary_encode()
    return coded.dictionary, coded.indices.to_numpy()


@dataclass(frozen=True)
class Pairs:
    """How often a key came with a level of one column."""

    owners: Ints
    places: Ints
    """Among the levels."""
    counts: Floats
    levels: Any

    @classmethod
    def of(cls, levels: Any) -> "Pairs":
        rows = np.flatnonzero(levels.is_valid().to_numpy(zero_copy_only=False))
        coded = levels.drop_null().dictionary_encode()
        return cls(rows, coded.indices.to_numpy(), np.broadcast_to(1.0, len(rows)), coded.dictionary)


def _merged_pairs(parts: Sequence[Pairs], owners: Sequence[Ints]) -> Pairs:
    import pyarrow as pa

    levels, places = _encoded([part.levels for part in parts])
    by_part = np.split(places, np.cumsum([len(part.levels) for part in parts]))
    cells = [
        own[part.owners].astype(np.int64) * len(levels) + renamed[part.places]
        for part, own, renamed in zip(parts, owners, by_part, strict=False)
    ]
    weights = np.concatenate([part.counts for part in parts])
    if len(levels) <= _FEW_LEVELS:
        counts = np.bincount(np.concatenate(cells), weights)
        counts = counts[distinct := np.flatnonzero(counts)]
    else:
        found, cell_of = _encoded(list(map(pa.array, cells)))
        distinct, counts = found.to_numpy(), np.bincount(cell_of, weights, len(found))
    key_of, level_of = np.divmod(distinct, max(len(levels), 1))
    return Pairs(key_of.astype(np.int32), level_of.astype(np.int32), counts, levels)


@dataclass(frozen=True)
class Totals:
    """Keys may repeat until they are merged."""

    keys: Any
    figures: dict[tuple[str, str, str], Floats]
    """By column, by what they are, and by how they fold: "sum", "least" or "most"."""
    pairs: dict[str, Pairs]
    n_keyless: int
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.keys)


def merged(parts: Sequence[Totals]) -> Totals:
    keys, places = _encoded([part.keys for part in parts])
    owners = np.split(places, np.cumsum(list(map(len, parts)))[:-1])

    def fold(name: tuple[str, str, str]) -> Floats:
        operation, start = FOLDS[name[2]]
        out = np.full(len(keys), start)
        for part, own in zip(parts, owners, strict=True):
            operation.at(out, own, part.figures[name])
        return out

    figures = dict(zip(parts[0].figures, parallel_map(fold, parts[0].figures), strict=True))
    pairs = {name: _merged_pairs([part.pairs[name] for part in parts], owners) for name in parts[0].pairs}
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    return Totals(keys, figures, pairs, sum(part.n_keyless for part in parts), notes)
