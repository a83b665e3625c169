"""A clustering's picture as a Matplotlib figure."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from skyclust.base.labels import members_by_cluster
from skyclust.columns.kind import Variable
from skyclust.exploration.exploration import Exploration
from skyclust.report.distributions import curves_of
from skyclust.report.maps import MapKind, map_of_clustering
from skyclust.report.pages import COLOURS, NOISE_COLOUR

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MARKERS = "os^Dv"
_BINS, _MOST_TICKS = 40, 8


def _tick(variable: Variable, value: float, _: object) -> str:
    return variable.text(float(f"{value:.12g}"))


def _draw_map(axes: "Axes", exploration: Exploration, position: int, legend: dict[int, tuple[str, str]]) -> None:
    shown, labels = map_of_clustering(exploration, position), exploration.partitions[position].labels
    groups = [shown.points[labels[exploration.table.rows] == label] for label in legend]
    if shown.kind == MapKind.HISTOGRAM:
        names, colours = zip(*legend.values(), strict=True)
        axes.hist([own[~np.isnan(own)] for own in groups], _BINS, stacked=True, color=colours, label=names)
        axes.set_ylabel("rows")
    else:
        for (label, (name, colour)), points in zip(legend.items(), groups, strict=True):
            marker = "x" if label < 0 else _MARKERS[label // len(COLOURS) % len(_MARKERS)]
            axes.scatter(points[:, 0], points[:, 1], s=14, color=colour, marker=marker, label=name)
    for axis, variable in zip((axes.xaxis, axes.yaxis), shown.axes, strict=False):
        axis.set_label_text(variable.name)
        axis.set_major_formatter(partial(_tick, variable))
    if not shown.axes:
        is_flat = shown.kind == MapKind.PROJECTION
        caption = "A projection chosen to show these groups" if is_flat else "Similar rows lie together"
        axes.set(xticks=[], yticks=[], xlabel=caption)


def figure_of(exploration: Exploration, position: int) -> "Figure":
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    explanation, described = exploration.explanations()[position], exploration.described()
    legend = {c.number: (f"{c.number}: {c.name}", COLOURS[c.number % len(COLOURS)]) for c in explanation.clusters}
    # A dollar sign in a column's name must not start a formula.
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(9, 5.5), layout="constrained")
        axes = figure.subplots()
        if curves := curves_of(described):
            members = members_by_cluster(exploration.partitions[position].labels[described.rows])
            for (name, colour), rows in zip(legend.values(), members, strict=False):
                low, median, high = curves.quartiles(rows)
                axes.plot([step.name for step in curves.steps], median, color=colour, label=name)
                axes.fill_between(range(len(median)), low, high, color=colour, alpha=0.15, linewidth=0)
            axes.set_xticks(range(0, len(curves.steps), len(curves.steps) // _MOST_TICKS + 1))
        else:
            _draw_map(
                axes, exploration, position, legend | ({-1: ("noise", NOISE_COLOUR)} if explanation.n_noise else {})
            )
        axes.set_title(explanation.title)
        figure.legend(loc="outside right upper", fontsize="x-small")
    return figure
