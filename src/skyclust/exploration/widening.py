"""Adding rows of a large table to those that were searched."""

from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.columns.preparation import EMPTY, UNSEARCHED, Prepared
from skyclust.exploration.exploration import Description, Exploration
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.space import Space
from skyclust.model.rules import far_from

_FAR_SHARE = 0.002


def _table_with(table: Prepared, rows: Ints) -> Prepared:
    positions = table.positions.copy()
    positions[rows] = len(table.rows) + np.arange(len(rows))
    searched, is_new = np.append(table.rows, rows), positions != table.positions
    sides = [
        replace(side, rows=searched, positions=np.where(is_new & (side.positions != EMPTY), positions, side.positions))
        for side in table.sides
    ]
    wider = replace(table, rows=searched, positions=positions, sides=sides).attached(table.source)
    assert wider is not None, "a source keeps its length"
    values = wider.values[np.searchsorted(wider.probe.input_rows, wider.rows)]
    if (is_empty := wider.encoder.schema.is_empty(values)[len(table.rows) :]).any():
        positions[rows] = np.where(is_empty, EMPTY, UNSEARCHED)
        return _table_with(replace(table, positions=positions), rows[~is_empty])
    return replace(wider, far_cells=wider.encoder.far_cells(values))


def with_rows(exploration: Exploration, rows: Ints) -> Exploration:
    """Under each candidate, a new row joins the nearest searched one. Far from all, it belongs to no cluster."""
    if not len(rows := rows[exploration.table.positions[rows] == UNSEARCHED]):
        return exploration
    table, pool = _table_with(exploration.table.at_hand(), rows), exploration.pool
    n_before, homes = len(exploration.table.rows), np.array([pool.home(own).space for own in range(len(pool))])
    labels, spaces = np.pad(pool.labels, [(0, 0), (0, len(table.rows) - n_before)]), {}
    for name, space in pool.spaces.items():
        added = space.projection.apply(table.behind(space.side).sample.features[n_before:])
        joined = pool.labels[homes == name][:, nearest(space.geometry.points, added).rows[:, 0]]
        labels[homes == name, n_before:] = np.where(far_from(space.geometry, added, _FAR_SHARE), -1, joined)
        spaces[name] = replace(space, geometry=Space(np.vstack([space.geometry.points, added])))
    pool = replace(pool, spaces=spaces, labels=labels)
    return replace(exploration, table=table, pool=pool, described=Description(table))
