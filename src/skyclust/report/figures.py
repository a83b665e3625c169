"""A clustering as a Matplotlib figure."""

from typing import TYPE_CHECKING, NamedTuple

from skyclust.base.arrays import Floats, Ints
from skyclust.explanation.records import Explanation
from skyclust.report.palette import COLOURS, NOISE_COLOUR

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "os^Dv"


class Map(NamedTuple):
    points: Floats
    labels: Ints
    axes: tuple[str, str] | None
    """The two columns, if the map shows them as they are."""


def map_figure(explanation: Explanation, shown: Map) -> "Figure":
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # A dollar sign in a column's name must not start a formula.
    with rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(9, 5.5), layout="constrained")
        axes = figure.subplots()
        if explanation.n_noise:
            x, y = shown.points[shown.labels < 0].T
            axes.scatter(x, y, s=8, color=NOISE_COLOUR, marker="x", label="noise")
        for cluster in explanation.clusters:
            shape, colour = divmod(cluster.number, len(COLOURS))
            (x, y), marker = shown.points[shown.labels == cluster.number].T, _MARKERS[shape % len(_MARKERS)]
            axes.scatter(x, y, s=14, color=COLOURS[colour], marker=marker, label=f"{cluster.number}: {cluster.name}")
        axes.set_title(explanation.title)
        if shown.axes:
            axes.set(xlabel=shown.axes[0], ylabel=shown.axes[1])
        else:
            axes.set(xticks=[], yticks=[], xlabel="A projection chosen to show these groups")
        figure.legend(loc="outside right upper", fontsize="x-small")
    return figure
