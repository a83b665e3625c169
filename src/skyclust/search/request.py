"""What a strategy is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from skyclust.columns.preparation import Sample
from skyclust.ranking.ranker import Forests, shipped_forest
from skyclust.search.constraints import Constraints
from skyclust.search.pool import Job, Pool


@dataclass(frozen=True)
class Request:
    sample: Sample
    seed: int = 0
    constraints: Constraints = field(default_factory=Constraints)
    metric: str = "euclidean"
    deadline: float | None = None
    """When the search should end, on the clock of `time.perf_counter`."""
    extra_jobs: Callable[[str], Sequence[Job]] = lambda space: ()
    """The user's own algorithms and labelings, to run in the named space."""
    on_progress: Callable[[float], None] = lambda share: None
    forests: Forests = shipped_forest
    """The learned models. A study swaps them to measure out of fold."""
    options: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Findings:
    pool: Pool
    has_structure: bool | None = None
    """None if the strategy does not judge that."""
