"""Exact t-SNE in two dimensions (van der Maaten and Hinton, 2008), for about a thousand rows."""

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.base.kernels import summing_kernel
from skyclust.geometry.space import Space

_PERPLEXITY = 30
_STAGES = ((125, 12.0, 0.5), (375, 1.0, 0.8))
"""Steps, exaggeration and momentum."""


def _affinities(space: Space) -> Floats:
    """Symmetric neighbour probabilities, each row's width found by bisection to give the perplexity."""
    rows, distances = space.neighbours(3 * _PERPLEXITY)
    squared = distances**2 - distances[:, :1] ** 2
    squared /= squared.mean(axis=1, keepdims=True) + 1e-300
    log_precision, wanted = np.zeros((space.n_rows, 1)), np.log(min(_PERPLEXITY, max(rows.shape[1] / 3, 1)))
    for step in 8 * 0.5 ** np.arange(16):
        exponents = np.minimum(squared * np.exp(log_precision), 200.0)
        weights = np.exp(-exponents)
        totals = weights.sum(axis=1, keepdims=True)
        entropy = np.log(totals) + (weights * exponents).sum(axis=1, keepdims=True) / totals
        log_precision += np.where(entropy > wanted, step, -step)
    joint = np.zeros((space.n_rows, space.n_rows), np.float32)
    np.put_along_axis(joint, rows, weights / totals / (2 * space.n_rows), axis=1)
    return np.ascontiguousarray(joint + joint.T)


@summing_kernel
def _forces(joint: Floats, plane: Floats, out: Floats) -> None:
    """Rows of `out`: the pull in x and y, the push in x and y, and the sum of the kernel."""
    one = np.float32(1.0)
    for i in range(joint.shape[0]):
        pull_x = pull_y = push_x = push_y = total = np.float32(0.0)
        x, y = plane[0, i], plane[1, i]
        for j in range(joint.shape[0]):
            dx, dy = x - plane[0, j], y - plane[1, j]
            closeness = one / (one + dx * dx + dy * dy)
            pull, push = joint[i, j] * closeness, closeness * closeness
            pull_x, pull_y, total = pull_x + pull * dx, pull_y + pull * dy, total + closeness
            push_x, push_y = push_x + push * dx, push_y + push * dy
        out[0, i], out[1, i], out[2, i], out[3, i], out[4, i] = pull_x, pull_y, push_x, push_y, total - one


def tsne(space: Space, rng: np.random.Generator) -> Floats:
    joint, rate = _affinities(space), max(space.n_rows / 48, 50)
    plane, forces = rng.normal(0, 1e-4, (2, space.n_rows)).astype(np.float32), np.empty((5, space.n_rows), np.float32)
    for steps, exaggeration, momentum in _STAGES:
        velocity, gains = np.zeros_like(plane), np.ones_like(plane)
        for _ in range(steps):
            _forces(joint, plane, forces)
            gradient = 4 * (exaggeration * forces[:2] - forces[2:4] / forces[4].sum())
            gains = np.maximum(np.where(velocity * gradient < 0, gains + 0.2, gains * 0.8), 0.01)
            velocity = momentum * velocity - rate * gains * gradient
            plane += velocity
    return plane.T.astype(np.float64)
