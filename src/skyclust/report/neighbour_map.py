"""A plane on which rows lie near their neighbours. No flat projection keeps twenty topics or cell types apart."""

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.threads import once
from skyclust.geometry.space import Space
from skyclust.search.embedded import neighbourhood

_ROUNDS, _PULLS, _PUSHES = 250, 4, 8
# In units of the distance at which a push is strongest; a larger step would throw a row across the map.
_LONGEST_STEP, _START_SPREAD = 2.0, 3.0


@once
def neighbour_map(space: Space) -> Floats:
    """Random neighbours pull and random rows push, as in LargeVis (Tang et al., 2016). It knows no labels."""
    near, rng = neighbourhood(space), np.random.default_rng(0)
    (starts, targets, _), axes = near.graph, near.smoother.points
    places = (axes[:, 0] + 1j * axes[:, min(1, axes.shape[1] - 1)]).astype(np.complex64)
    places *= _START_SPREAD / (places.std() or 1.0)
    for rate in np.linspace(0.5, 0.0, _ROUNDS, endpoint=False, dtype=np.float32):
        neighbours = targets[starts[:-1] + (rng.random((_PULLS, len(places))) * np.diff(starts)).astype(int)]
        towards, away = (
            places[neighbours] - places,
            places - places[rng.integers(len(places), size=(_PUSHES, len(places)))],
        )
        squares = away.real**2 + away.imag**2
        pulls, pushes = towards / (1 + towards.real**2 + towards.imag**2), away / ((0.05 + squares) * (1 + squares))
        steps = pulls.sum(axis=0) + 2 * pushes.sum(axis=0)
        places += rate * steps / np.maximum(1, np.abs(steps) / _LONGEST_STEP)
    return np.column_stack([places.real, places.imag]).astype(float)[near.places]
