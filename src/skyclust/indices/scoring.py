"""Noise handling around the plain indices."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from skyclust.base.arrays import Floats, Ints, blocks
from skyclust.base.errors import InputError, check_choice
from skyclust.base.labels import renumber
from skyclust.base.phrases import quoted
from skyclust.geometry.space import Space
from skyclust.indices.batch import Batch
from skyclust.indices.registry import LARGER, Index, index_named

NOISE_MODES = ("penalise", "drop", "cluster")
_LABELINGS_PER_BATCH = 64

IndexLike = str | Index | Callable[[Floats, Ints], float]
"""An index's name, or a user's function of the points and labels for which larger is better."""


class Scores(dict[str, Any]):
    """Index values by name. `reasons` says why a value is NaN, and `notes` how the table was prepared."""

    def __init__(self, values: Iterable[tuple[str, Any]] = ()) -> None:
        super().__init__(values)
        self.reasons: dict[str, str] = {}
        self.notes: list[str] = []

    def of(self, labeling: int) -> "Scores":
        """The scores of one labeling in a batch."""
        one = Scores((name, float(values[labeling])) for name, values in self.items())
        one.reasons = {name: why for name, why in self.reasons.items() if np.isnan(one[name])}
        one.notes = self.notes
        return one


def _from_function(function: Callable[[Floats, Ints], float], name: str) -> Index:
    def compute(batch: Batch) -> Floats:
        pairs = zip(batch.labels, batch.kept, strict=True)
        return np.array([float(function(batch.space.points[kept], labels[kept])) for labels, kept in pairs])

    return Index(name, compute, LARGER, "the function returned NaN", skips_noise=True)


def resolve_indices(indices: IndexLike | Iterable[IndexLike]) -> list[Index]:
    listed = [indices] if isinstance(indices, str) or not isinstance(indices, Iterable) else list(indices)
    if not listed:
        raise InputError("indices is empty. Name at least one index, such as 'silhouette'.")
    resolved: dict[str, Index] = {}
    for position, index in enumerate(listed, 1):
        if callable(index):
            name = getattr(index, "__name__", "index").strip("<>")
            index = _from_function(index, f"{name}_{position}" if name in resolved else name)
        elif not isinstance(index, Index):
            index = index_named(index)
        resolved[index.name] = index
    return list(resolved.values())


def check_standalone(indices: Sequence[Index]) -> None:
    if needy := [index.name for index in indices if index.needs_neighbours]:
        raise InputError(f"{quoted(needy)} compares partitions with different numbers of clusters. Use choose_k.")


def _plain_values(index: Index, batch: Batch) -> Floats:
    if index.skips_noise or batch.kept.all():
        return index.compute(batch)
    pairs = zip(batch.labels, batch.kept, strict=True)
    alone = (Batch(Space(batch.space.points[kept]), labels[None, kept]) for labels, kept in pairs)
    return np.concatenate([index.compute(one) for one in alone])


def score_labelings(
    space: Space, labels: Ints, indices: Sequence[Index], noise: str = "penalise", bandwidth: float | None = None
) -> Scores:
    """Score a stack of labelings. Each index gets an array with one value per labeling."""
    check_choice("noise option", noise, NOISE_MODES)
    check_standalone(indices)
    for index in indices:
        if index.most_rows and space.n_rows > index.most_rows:
            raise InputError(
                f"{index.name} compares all pairs of rows, so its limit is {index.most_rows:,} rows. "
                "Pass a sample, or use calinski_harabasz or davies_bouldin."
            )
    labels = renumber(labels + 1) if noise == "cluster" else renumber(labels, min_size=2)
    scorable = np.flatnonzero(labels.max(axis=1) >= 1)
    scores = Scores((index.name, np.full(len(labels), np.nan)) for index in indices)
    for block in blocks(len(scorable), _LABELINGS_PER_BATCH):
        batch = Batch(space, labels[scorable[block]], bandwidth)
        share = batch.n_kept / space.n_rows if noise == "penalise" else 1.0
        for index in indices:
            scores[index.name][scorable[block]] = _plain_values(index, batch) * share**index.direction
    for index in indices:
        causes = ["there are fewer than two clusters"] if len(scorable) < len(labels) else []
        causes += [index.undefined_when] if np.isnan(scores[index.name][scorable]).any() else []
        if causes:
            scores.reasons[index.name] = ", or ".join(causes)
    return scores
