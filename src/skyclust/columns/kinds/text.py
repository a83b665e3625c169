"""Sentences, as points by their words or by their meaning, and the phrases that describe groups of them."""

import re
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from skyclust.base.arrays import Floats, Ints, blocks
from skyclust.base.threads import once
from skyclust.columns.embedded import Embedded, Term, Terms
from skyclust.columns.factors import Factors, common_columns, fit_factors
from skyclust.columns.kind import Condition, Declined, Inspection, Reader, words_in
from skyclust.columns.kinds.boolean import Flag
from skyclust.columns.kinds.category import MOST_LEVELS
from skyclust.columns.kinds.number import Number
from skyclust.columns.sentences import TextModel
from skyclust.columns.words import appeal_of, count_words, incidence, overlap, phrases_of, pieces_in, words_of
from skyclust.io.cells import each_distinct, is_blank

_AXES = 96
# Rare words carry the subject, and the later axes of so sparse a matrix are mostly noise.
_RARITY_POWER, _EMPHASIS = 1.5, 1.0
# A word in fewer distinct texts may point to one person, so the model leaves it out, and so do names.
_FEWEST_FOR_MODEL, _FEWEST_FOR_NAMES = 3, 5
_TEXTS_AT_ONCE = 5000
_NOT_PROSE = re.compile(r"\b(?:address|street|names?|url|path|agent)\b")


@once
def _phrases(reader: Reader, source: str) -> tuple[Any, dict[str, int]]:
    """Which row has each phrase that enough texts share, and the column of each."""
    cells = reader.texts(source)
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    has_phrase, phrases = incidence(map(phrases_of, places))
    return has_phrase[[places[cell] for cell in cells]].tocsc(), {one: place for place, one in enumerate(phrases)}


@dataclass(frozen=True)
class Phrase(Term, Flag):
    kind, role, holds, precedence = "phrase", "text", "phrases", 200

    def read(self, reader: Reader) -> Floats:
        has_phrase, places = _phrases(reader, self.source)
        if self.term not in places:
            return np.zeros(has_phrase.shape[0])
        return has_phrase[:, [places[self.term]]].toarray()[:, 0].astype(float)

    @property
    def appeal(self) -> float:
        return appeal_of(self.term)

    def repeats(self, other: Term) -> bool:
        return overlap(self.term, other.term)

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        return [Condition(self, "has", (1.0,))]

    def plain(self, value: float) -> float | str:
        return self.text(value)

    def words(self, condition: Condition) -> str:
        return f'{self.source} has "{self.term}"'


@dataclass(frozen=True)
class Length(Term, Number):
    kind, role, holds, precedence = "text length", "text", "lengths of texts", 200

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        return False

    def read(self, reader: Reader) -> Floats:
        return each_distinct(len, reader.texts(self.source))

    @property
    def appeal(self) -> float:
        return 0.0


def phrases_in(reader: Reader, source: str) -> Terms:
    (has_phrase, places), cells = _phrases(reader, source), reader.texts(source)
    counts = np.diff(has_phrase[list({cell: row for row, cell in enumerate(cells)}.values())].indptr)
    common = sorted(phrase for phrase, place in places.items() if counts[place] >= _FEWEST_FOR_NAMES)
    return Terms(
        has_phrase[:, [places[phrase] for phrase in common]],
        lambda place: Phrase(f"{source}: {common[place]}", source=source, term=common[place]),
        [Length(f"letters in {source}", source=source)],
    )


@dataclass(frozen=True, eq=False)
class Text(Embedded):
    model: TextModel = field(default_factory=TextModel)
    pieces: Ints | None = field(default=None, repr=False)
    """For the model of words, the fingerprint of each piece that it knows."""

    role, holds, precedence = "text", "text", 90

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if seen.is_all_numbers or len(seen.spread) < (4 if seen.insist else MOST_LEVELS):
            return False
        counts = sorted((count for _, count in seen.levels.values()), reverse=True)
        if sum(count for count in counts[:MOST_LEVELS] if count > 1) > 0.8 * sum(counts):
            return False
        if seen.insist:
            return seen.share(lambda cell: count_words(cell) >= 2) > 0.5
        if 2 * sum(counts) <= seen.reader.table.n_rows:
            return False
        # Names of people, products and places are short, and most of their words have capitals.
        least = 10 if _NOT_PROSE.search(words_in(seen.name)) else 4
        return seen.share(lambda cell: count_words(cell) >= max(least, 7 * _is_capitalised(cell))) > 0.5

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        def fingerprint(cell: str) -> float:
            return np.nan if is_blank(cell) else zlib.crc32(cell.encode(errors="replace"))

        seen.is_key = True
        return cls(seen.name), each_distinct(fingerprint, seen.reader.texts(seen.name))

    @property
    def scaling(self) -> str:  # type: ignore[override]
        return "the words of" if self.model.is_words else "the meaning of"

    @property
    def text_column(self) -> str:
        return self.name

    @property
    def lack(self) -> str:
        return f"no {self.name!r}" + ", or no word in it that others share" * self.model.is_words

    def learned(self, reader: Reader, rows: Ints) -> Self:
        return self._learned(reader.texts_at(self.name, rows))

    def _learned(self, texts: Sequence[str]) -> Self:
        if not self.model.is_words:
            vectors = csr_array(self.model.embed(texts))
            return replace(self, factors=fit_factors(vectors, np.ones(vectors.shape[1]), _AXES))
        pieces = pieces_in(texts)
        known, shares = common_columns(pieces, _FEWEST_FOR_MODEL)
        if not len(known):
            raise Declined("its texts have no words in common")
        rarity = np.log((1 + 1 / len(texts)) / shares) ** _RARITY_POWER
        return replace(self, pieces=known, factors=fit_factors(pieces[:, known], rarity, _AXES, _EMPHASIS))

    def _points(self, texts: Sequence[str]) -> Floats:
        rows = pieces_in(texts)[:, self.pieces] if self.model.is_words else csr_array(self.model.embed(texts))
        return self.fitted.apply(rows)

    def read(self, reader: Reader) -> Floats:
        cells = reader.texts(self.name)
        texts = [cell for cell in dict.fromkeys(cells) if not is_blank(cell)]
        points = [self._points(texts[some]) for some in blocks(len(texts), _TEXTS_AT_ONCE)]
        places = {text: place for place, text in enumerate(texts)}
        return np.vstack([*points, np.full(len(self.variables), np.nan)])[[places.get(cell, -1) for cell in cells]]

    def twin(self, reader: Reader, rows: Ints, points: Floats, rng: np.random.Generator) -> Floats:
        """Texts that share a word lie together whatever they are about, so the twin deals the same words out anew."""
        if not self.model.is_words:
            return super().twin(reader, rows, points, rng)
        by_text = list(map(words_of, reader.texts_at(self.name, rows)))
        words = np.array([word for own in by_text for word in own], object)
        texts = list(map(" ".join, np.split(rng.permutation(words), np.cumsum(list(map(len, by_text)))[:-1])))
        with suppress(Declined):
            points = self._learned(texts)._points(texts)
        return points[~np.isnan(points[:, 0])]

    def terms(self, reader: Reader) -> Terms:
        return phrases_in(reader, self.name)

    def settings(self) -> dict[str, Any]:
        return {"model": self.model.settings(), "pieces": self.pieces, "factors": self.fitted.settings()}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, Factors(**settings["factors"]), TextModel.saved(**settings["model"]), settings["pieces"])


def _is_capitalised(cell: str) -> bool:
    words = cell.split()
    return sum(not word[0].islower() and word[0].upper() != word[0].lower() for word in words) > 0.6 * len(words)
