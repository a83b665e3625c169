"""Every strategy, with how it wants the table."""

from collections.abc import Callable
from dataclasses import dataclass

from skyclust.search import auto, default, paper
from skyclust.search.request import Findings, Request
from skyclust.search.rivals import autoclues, autocluster, automl4clust, joint, ml2dac


@dataclass(frozen=True)
class Strategy:
    search: Callable[[Request], Findings]
    select: str
    """Its default selection."""
    sample_size: Callable[[int], int]
    """The most rows to search, for a number of columns."""
    as_published: bool = False
    """Whether it takes the numeric columns as they are, with no guard against extremes or duplicates."""
    options: tuple[str, ...] = ()


STRATEGIES = {
    "auto": Strategy(auto.search, "coverage", default.sample_size),
    "paper": Strategy(paper.search, "pruned", lambda _: paper.MAX_ROWS, as_published=True),
    "autoclues": Strategy(autoclues.search, "mmr", lambda _: 1000, True, ("evaluations",)),
    "autocluster": Strategy(autocluster.search, "best", lambda _: 2000, True, ("evaluations",)),
    "automl4clust": Strategy(automl4clust.search, "best", lambda _: 2000, True, ("evaluations", "index", "optimiser")),
    "ml2dac": Strategy(ml2dac.search, "best", lambda _: 2000, True, ("evaluations", "warm_starts")),
    "joint": Strategy(joint.search, "top", lambda _: 2000, True, ("evaluations", "size")),
}
