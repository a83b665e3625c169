"""Two coordinates per row, chosen so that a clustering's groups show: for the pages, and as a figure."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.labels import cluster_means
from skyclust.explanation.records import Explanation
from skyclust.exploration.exploration import Exploration, Partition
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.projection import principal_axes
from skyclust.geometry.space import Space
from skyclust.report.pages import COLOURS, NOISE_COLOUR

MAPPED_ROWS = 3000
"""More points only hide each other."""
# With fewer rows, a discriminant plane would show any labels as separate.
_ROWS_PER_DIMENSION, _MOST_DIMENSIONS = 12, 24
# Enough to tell a good plane from a poor one.
_ROWS_TESTED = 500


def _discriminant_plane(points: Floats, labels: Ints) -> Floats:
    """The two directions along which the centres lie farthest apart for the spread within clusters."""
    between = cluster_means(points, labels + 1, labels.max() + 2)[labels + 1]
    within = np.cov((points - between).T) + 0.02 * points.var(axis=0).mean() * np.eye(points.shape[1])
    variances, axes = np.linalg.eigh(within)
    whitener = axes / np.sqrt(variances)
    # Two clusters fix only one direction. A little of the total spread settles the other.
    return points @ whitener @ principal_axes(np.vstack([between, 0.1 * points]) @ whitener, 2).directions


def map_of(space: Space, labels: Ints) -> Floats:
    points = space.components(int(np.clip(space.n_rows // _ROWS_PER_DIMENSION, 2, _MOST_DIMENSIONS)))
    if points.shape[1] == 1:
        return np.column_stack([points, np.random.default_rng(0).uniform(-1, 1, len(points)) * points.std()])
    if points.shape[1] == 2:
        return points

    def agreement(plane: Floats) -> float:
        head = plane[:_ROWS_TESTED]
        return float((labels[nearest(head, head, 6).rows] == labels[: len(head), None]).mean())

    planes = [points[:, :2], _discriminant_plane(points, labels), points[:, [0, 2]], points[:, [1, 2]]]
    return max((plane for plane in planes if plane.shape[1] == 2), key=agreement)


# A cell with fewer rows would give one of them away.
_GRID, _FEWEST_IN_CELL = 20, 3


def finite(values: Floats) -> list[float | None]:
    """JSON has no NaN or infinity."""
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values.tolist()]


def layout(points: Floats, labels: Ints, others: Sequence[Ints], include_rows: bool) -> dict[str, Any]:
    """Coordinates from 0 to 1000. Without rows, each point stands for a cell of a grid that holds several."""
    places = ratio(points - points.min(axis=0), np.ptp(points, axis=0), 0.5)
    if include_rows:
        x, y = (1000 * places).round().astype(int).T
        return {"x": x.tolist(), "y": y.tolist(), "labels": labels.tolist()}
    cells = np.minimum(places * _GRID, _GRID - 1).astype(int) @ [_GRID, 1]
    crowded = np.flatnonzero(np.bincount(cells) >= _FEWEST_IN_CELL)
    commonest = [
        [int(np.bincount(own[cells == cell] + 1).argmax()) - 1 for cell in crowded] for own in (labels, *others)
    ]
    x, y = (np.array(np.divmod(crowded, _GRID)) * 2 + 1) * 500 // _GRID
    return {"x": x.tolist(), "y": y.tolist(), "labels": commonest[0], "others": commonest[1:]}


if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "os^Dv"


class Map(NamedTuple):
    points: Floats
    labels: Ints
    axes: tuple[str, str] | None
    """The two columns, if the map shows them as they are."""


def map_of_partition(exploration: Exploration, partition: Partition) -> Map:
    pool, rows, described = exploration.pool, exploration.table.rows, exploration.described()
    space, labels = (
        pool.spaces[partition.recipe.space] if exploration.has_structure else pool.main,
        partition.labels[rows],
    )
    positions = {one.name: place for place, one in enumerate(described.schema.variables) if one.role == "number"}
    columns = described.schema.in_table_order(space.projection.columns)
    if len(space.projection.features) == 2 == len(columns) and set(columns) <= set(positions):
        points = described.at(rows)[:, [positions[name] for name in columns]]
        # A blank or an extreme value has no place on plain axes. The search saw another value there.
        both = np.hstack([points, space.geometry.points])
        both -= both.mean(axis=0)
        if not np.isnan(points).any() and np.linalg.matrix_rank(ratio(both, np.ptp(both, axis=0)), rtol=1e-6) <= 2:
            return Map(points, labels, (columns[0], columns[1]))
    return Map(map_of(space.geometry, labels), labels, None)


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
