"""The answer to "how many clusters?"."""

import os
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.files import check_not_input
from skyclust.counting.votes import Tally
from skyclust.explanation.wording import without_cells
from skyclust.geometry.space import Space
from skyclust.indices.agreement import contingency
from skyclust.report.maps import MAPPED_ROWS, finite, layout, map_of
from skyclust.report.pages import counts_page, inline_frame, write_page

# The diagram of splits is unreadable beyond this many.
_MOST_STEPS = 60


@dataclass(frozen=True)
class CountChoice:
    """How many clusters a table has.

    Attributes
    ----------
    n_clusters : int
        The estimate; with `method=` or `partitions=`, the majority. 1 means no evidence of clusters.
    labels : array
        One label per input row at that number.
    support : dict
        A weight for each k, adding up to 1.
    at_edge : bool
        Whether the answer lies at an end of the range beyond which k could go.
    method : str
        The leading method, whose `majority`, `votes`, `values`, `counts` and `reasons` these are.
    by_method : dict of Tally
    notes : list of str
        What was done to the table.
    """

    n_clusters: int
    labels: Ints = field(repr=False)
    support: dict[int, float] = field(repr=False)
    at_edge: bool
    method: str
    by_method: dict[str, Tally] = field(repr=False)
    notes: list[str] = field(repr=False)
    is_estimate: bool = field(repr=False)
    """False for a plain vote."""
    _points: Floats = field(repr=False)
    _searched_labels: Ints = field(repr=False)
    _input: str | None = field(repr=False)

    @property
    def majority(self) -> int | None:
        return self.by_method[self.method].majority

    @property
    def votes(self) -> dict[str, int | None]:
        return self.by_method[self.method].votes

    @property
    def values(self) -> dict[str, Floats]:
        return self.by_method[self.method].values

    @property
    def counts(self) -> list[int]:
        """The k that each of an index's `values` belongs to."""
        return self.by_method[self.method].counts

    @property
    def reasons(self) -> dict[str, str]:
        """Why an index abstained."""
        return self.by_method[self.method].reasons

    @property
    def verdict(self) -> str:
        if self.n_clusters == 1:
            return "No evidence of clusters: the rows look like one population."
        rivals = {k: weight for k, weight in self.support.items() if k != self.n_clusters}
        second = max(rivals, key=rivals.__getitem__, default=None)
        how = "by our estimate" if self.is_estimate else f"by the majority of indices on {self.method}"
        sentence = f"The table has {self.n_clusters} clusters, {how} ({self.support[self.n_clusters]:.0%} support)"
        if second is not None and rivals[second] >= 0.25 * self.support[self.n_clusters]:
            sentence += f"; the runner-up is {second} ({rivals[second]:.0%})"
        return sentence + ("; that is the edge of the range, so try a wider one." if self.at_edge else ".")

    def html(self, *, include_rows: bool = True) -> str:
        """The report as text."""
        how = "weighs hundreds of clusterings with a learned model" if self.is_estimate else "is a plain vote"
        data = {
            "verdict": self.verdict,
            "advice": f"The answer {how}. Single indices often disagree, and several nearly always say 2 or 3.",
            "notes": self.notes if include_rows else without_cells(self.notes),
            "includesRows": include_rows,
            "k": self.n_clusters,
            "support": list(self.support.items()),
            "map": _map_data(self._points, self._searched_labels, include_rows),
            "methods": [_method_data(name, tally) for name, tally in self.by_method.items()],
            "leader": list(self.by_method).index(self.method),
        }
        return counts_page(data)

    def report(self, path: str | os.PathLike[str], *, include_rows: bool = True) -> None:
        """Write one HTML file that works offline. With `include_rows=False` it holds no row of the table."""
        check_not_input(path, self._input)
        write_page(path, self.html(include_rows=include_rows))

    def _repr_html_(self) -> str:
        return inline_frame(self.html())


def _tally_sentence(tally: Tally) -> str:
    ranked = sorted((-total, k) for k, total in tally.totals.items() if total)
    return "Votes: " + (", ".join(f"{-total} for k = {k}" for total, k in ranked) or "none in the range") + "."


def _method_data(name: str, tally: Tally) -> dict[str, Any]:
    steps = [np.zeros_like(tally.partitions[0]), *tally.partitions[:_MOST_STEPS]]
    indices = [
        {
            "name": index,
            "values": finite(tally.values[index]),
            "vote": vote.n_clusters or None,
            "remark": vote.reason or ("the edge of its range" if vote.at_edge else ""),
        }
        for index, vote in tally.ballots.items()
    ]
    flows = [contingency(before, after)[:-1, :-1].tolist() for before, after in pairwise(steps)]
    return {"name": name, "counts": tally.counts, "flows": flows, "indices": indices, "summary": _tally_sentence(tally)}


def _map_data(points: Floats, labels: Ints, include_rows: bool) -> dict[str, Any]:
    head = labels[:MAPPED_ROWS]
    return layout(map_of(Space(points[:MAPPED_ROWS]), head), head, [], include_rows)
