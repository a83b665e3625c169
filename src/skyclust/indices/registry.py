"""Every index, with its direction, its rule for choosing k, and the case in which it has no value."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, SupportsIndex

from skyclust.base.arrays import Floats
from skyclust.base.errors import check_choice
from skyclust.indices import neighbours, pairwise, rules, scatter, splits
from skyclust.indices.batch import Batch
from skyclust.indices.rules import Curve, Rule, Vote, first_passing, jump, largest_bend, smallest_bend, unless_nbclust

LARGER, SMALLER = 1, -1
Formula = Callable[[Batch], Floats]


@dataclass(frozen=True)
class Index:
    name: str
    compute: Formula
    direction: int
    """LARGER or SMALLER: which values are better."""
    undefined_when: str = "its formula has no value for these labels"
    rule: Rule | None = None
    """How it chooses k, if not by its best value."""
    critical: Formula | None = None
    """What its test compares with."""
    needs_neighbours: bool = False
    """Whether it needs partitions with other numbers of clusters."""
    skips_noise: bool = False
    """Whether it can pass over rows labelled -1 by itself."""
    most_rows: int | None = None
    """Its limit, if its time or its memory grows with the square of the rows."""

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """A registered index is pickled by its name, since its formula may be a closure."""
        return (index_named, (self.name,)) if INDICES.get(self.name) is self else super().__reduce_ex__(protocol)

    def vote(self, curve: Curve) -> Vote:
        vote = (self.rule or (rules.largest if self.direction == LARGER else rules.smallest))(curve)
        return vote if vote.n_clusters is not None else replace(vote, reason=vote.reason or self.undefined_when)


def _decided_on(formula: Formula, rule: Rule) -> Rule:
    """Decide on a multiple of the index that cannot overflow, and report the index's own value."""

    def decide(curve: Curve) -> Vote:
        vote, plain = rule(curve._replace(values=formula(curve.batch))), rule(curve)
        return plain if plain.n_clusters == vote.n_clusters else vote

    return decide


_VISITED_ROWS, _SORTED_ROWS = 200_000, 30_000
_SINGLETON = "a cluster has only one row"
_ONE_CENTRE = "all clusters have the same centre"
_NO_SPREAD = "no cluster has any spread"
_SINGULAR = "the clusters are flat in some direction, as with more columns than rows"
_EQUIDISTANT = "all pairs are equally far apart, or no cluster has two rows"
_NOT_A_SPLIT = "the next partition is missing, or is not this one with a cluster of 3 or more rows split"

