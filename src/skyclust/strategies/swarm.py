"""The particle swarm of the published pipeline, with the habits of Optunity 1.1.1 that shape its results."""

import numpy as np

from skyclust.base.arrays import Floats

PARTICLES, GENERATIONS = 10, 3


def sobol_points(first: int, count: int, n_dimensions: int) -> Floats:
    """Consecutive points of the Sobol sequence in one or two dimensions."""
    directions = np.full((16, 2), 1 << 15)
    for bit in range(1, 16):
        directions[bit] = directions[bit - 1] >> 1
        directions[bit, 1] ^= directions[bit - 1, 1]
    numbers = np.arange(first, first + count)
    gray_bits = ((numbers ^ numbers >> 1)[:, None] >> np.arange(16)) & 1
    return np.bitwise_xor.reduce(gray_bits[:, :, None] * directions, axis=1)[:, :n_dimensions] / 2**16


class Swarm:
    """Ask for `inside()` positions, then `tell` their scores."""

    def __init__(self, lower: Floats, upper: Floats, rng: np.random.Generator) -> None:
        self._lower, self._upper, self._rng = lower, upper, rng
        self._top_speed = 0.7 / GENERATIONS * (upper - lower)
        self._positions = lower + (upper - lower) * sobol_points(int(rng.integers(100, 2001)), PARTICLES, len(lower))
        self._velocities = rng.uniform(-self._top_speed, self._top_speed, self._positions.shape)
        self._best, self._best_score = self._positions[0], -np.inf

    def inside(self) -> Floats:
        """The positions to evaluate. A particle outside the open box loses its turn."""
        return self._positions[((self._positions > self._lower) & (self._positions < self._upper)).all(axis=1)]

    def tell(self, scores: Floats) -> None:
        for position, score in zip(self.inside(), scores, strict=True):
            if score > self._best_score:
                self._best, self._best_score = position, score
        # Optunity's personal best is an alias of the position, so only the swarm's best attracts.
        pull = self._rng.uniform(0, 2, self._positions.shape) * (self._best - self._positions)
        self._velocities = np.clip(self._velocities + pull, -self._top_speed, self._top_speed)
        self._positions = self._positions + self._velocities
