"""Ordered answers in words: agreement, frequency, sizes and ranges. A value is its level's place in the order."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.errors import InputError
from skyclust.base.phrases import quoted
from skyclust.columns.kind import Condition, Inspection, Reader, Summary, sql_is_among
from skyclust.columns.kinds.category import MOST_LEVELS, level_summaries
from skyclust.columns.kinds.number import Quantity
from skyclust.columns.measures import factor, is_multiplier, is_no_answer, measure_in
from skyclust.io.cells import each_distinct, level_key, looks_numeric, parse_number

_LADDERS = {
    "frequency": "never, almost never|very rarely|hardly ever, rarely|seldom, occasionally, "
    "sometimes|some of the time, "
    "about half the time|half the time, often|frequently|regularly, very often|very frequently, "
    "usually|most of the time|mostly, almost always|nearly always, always|all the time|all of the time",
    "amount": "not at all|none|nothing, very little, a little|slightly|a little bit|not much|few, some|somewhat, "
    "moderately|a moderate amount|a fair amount, quite a bit|quite a lot|quite, a lot|very|much|many, very much, "
    "a great deal|extremely|completely",
    "size": "xxs, xs|extra small|x small|very small|tiny, s|small|sm, m|medium|med|mid|midsize|midsized|regular, "
    "l|large|lg|big, xl|extra large|x large|very large|huge, xxl|2xl|xx large, xxxl|3xl",
    "level": "none, very low|lowest, low|lo, below average|lower middle|medium low, "
    "medium|moderate|average|normal|mid|middle|med, above average|upper middle|medium high, high|hi, "
    "very high|highest|vhigh, critical|urgent|extreme",
    "quality": "terrible|awful, very poor|very bad, poor|bad, below average, fair, average|ok|okay|normal|neutral, "
    "above average, good, very good|great, excellent, outstanding",
    "severity": "none|normal|absent, minimal, mild|slight, moderate, moderately severe, severe, very severe|profound",
    "length": "very short, short, medium, long, very long",
    "enough": "far too little, too little|too low|too few, about right|just right, "
    "too much|too high|too many, far too much",
    "change": "much worse|much less, worse|somewhat worse|less, same|about the same|no change, "
    "better|somewhat better|more, much better|much more",
    "skill": "novice, beginner|basic, intermediate, advanced, expert",
    "tier": "basic, bronze, silver, gold, platinum, diamond",
    "schooling": "none, primary|primary school|elementary, less than high school|some high school, "
    "secondary|secondary school|high school|high school graduate, some college, associate|associate degree, "
    "bachelor|bachelors|bachelor's|bachelor's degree|college|college degree, "
    "master|masters|master's|master's degree|graduate degree, phd|doctorate",
}
_STEPS = {
    name: {word: float(place) for place, step in enumerate(ladder.split(", ")) for word in step.split("|")}
    for name, ladder in _LADDERS.items()
}
_STRENGTHS = {"": 2.0, "moderately": 1.75, "mostly": 1.9, "fairly": 1.6, "rather": 1.5, "quite": 2.25, "very": 3.0}
_STRENGTHS |= dict.fromkeys(["somewhat", "tend to", "partly", "mildly"], 1.25) | {"slightly": 1.0, "a little": 1.0}
_STRENGTHS |= dict.fromkeys(["strongly", "highly"], 3.0) | dict.fromkeys(["extremely", "completely", "totally"], 4.0)
_DENIALS = {"not at all": -4.0, "not": -2.5, "not very": -0.75, "not too": -0.75, "not so": -0.75}
_QUALIFIERS = "|".join(sorted(filter(None, [*_STRENGTHS, *_DENIALS]), key=len, reverse=True))
_ATTITUDE = re.compile(rf"(?:({_QUALIFIERS}) )?(\w+)(?: ({_QUALIFIERS}))?")
_NEUTRAL = re.compile(r"neither\b.*|neutral|undecided|indifferent")
_OPPOSITES = {"oppose": "support", "difficult": "easy", "hard": "easy", "negative": "positive", "false": "true"}
_DAYS = {"hour": 1 / 24, "day": 1.0, "week": 7.0, "month": 30.0, "quarter": 91.0, "year": 365.0}
_PERIODS = {"hourly": "hour", "daily": "day", "annually": "year"} | {f"{name}ly": name for name in _DAYS}
_TIMES = {"": 1.0, "once": 1.0, "twice": 2.0, "once or twice": 1.5, "a few times": 3.0, "several times": 3.5}
_RATE = re.compile(
    rf"(?:(less than|more than|about|at least|almost) )?(.*?) ?(?:(?:an?|per|every) ({'|'.join(_DAYS)})|"
    rf"({'|'.join(_PERIODS)}))(?: or (less|more)(?: often)?)?"
)
_NUMBERED = re.compile(r"\(?(\d{1,2})(?:\)| ?[-.:=)] ?| )\D*")

Scale = Callable[[str], float | None]


def _attitude(key: str) -> tuple[str, float] | None:
    """What is asked about, and how strongly the answer is for it."""
    if _NEUTRAL.fullmatch(key):
        return "", 0.0
    if (found := _ATTITUDE.fullmatch(re.sub(r"^not (\w+) at all$", r"not at all \1", key))) is None:
        return None
    qualifier, word = found[1] or found[3] or "", found[2]
    stem = _OPPOSITES.get(word) or re.sub(r"^(?:dis|un|in(?=effect|secur|adequ|frequ))", "", word)
    return stem, _DENIALS.get(qualifier) or _STRENGTHS[qualifier] * (1 if stem == word else -1)


def _range(key: str, converted: bool = False) -> float | None:
    measure = measure_in("0" if key in ("none", "never") else key)
    if measure is None:
        return None
    value = measure.value(parse_number(measure.low, "."), parse_number(measure.high, "."), ".")
    value *= factor(measure.unit, "") if is_multiplier(measure.unit) and not converted else 1.0
    return value * next((own for main in "sgm" if converted and (own := factor(measure.unit, main)) == own), 1.0)


def _rate(key: str) -> float | None:
    """Times a day."""
    if key in ("never", "rarely", "less often") or (found := _RATE.fullmatch(key)) is None:
        return {"never": 0.0, "rarely": 1e-3, "less often": 1e-3}.get(key)
    times = _TIMES.get(found[2]) or _range(found[2].removesuffix(" times").removesuffix(" days"))
    shade = {"less than": 0.6, "almost": 0.8, "more than": 1.2}.get(found[1], 1.0)
    return times and shade * times / _DAYS[found[3] or _PERIODS[found[4]]]


def _numbered(key: str) -> float | None:
    """As in 1 - Not at all, 2, 3, 4, 5 - Very."""
    return float(found[1]) if (found := _NUMBERED.fullmatch(f"{key} ")) else None


_SCALES: dict[str, Scale] = {name: steps.get for name, steps in _STEPS.items()}
_SCALES |= {"attitude": lambda key: (found := _attitude(key)) and found[1], "rate": _rate}
_SCALES |= {"range": _range, "range in units": lambda key: _range(key, True), "numbered": _numbered}


def _score(scale: str, cell: str) -> float:
    key = level_key(cell)
    if not scale.startswith(("range", "numbered")):
        key = re.sub(r"^\(?\d{1,2} ?[-.:=)]? ?(?=[a-z])", "", key) if scale != "rate" else key
        key = key if scale == "rate" else " ".join(re.sub(r"[_-]", " ", key).split())
    score = _SCALES[scale](key) if scale else None
    return np.nan if score is None else score


def _scale_of(answers: Sequence[str], insist: bool) -> str | None:
    keys, n_plain = list(map(level_key, answers)), sum(map(looks_numeric, answers))
    for scale in _SCALES:
        scores = [_score(scale, answer) for answer in answers]
        if np.isnan(scores).any() or len(set(scores)) < len(scores):
            continue
        stems = {found[0] for key in keys if (found := _attitude(re.sub(r"^[\W\d]+|_", " ", key).strip()))}
        measures = list(filter(None, map(measure_in, keys)))
        is_ranged = insist or (not all(one.is_exact for one in measures) and 2 * n_plain <= len(keys))
        # Numbers before words may be mere codes, and a few bounds among many numbers are a number.
        conditions = {"attitude": len(stems - {""}) == 1, "numbered": insist or 0 < n_plain < len(keys)}
        conditions["range"] = (
            is_ranged and len({one.unit for one in measures if not is_multiplier(one.unit)} - {""}) < 2
        )
        if (conditions | {"range in units": is_ranged}).get(scale, True):
            return scale
    return None


@dataclass(frozen=True)
class Ordinal(Quantity):
    levels: tuple[str, ...] = ()
    scale: str = ""
    """Where the order came from, which also places a level that the search did not see."""

    kind, role, holds, precedence, is_number = "ordinal", "ordinal", "ordered answers", 15, False

    @staticmethod
    def _answers(seen: Inspection) -> list[str]:
        return [spelling for key, (spelling, _) in seen.levels.items() if key == "none" or not is_no_answer(spelling)]

    @classmethod
    def recognises(cls, seen: Inspection) -> bool:
        if seen.is_numeric or len(seen.spread) > 5 * MOST_LEVELS or seen.is_all_numbers:
            return False
        return 3 <= len(answers := cls._answers(seen)) <= MOST_LEVELS and _scale_of(answers, False) is not None

    @classmethod
    def fit(cls, seen: Inspection) -> tuple[Self, Floats]:
        answers = cls._answers(seen)
        if typed := seen.reader.table.categories.get(seen.name):
            column = cls(seen.name, tuple(typed))
        elif scale := _scale_of(answers, True):
            column = cls(seen.name, tuple(sorted(answers, key=lambda answer: _score(scale, answer))), scale)
        else:
            raise InputError(
                f"The order of {quoted(sorted(answers), 6)} in column {seen.name!r} is not known. Number them, as in "
                "'1 first', or pass a data frame in which the column is an ordered category."
            )
        return column, column.read(seen.reader)

    def read(self, reader: Reader) -> Floats:
        known = {level_key(level): float(place) for place, level in enumerate(self.levels)}
        scores = [_score(self.scale, level) for level in self.levels]

        def place(cell: str) -> float:
            if (key := level_key(cell)) in known or not self.scale:
                return known.get(key, known.get(key.removesuffix(".0"), np.nan))
            return float(np.interp(_score(self.scale, cell), scores, np.arange(len(scores))).round())

        return each_distinct(place, reader.texts(self.name))

    def text(self, value: float) -> str:
        return self.levels[int(np.clip(round(value), 0, len(self.levels) - 1))]

    def summaries(self, groups: Sequence[Floats], mean: float, spread: float) -> list[Summary]:
        pairs = zip(
            super().summaries(groups, mean, spread), level_summaries(self, len(self.levels), groups), strict=True
        )
        return [replace(ordered, shares=counted.shares) for ordered, counted in pairs]

    def conditions(self, values: Floats, labels: Ints) -> list[Condition]:
        codes = tuple(map(float, range(len(self.levels))))
        return [Condition(self, "in", part) for cut in range(1, len(codes)) for part in (codes[:cut], codes[cut:])]

    def words(self, condition: Condition) -> str:
        first, last = condition.codes[0], condition.codes[-1]
        if len(condition.codes) <= 2:
            return super().words(condition)
        return f"{self.name} is from {self.text(first)} to {self.text(last)}"

    def sql(self, condition: Condition) -> str:
        return sql_is_among(self.name, list(map(self.text, condition.codes)))

    def settings(self) -> dict[str, Any]:
        return {"levels": self.levels, "scale": self.scale}

    @classmethod
    def from_settings(cls, name: str, settings: dict[str, Any]) -> Self:
        return cls(name, tuple(settings["levels"]), settings["scale"])
