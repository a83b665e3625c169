"""What the clusterings of one result share."""

from collections.abc import Sequence
from dataclasses import dataclass

from skyclust.base.threads import threads
from skyclust.explanation.records import Explanation
from skyclust.indices.registry import Index
from skyclust.results.explained import explanations_of
from skyclust.results.picks import Pick
from skyclust.results.run import Run


@dataclass
class Shortlist:
    run: Run
    picks: Sequence[Pick]
    indices: Sequence[Index]
    scored_in: str | None
    """The one space of all scores, or None if each clustering is scored in its own."""
    calls: tuple[str, ...]
    """The Python calls that led here."""
    known_explanations: Sequence[Explanation] | None = None

    def explanations(self) -> Sequence[Explanation]:
        if self.known_explanations is None:
            with threads(self.run.n_jobs):
                self.known_explanations = explanations_of(self.run, self.picks)
        return self.known_explanations
