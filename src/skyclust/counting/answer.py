"""The answer to "how many clusters?"."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.files import check_not_input
from skyclust.counting.votes import Tally
from skyclust.geometry.space import Space
from skyclust.indices.agreement import contingency
from skyclust.report.disclosure import shown_count, without_cells
from skyclust.report.layout import finite, layout
from skyclust.report.maps import projected_map
from skyclust.report.pages import inline_frame, static_page, write_page
from skyclust.report.rows import drawn_rows

# The page maps the answer, the runner-up, and a few more with this much support.
_MOST_LIKELY, _LIKELY = 8, 0.02


class Tallies(NamedTuple):
    leader: str
    by_method: dict[str, Tally]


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
    _tallies: Callable[[], Tallies] = field(repr=False)
    notes: list[str] = field(repr=False)
    is_estimate: bool = field(repr=False)
    """False for a plain vote."""
    _points: Floats = field(repr=False)
    _searched_labels: Ints = field(repr=False)
    _input: str | None = field(repr=False)
    _unforced: int | None = field(default=None, repr=False)
    """The estimate when no range is given."""
    _searched_by_k: dict[int, Ints] = field(default_factory=dict, repr=False)
    """For an estimate, the best labels of the searched rows at each k with support."""

    @property
    def method(self) -> str:
        return self._tallies().leader

    @property
    def by_method(self) -> dict[str, Tally]:
        return self._tallies().by_method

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
        k, free = self.n_clusters, self._unforced or self.n_clusters
        if free == 1:
            forced = f" The range leaves out 1, and within it {k} segments fit best." if k > 1 else ""
            return f"No evidence of clusters: the rows look like one population.{forced}"
        if k != free:
            return f"Within the range given, {k} fits best. Our estimate lies outside it, at {free} clusters."
        rivals = {count: weight for count, weight in self.support.items() if count != k}
        second = max(rivals, key=rivals.__getitem__, default=None)
        # Most indices cannot answer 1, so a vote does not show that there are clusters.
        answer = (
            f"The table has {k} clusters, by our estimate"
            if self.is_estimate
            else f"The indices on {self.method} favour {k} clusters"
        )
        sentence = f"{answer} ({self.support[k]:.0%} support)"
        if second is not None and rivals[second] >= 0.25 * self.support[k]:
            sentence += f"; the runner-up is {second} ({rivals[second]:.0%})"
        advice = "but a wider one gives the same" if self.is_estimate else "so it is no finding: try a wider one"
        return sentence + (f"; that is the edge of the range, {advice}." if self.at_edge else ".")

    def html(self, *, include_rows: bool = True) -> str:
        """The report as text."""
        how = "weighs hundreds of clusterings with a learned model" if self.is_estimate else "is a plain vote"
        by_k = self._searched_by_k | {self.n_clusters: self._searched_labels}
        ranked = sorted(by_k, key=lambda k: (k != self.n_clusters, -self.support[k]))[:_MOST_LIKELY]
        likely = {k: by_k[k] for k in sorted(ranked) if k in ranked[:2] or self.support[k] >= _LIKELY}
        data = {
            "page": "counts",
            "title": self.verdict,
            "table": self._input and os.path.basename(self._input),
            "nRows": len(self.labels),
            "nSearched": len(self._searched_labels),
            "advice": f"The answer {how}. Single indices often disagree, and several nearly always say 2 or 3.",
            "notes": self.notes if include_rows else without_cells(self.notes),
            "includesRows": include_rows,
            "k": self.n_clusters,
            "support": list(self.support.items()),
            "likely": _likely_data(Space(self._points), likely, include_rows),
            "methods": [_method_data(name, tally) for name, tally in self.by_method.items()],
            "leader": list(self.by_method).index(self.method),
        }
        return static_page(data)

    def report(self, path: str | os.PathLike[str], *, include_rows: bool = True) -> None:
        """Write one HTML file that works offline. With `include_rows=False` it holds no row of the table."""
        check_not_input(path, self._input)
        write_page(path, self.html(include_rows=include_rows))

    def _repr_html_(self) -> str:
        return inline_frame(self.html(), [self.verdict])


def _tally_sentence(tally: Tally) -> str:
    ranked = sorted((-total, k) for k, total in tally.totals.items() if total)
    return "Votes: " + (", ".join(f"{-total} for k = {k}" for total, k in ranked) or "none in the range") + "."


def _method_data(name: str, tally: Tally) -> dict[str, Any]:
    indices = [
        {
            "name": index,
            "values": finite(tally.values[index]),
            "vote": vote.n_clusters or None,
            "remark": vote.reason or ("the edge of its range" if vote.at_edge else ""),
        }
        for index, vote in tally.ballots.items()
    ]
    return {"name": name, "counts": tally.counts, "indices": indices, "summary": _tally_sentence(tally)}


def _likely_data(space: Space, likely: dict[int, Ints], include_rows: bool) -> list[dict[str, Any]]:
    """Each k with its map, its sizes, and how the rows of the k before it flow into its clusters."""
    drawn, befores = drawn_rows(space, list(likely.values())), [None, *likely.values()]

    def shown(counts: Ints) -> list[int | None]:
        return [shown_count(count, include_rows) for count in counts.tolist()]

    return [
        {
            "k": k,
            "map": layout(projected_map(space, labels), labels, include_rows, drawn),
            "sizes": shown(np.bincount(labels[labels >= 0])),
            "nNoise": shown_count(int(np.count_nonzero(labels < 0)), include_rows),
            "flows": None if before is None else list(map(shown, contingency(before, labels)[:-1, :-1])),
        }
        for (k, labels), before in zip(likely.items(), befores, strict=False)
    ]
