"""Boosted trees as plain arrays."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.kernels import kernel

MODELS = Path(__file__).with_name("models")


@kernel
def _add_trees(inputs: Floats, roots: Ints, traits: Ints, values: Floats, children: Ints, out: Floats) -> None:
    """All rows descend a tree in step, so the processor never waits on one row's branches."""
    nodes, rows = np.empty(out.size, np.int64), np.empty(out.size, np.int64)
    for root in roots:
        for i in range(out.size):
            nodes[i], rows[i] = root, i
        n_descending = out.size if traits[root] >= 0 else 0
        while n_descending:
            kept = 0
            for place in range(n_descending):
                i = np.uint64(rows[place])
                node = np.uint64(nodes[i])
                nodes[i] = children[node] + (inputs[np.uint32(traits[node]), i] > values[node])
                rows[np.uint64(kept)] = i
                kept += traits[np.uint64(nodes[i])] >= 0
            n_descending = kept
        for i in range(out.size):
            out[i] += values[np.uint64(nodes[i])]


@dataclass(frozen=True)
class Forest:
    """A node tests `traits[node]` against `values[node]`, and its two children are adjacent.

    A leaf has trait -1 and holds its output in `values`.
    """

    names: np.ndarray
    roots: Ints
    traits: Ints
    values: Floats
    children: Ints

    def predict(self, traits: dict[str, Floats]) -> Floats:
        inputs = np.array([traits[name] for name in self.names], np.float32)
        out = np.zeros(inputs.shape[1])
        _add_trees(inputs, self.roots, self.traits, self.values, self.children, out)
        return out

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **{field.name: getattr(self, field.name) for field in fields(self)})


def read_forest(path: Path) -> Forest:
    with np.load(path) as arrays:
        return Forest(**arrays)


@cache
def shipped_forest(name: str) -> Forest:
    return read_forest(MODELS / f"{name}.npz")
