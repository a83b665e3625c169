"""Where each searched row stands in the picture that shows a clustering best."""

from enum import StrEnum
from itertools import combinations
from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio
from skyclust.base.labels import cluster_means
from skyclust.columns.kind import Variable
from skyclust.columns.kinds.number import Quantity
from skyclust.columns.preparation import EMPTY
from skyclust.exploration.exploration import Exploration
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.projection import principal_axes
from skyclust.geometry.space import Space
from skyclust.report.neighbour_map import neighbour_map

# With fewer rows, a discriminant plane would show any labels as separate.
_ROWS_PER_DIMENSION, _MOST_DIMENSIONS = 12, 24
# Enough to tell a good plane from a poor one.
_ROWS_TESTED = 500
# People can read real columns, so a pair of the leading ones may show the groups this much less clearly.
_LEADING_COLUMNS, _PRICE_OF_PLAIN_AXES = 4, 0.02
# On fewer values, rows would hide each other.
_FEWEST_VALUES = 12


class MapKind(StrEnum):
    PROJECTION = "projection"
    NEIGHBOURS = "neighbours"
    COLUMNS = "columns"
    PLACES = "places"
    HISTOGRAM = "histogram"


class Map(NamedTuple):
    kind: MapKind
    points: Floats
    """Across and up, or only across for a histogram. NaN is a blank."""
    axes: tuple[Variable, ...] = ()


def _discriminant_plane(points: Floats, labels: Ints) -> Floats:
    """The two directions along which the centres lie farthest apart for the spread within clusters."""
    between = cluster_means(points, labels + 1, labels.max() + 2)[labels + 1]
    within = np.cov((points - between).T) + 0.02 * points.var(axis=0).mean() * np.eye(points.shape[1])
    variances, axes = np.linalg.eigh(within)
    whitener = axes / np.sqrt(variances)
    # Two clusters fix only one direction. A little of the total spread settles the other.
    return points @ whitener @ principal_axes(np.vstack([between, 0.1 * points]) @ whitener, 2).directions


def _clarity(plane: Floats, labels: Ints) -> float:
    """The share of neighbours on the page that are in the same cluster."""
    head = plane[:_ROWS_TESTED]
    head = np.nan_to_num(ratio(head - np.fmin.reduce(head), np.fmax.reduce(head) - np.fmin.reduce(head)), nan=-0.1)
    return float((labels[nearest(head, head, 6).rows] == labels[: len(head), None]).mean())


def principal_map(space: Space) -> Map:
    points = space.components(2)
    return Map(MapKind.PROJECTION if points.shape[1] == 2 else MapKind.HISTOGRAM, points)


def projected_map(space: Space, labels: Ints) -> Map:
    points = space.components(int(np.clip(space.n_rows // _ROWS_PER_DIMENSION, 2, _MOST_DIMENSIONS)))
    if points.shape[1] <= 2:
        return principal_map(space)
    planes = [points[:, :2], _discriminant_plane(points, labels), points[:, [0, 2]], points[:, [1, 2]]]
    return Map(MapKind.PROJECTION, max((p for p in planes if p.shape[1] == 2), key=lambda p: _clarity(p, labels)))


def _embedded_map(exploration: Exploration, space: Space, side: str) -> Map:
    """A map of neighbours shows clumps even in one population, which would deny the verdict."""
    shown = Map(MapKind.NEIGHBOURS, neighbour_map(space)) if exploration.has_clusters(side) else principal_map(space)
    is_blank = exploration.table.behind(side).positions[exploration.table.rows] == EMPTY
    return shown._replace(points=np.where(is_blank[:, None], np.nan, shown.points))


def map_of_clustering(exploration: Exploration, position: int) -> Map:
    partition, described, rows = exploration.partitions[position], exploration.described(), exploration.table.rows
    if partition.model.encoder.embedded:
        return _embedded_map(
            exploration, partition.model.rule.space, exploration.pool.spaces[partition.recipe.space].side
        )
    variables, values, labels = described.schema.variables, described.at(rows), partition.labels[rows]
    places, carriers = {one.name: place for place, one in enumerate(variables)}, exploration.carriers(partition.recipe)

    def plain(kind: MapKind, chosen: list[int]) -> Map:
        return Map(kind, values[:, chosen], tuple(variables[place] for place in chosen))

    ranked = [places[column.name] for column in exploration.explanations()[position].columns if column.is_used]
    carrying = [place for place in ranked if described.schema.columns[described.schema.owners[place]].name in carriers]
    quantities = [place for place in carrying if isinstance(variables[place], Quantity)]
    by_role = {getattr(variables[place], "role", None): place for place in reversed(quantities[:_LEADING_COLUMNS])}
    if {"longitude", "latitude"} <= by_role.keys():
        return plain(MapKind.PLACES, [by_role["longitude"], by_role["latitude"]])
    if quantities and len(quantities) == len(carrying) <= 2:
        in_table_order = sorted(
            quantities, key=lambda p: carriers.index(variables[p].name) if variables[p].name in carriers else 0
        )
        return plain(MapKind.COLUMNS if len(quantities) == 2 else MapKind.HISTOGRAM, in_table_order)
    # A view can be made to show any cut as a gap, which would deny the verdict.
    projected = projected_map(
        partition.model.rule.space if exploration.has_structure else exploration.pool.main.geometry, labels
    )
    fine = [place for place in quantities[:_LEADING_COLUMNS] if len(np.unique(values[:, place])) >= _FEWEST_VALUES]
    pairs = [plain(MapKind.COLUMNS, list(pair)) for pair in combinations(fine, 2)]
    return max(
        [*pairs, projected], key=lambda one: _clarity(one.points, labels) + _PRICE_OF_PLAIN_AXES * bool(one.axes)
    )
