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
    for root in roots:
        for i in range(inputs.shape[0]):
            node = root
            while traits[node] >= 0:
                node = children[node] + (inputs[i, traits[node]] > values[node])
            out[i] += values[node]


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
        inputs = np.ascontiguousarray(np.array([traits[name] for name in self.names], np.float32).T)
        out = np.zeros(len(inputs))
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
