"""Words in any script, their pieces as fingerprints, and the phrases that can name a cluster."""

import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np
from scipy.sparse import csr_array

N_FINGERPRINTS = 2**22
# A long text shows its subject early, and the cost of one cell must have a bound.
_LONGEST_READ, _LONGEST_WORD = 20_000, 30
# Thai, Lao, Myanmar, Khmer, kana and Han put no spaces between words.
_UNSPACED = re.compile("([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003ffff]+)")
_ADDRESS = re.compile(r"(?<!\S)(?:\S*@|\S*://|www\.)\S*")
_LONG_NUMBER = re.compile(r"\d(?:\D?\d){3}")
_FILLER = re.compile(
    "a|about|after|all|also|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|for|from|get|got|had|has|"
    "have|he|her|hi|his|how|i|if|in|into|is|it|its|just|m|me|my|no|not|of|on|or|our|out|please|re|s|she|should|so|"
    "some|t|than|thanks|that|the|their|them|then|there|these|they|this|to|too|up|us|ve|very|was|we|were|what|when|"
    "where|which|who|why|will|with|would|you|your"
)


class _Letters(dict[int, str]):
    """Letters, their marks and digits stay, a picture is a word of its own, and all else parts words."""

    def __missing__(self, code: int) -> str:
        kind = unicodedata.category(letter := chr(code))
        is_silent = kind == "Cf" or 0xFE00 <= code <= 0xFE0F
        self[code] = "" if is_silent else letter if kind[0] in "LMN" else f" {letter} " if kind == "So" else " "
        return self[code]


_LETTERS = _Letters()


def words_of(text: str) -> list[str]:
    """In a script without spaces, each pair of letters. Addresses and long numbers identify people, and are dropped."""
    text = unicodedata.normalize("NFKC", text[:_LONGEST_READ]).lower()
    text = (_ADDRESS.sub(" ", text) if "@" in text or "://" in text or "www." in text else text).translate(_LETTERS)
    words: list[str] = []
    for place, part in enumerate([text] if text.isascii() else _UNSPACED.split(text)):
        words += [*map("".join, pairwise(part))] or [part] if place % 2 else part.split()
    return [word for word in words if word.isalpha() or not _LONG_NUMBER.search(word) if len(word) <= _LONGEST_WORD]


def count_words(text: str) -> float:
    """About as many as a translation would have."""
    return sum(0.5 if _UNSPACED.match(word) else not word.isdecimal() for word in words_of(text))


def phrases_of(text: str) -> set[str]:
    """Its words and pairs of words, but no numbers."""
    words = words_of(text)
    pairs = (
        first + second[1:] if _UNSPACED.match(first) and first[1:] == second[:-1] else f"{first} {second}"
        for first, second in pairwise(words)
        if not (first.isdecimal() or second.isdecimal())
    )
    return {*(word for word in words if not word.isdecimal()), *pairs}


def appeal_of(phrase: str) -> float:
    """A pair of telling words says more than one, and a filler says little. Beyond English, short words are fillers."""
    fillers = [bool(_FILLER.fullmatch(word)) or (len(word) < 3 and word.isascii()) for word in phrase.split()]
    is_pair = len(fillers) > 1 or (bool(_UNSPACED.match(phrase)) and len(phrase) > 2)
    return 0.35 if all(fillers) else 0.7 if any(fillers) else 1.1 if is_pair else 1.0


def overlap(first: str, second: str) -> bool:
    """Whether two phrases share a word, in any of its forms."""
    if _UNSPACED.match(first):
        return not set(first).isdisjoint(second.replace(" ", ""))
    return any(
        one[:5] == other[:5] or (min(len(one), len(other)) > 2 and (one.startswith(other) or other.startswith(one)))
        for one in first.split()
        for other in second.split()
    )


def _marked(rows: Sequence[Iterable[int]], width: int) -> csr_array:
    lists = list(map(list, rows))
    places = np.fromiter(chain.from_iterable(lists), np.int32)
    ends = np.cumsum([0, *map(len, lists)], dtype=np.int32 if len(places) < 2**31 else np.int64)
    return csr_array((np.ones(len(places), np.float32), places, ends), (len(lists), width))


def incidence(rows: Iterable[Iterable[str]]) -> tuple[csr_array, list[str]]:
    """Which row has which item, and the items."""
    places: dict[str, int] = {}
    numbered = [[places.setdefault(item, len(places)) for item in row] for row in rows]
    return _marked(numbered, len(places)), list(places)


def _fingerprints(word: str) -> set[int]:
    """Of the word, and of every four letters in it, which its other forms and misspellings share."""
    edged = f" {word} "
    pieces = [f"#{word}", *(edged[start : start + 4] for start in range(max(1, len(edged) - 3)))]
    return {zlib.crc32(piece.encode()) % N_FINGERPRINTS for piece in pieces}


def pieces_in(texts: Iterable[str]) -> csr_array:
    """1 where a text has a word or a piece of one, in the column of its fingerprint."""
    has_word, words = incidence(set(words_of(text)) for text in texts)
    pieces = (has_word @ _marked(list(map(_fingerprints, words)), N_FINGERPRINTS)).astype(np.float64)
    pieces.data[:] = 1.0
    return pieces
