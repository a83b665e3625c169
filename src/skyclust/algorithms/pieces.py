"""The pieces of a table that gaps set apart, each gap far wider than any step between neighbours in the piece."""

from typing import NamedTuple

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.kernels import kernel
from skyclust.base.labels import renumber
from skyclust.base.threads import once
from skyclust.geometry.space import Space

# Fewer rows than this are strays, and pieces may leave only this share of them.
_SMALLEST, _STRAY_SHARE = 6, 0.02
# Along a thin curve of n rows, the longest step is r times the next about 6 / n^(r - 1) of the time.
_CHANCE = 0.002
# The clearance that a gap needs in a large piece, and the most that a small one is asked for.
_LEAST, _AMPLE = 2.0, 2.9
# As on a rating scale.
_FEW_VALUES = 6


class Pieces(NamedTuple):
    labels: Ints
    """All 0 if the rows hang together. Strays are noise."""
    clearance: float
    """The least ratio of a piece's gap to its own longest step; 0 for one piece."""


@kernel
def _finest(children: Ints, heights: Floats, sizes: Ints, clearances: Floats, labels: Ints) -> None:
    """A node splits if each child is set apart, splits itself, or is strays. A piece's label is its node."""
    n = heights.size + 1
    splits, strays = np.zeros(2 * n - 1, np.bool_), np.zeros(2 * n - 1)
    for merge in range(n - 1):
        node, n_pieces, is_clean = n + merge, 0, True
        needed = max(_LEAST, min(_AMPLE, 1 + np.log(6 / _CHANCE) / np.log(sizes[node])))
        for side in range(2):
            child = children[merge, side]
            if sizes[child] < _SMALLEST:
                strays[node] += sizes[child]
            elif splits[child]:
                n_pieces, strays[node] = n_pieces + 2, strays[node] + strays[child]
            else:
                clearances[child] = heights[merge] / heights[child - n]
                n_pieces, is_clean = n_pieces + 1, is_clean and clearances[child] >= needed
        splits[node] = is_clean and n_pieces >= 2 and strays[node] <= _STRAY_SHARE * sizes[node]
    labels[2 * n - 2] = -1 if splits[2 * n - 2] else 2 * n - 2
    for merge in range(n - 2, -1, -1):
        for side in range(2):
            child = children[merge, side]
            is_piece = labels[n + merge] < 0 and sizes[child] >= _SMALLEST and not splits[child]
            labels[child] = child if is_piece else labels[n + merge]


def _recording_step(space: Space) -> float:
    """The widest gap that rounding, or a column of a few values, could leave."""
    steps = [space.resolution()]
    for gaps in np.diff(np.sort(space.points, axis=0), axis=0).T:
        if len(gaps := gaps[gaps > 0]):
            steps.append(gaps.max() if len(gaps) < _FEW_VALUES else np.median(gaps))
    return max(steps)


@once
def separate_pieces(space: Space) -> Pieces:
    """The finest such partition."""
    children, heights, sizes = space.single_linkage(0)
    clearances, labels = np.zeros(len(sizes)), np.zeros(len(sizes), np.int32)
    _finest(children, np.maximum(heights, _recording_step(space)), sizes, clearances, labels)
    nodes = labels[: space.n_rows]
    return Pieces(renumber(nodes[None])[0], float(clearances[nodes[nodes >= 0]].min()))
