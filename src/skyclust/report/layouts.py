"""Maps and numbers in the form that the pages' scripts read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints, ratio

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