_BY_CENTRES = [
    Index("calinski_harabasz", scatter.calinski_harabasz, LARGER, _NO_SPREAD),
    Index("davies_bouldin", scatter.davies_bouldin, SMALLER, _ONE_CENTRE),
    Index("coggins_jain", scatter.coggins_jain, LARGER, _ONE_CENTRE),
]
_BY_ROWS = [
    Index("silhouette", pairwise.silhouette, LARGER),
    Index("dbcv", neighbours.dbcv, LARGER, _SINGLETON),
    Index("dsi", pairwise.dsi, LARGER, _SINGLETON),
    Index("cdr", neighbours.cdr, SMALLER, _SINGLETON),
    Index("viasckde", neighbours.viasckde, LARGER, _SINGLETON),
    Index("dunn", pairwise.dunn, LARGER, "clusters have no width, and two of them coincide"),
    Index("cop", neighbours.cop, SMALLER),
]
_BY_SCATTER = [
    Index("ccc", scatter.ccc, LARGER, _NO_SPREAD),
    Index("scott", scatter.scott, LARGER, _SINGULAR, jump),
    Index("marriot", scatter.marriot, SMALLER, _SINGULAR, _decided_on(scatter.relative_marriot, largest_bend)),
    Index("trcovw", scatter.trcovw, SMALLER, "there is only one column", jump),
    Index("tracew", scatter.tracew, SMALLER, rule=largest_bend),
    Index("friedman", scatter.friedman, LARGER, _SINGULAR, jump),
    Index("rubin", scatter.rubin, LARGER, _SINGULAR, smallest_bend),
    Index("ratkowsky", scatter.ratkowsky, LARGER, "every column is constant"),
    Index("ball", scatter.ball, SMALLER, rule=jump),
    Index("dindex", scatter.dindex, SMALLER, rule=unless_nbclust(largest_bend)),
    Index("sdbw", scatter.sdbw, SMALLER, "every column is constant"),
]
_BY_PAIRS = [
    Index("ptbiserial", pairwise.ptbiserial, LARGER, _EQUIDISTANT),
    Index("mcclain", pairwise.mcclain, SMALLER, _EQUIDISTANT),
    Index("hubert", pairwise.hubert, LARGER, _EQUIDISTANT, unless_nbclust(smallest_bend)),
]
_BY_SORTED_PAIRS = [
    Index("cindex", pairwise.cindex, SMALLER, _EQUIDISTANT),
    Index("gamma", pairwise.gamma, LARGER, _EQUIDISTANT),
    Index("gplus", pairwise.gplus, SMALLER),
    Index("tau", pairwise.tau, LARGER, "too many distances are equal"),
]
_BY_STEPS = [
    Index("kl", scatter.kl, LARGER, "a neighbouring partition is missing"),
    Index("hartigan", scatter.hartigan, SMALLER, "the next partition is missing or has no spread", jump),
    Index("sdindex", scatter.sdindex, SMALLER, "two clusters have the same centre"),
    Index("frey", pairwise.frey, LARGER, _NOT_A_SPLIT, rules.frey),
    Index(
        "duda",
        splits.duda,
        LARGER,
        _NOT_A_SPLIT,
        first_passing(lambda batch: splits.duda(batch) - splits.duda_critical(batch)),
        splits.duda_critical,
    ),
    Index(
        "pseudot2",
        splits.pseudot2,
        SMALLER,
        _NOT_A_SPLIT,
        first_passing(splits.pseudot2_margin),
        splits.pseudot2_critical,
    ),
    Index(
        "beale",
        splits.beale,
        SMALLER,
        _NOT_A_SPLIT,
        first_passing(lambda batch: splits.beale_p_value(batch) - splits.BEALE_LEVEL),
        splits.beale_p_value,
    ),
    Index("gap", scatter.gap, LARGER, "it needs a method to run", first_passing(scatter.gap_lead), scatter.gap_lead),
]

INDICES = {
    index.name: index
    for index in [
        *(replace(index, skips_noise=True, most_rows=_VISITED_ROWS) for index in _BY_ROWS),
        *(replace(index, skips_noise=True) for index in _BY_CENTRES),
        *_BY_SCATTER,
        *(replace(index, most_rows=_VISITED_ROWS) for index in _BY_PAIRS),
        *(replace(index, most_rows=_SORTED_ROWS) for index in _BY_SORTED_PAIRS),
        *(replace(index, needs_neighbours=True) for index in _BY_STEPS),
    ]
}

SKYLINE_INDICES = ("silhouette", "dbcv", "dsi", "cdr", "viasckde", "calinski_harabasz")
"""The six of the published exploratory method."""

NBCLUST_INDICES = (
    *("kl", "calinski_harabasz", "hartigan", "ccc", "scott", "marriot", "trcovw", "tracew", "friedman", "rubin"),
    *("cindex", "davies_bouldin", "silhouette", "duda", "pseudot2", "beale", "ratkowsky", "ball", "ptbiserial"),
    *("frey", "mcclain", "dunn", "hubert", "sdindex", "dindex", "sdbw"),
)
"""NbClust's usual 26. Its long list adds gap, gamma, gplus and tau."""

OTHER_RULES: dict[str, Rule] = {
    "hartigan": first_passing(lambda batch: 10 - scatter.hartigan(batch)),
    "marriot": _decided_on(scatter.relative_marriot, rules.smallest),
}
"""The rules of these indices' own authors, which choose worse than NbClust's."""


def index_named(name: str) -> Index:
    check_choice("index", name, INDICES)
    return INDICES[name]
