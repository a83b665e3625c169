"""The parts of an explanation."""

from dataclasses import dataclass, field

from skyclust.columns.kind import Condition, Summary
from skyclust.columns.kinds.text import Phrase
from skyclust.explanation.outcome import Estimate

# Below this coverage or precision, a rule is wrong more often than right.
_SOUND = 0.5


@dataclass(frozen=True)
class Rule:
    conditions: tuple[Condition, ...]
    coverage: float
    """The share of the cluster's rows that meet every condition."""
    precision: float
    """The share of the rows that meet them which are in the cluster."""

    def __str__(self) -> str:
        if not self.coverage or not self.conditions:
            return "no short rule describes it"
        texts = list(map(str, self.conditions))
        text = " and ".join(f"({one})" if " or " in one and len(texts) > 1 else one for one in texts)
        if phrases := [one.variable for one in self.conditions if isinstance(one.variable, Phrase)]:
            text = " or ".join([texts[0], *(f'"{phrase.term}"' for phrase in phrases[1:])])
        return text if min(self.coverage, self.precision) >= _SOUND else f"only roughly: {text}"


class _Standing:
    apart: bool
    stability: float

    @property
    def reproduces(self) -> bool:
        """Hennig (2007) calls a cluster valid from a Jaccard similarity of 0.75."""
        return self.stability >= 0.75

    @property
    def standing(self) -> str:
        return f"{'apart' if self.apart else 'touching'}, {'reproduces' if self.reproduces else 'does not reproduce'}"


@dataclass(frozen=True)
class Cluster(_Standing):
    number: int
    name: str
    size: int
    profile: dict[str, Summary]
    rule: Rule
    typical_rows: tuple[int, ...]
    """Positions in the input, from 0."""
    borderline_rows: tuple[int, ...]
    stability: float
    """The mean Jaccard similarity to the nearest cluster of a refit on a resample."""
    stability_word: str
    apart: bool
    """Whether a gap or a deep dip in density parts it from every other cluster."""
    typical_names: tuple[str, ...] = field(default=(), kw_only=True)
    """What the table calls the typical rows, if it names its rows and is at hand."""
    outcome: Estimate | None = field(default=None, kw_only=True)
    """With `outcome=`, its rate or mean over all the cluster's rows."""


@dataclass(frozen=True)
class ColumnRole:
    name: str
    separation: float
    """From 0 to 1: the share of the information in the labels that this column holds."""
    is_used: bool
    """False for a column that only describes."""
    overall: str


@dataclass(frozen=True)
class Relation:
    kind: str
    """One of first, splits, merges, similar, overlaps and unrelated."""
    text: str


@dataclass(frozen=True)
class Explanation(_Standing):
    title: str
    relation: Relation
    """To the first clustering of the result."""
    columns: tuple[ColumnRole, ...]
    """From the best separating down."""
    matches: dict[str, float]
    """Columns that took no part and yet agree with the clusters, with their AMI."""
    clusters: tuple[Cluster, ...]
    n_noise: int
    stability: float
    stability_word: str
    apart: bool
    """Whether more than three quarters of the clusters are apart."""
