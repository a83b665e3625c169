"""Merging, splitting and naming a model's clusters. The borders of all other clusters stay where they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.algorithms.kmeans import seeded_kmeans
from skyclust.base.arrays import Ints, as_ints
from skyclust.base.errors import InputError
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means, sizes_of
from skyclust.base.phrases import counted
from skyclust.geometry.space import Space
from skyclust.model.cluster_model import ClusterModel
from skyclust.model.rules import Edit

# With fewer starts, k-means misses the best cut of one cluster into five now and then.
_STARTS = 8


def _with_edit(model: ClusterModel, edit: Edit, label_map: Ints) -> ClusterModel:
    rule = replace(model.rule, known_border=model.rule.border(), edits=(*model.rule.edits, edit))
    return replace(model, rule=rule, label_map=as_ints(label_map))


def merged(model: ClusterModel, clusters: Sequence[int]) -> ClusterModel:
    """The clusters take the lowest of their numbers. No other number changes."""
    own, label_map = np.flatnonzero(np.isin(model.label_map, clusters)), model.label_map.copy()
    label_map[own] = -1
    label_map[own[0]] = min(clusters)
    return _with_edit(model, Edit(own, own[:1], np.zeros((1, model.rule.space.n_columns))), label_map)


def split(model: ClusterModel, cluster: int, n_parts: int, seed: int) -> ClusterModel:
    """One part keeps the cluster's number, and the others get new ones. The cut is by k-means in the model's space."""
    own = np.flatnonzero(model.label_map == cluster)
    part = Space(model.rule.space.points[model.rule.edited_labels == own[0]])
    if part.n_distinct() < n_parts:
        raise InputError(
            f"Cluster {cluster} has {counted(part.n_distinct(), 'distinct row')} in the columns that this clustering "
            f"uses, so it cannot be split into {n_parts}."
        )
    rng = generator(seed, "split")
    parts = min((seeded_kmeans(part, n_parts, rng) for _ in range(_STARTS)), key=lambda run: run[1])[0]
    new = np.arange(n_parts - 1)
    edit = Edit(own, np.append(own, len(model.label_map) - 1 + new), cluster_means(part.points, parts, n_parts))
    return _with_edit(model, edit, np.concatenate([model.label_map[:-1], model.label_map.max() + 1 + new, [-1]]))


def renumbered(model: ClusterModel, labels: Ints, names: Sequence[str]) -> tuple[ClusterModel, Ints]:
    """Number the clusters by their falling size in `labels`. Each keeps its name."""
    sizes = sizes_of(labels, len(names))
    by_size = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    numbers = np.full(len(names) + 1, -1, np.int32)
    numbers[by_size] = np.arange(len(by_size))
    return replace(model, label_map=numbers[model.label_map], names=tuple(names[old] for old in by_size)), numbers[
        labels
    ]
