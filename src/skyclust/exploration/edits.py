"""Edits of one clustering of an exploration. Each gives a new exploration with the edited clustering in its place."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError, check_whole_number
from skyclust.base.labels import sizes_of
from skyclust.explanation.records import Explanation
from skyclust.explanation.wording import FIRST
from skyclust.exploration.exploration import Exploration, Partition
from skyclust.model import edits
from skyclust.model.cluster_model import ClusterModel, predict


def _checked(cluster: object, names: list[str]) -> int:
    """A cluster's number, given as itself or by its name."""
    if isinstance(cluster, str) and cluster in names:
        return names.index(cluster)
    if isinstance(cluster, bool) or not isinstance(cluster, int | np.integer) or not 0 <= cluster < len(names):
        raise InputError(f"There is no cluster {cluster!r}: this clustering has 0 to {len(names) - 1}.")
    return int(cluster)


def _names(exploration: Exploration, position: int) -> list[str]:
    return [cluster.name for cluster in exploration.explanation_alone(position).clusters]


def _with(exploration: Exploration, position: int, partition: Partition, known: Explanation | None) -> Exploration:
    partitions, explanations = list(exploration.partitions), list(exploration.explained_so_far())
    if known is None:
        # The others must be related to the first anew.
        explanations = [own and replace(own, relation=FIRST) for own in explanations]
    partitions[position : position + 1], explanations[position : position + 1] = [partition], [known]
    return replace(exploration, partitions=tuple(partitions), known_explanations=explanations)


def _regrouped(
    exploration: Exploration, position: int, model: ClusterModel, labels: Ints, names: list[str], given: Iterable[str]
) -> Exploration:
    model, labels = edits.renumbered(model, labels, names)
    old = exploration.partitions[position]
    given_names = tuple(name for name in model.names if name in {*old.given_names, *given} and name)
    now = set(zip(model.names, sizes_of(labels).tolist(), strict=True))
    kept = tuple(one for one in exploration.explanation_alone(position).clusters if (one.name, one.size) in now)
    partition = replace(old, model=model, labels=labels, given_names=given_names, kept=kept)
    edited = _with(exploration, position, partition, None)
    return replace(edited, outcome=edited.outcome.untested()) if edited.outcome and position == 0 else edited


def rename(exploration: Exploration, position: int, new: Mapping[int | str, str]) -> Exploration:
    if not isinstance(new, Mapping):
        raise InputError(f"Give the names as a dict, such as {{0: 'Loyal'}}, not {new!r}.")
    old_names, old = _names(exploration, position), exploration.partitions[position]
    names = list(old_names)
    for cluster, name in new.items():
        if not isinstance(name, str) or not name.strip() or "\0" in name:
            raise InputError(f"The name of cluster {cluster!r} must be some text, not {name!r}.")
        names[_checked(cluster, old_names)] = name
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"Two clusters would be called {repeated[0]!r}. Merge them, or name them differently.")
    given_names = tuple(name for name in names if name in {*old.given_names, *new.values()})
    partition = replace(old, model=replace(old.model, names=tuple(names)), given_names=given_names)
    explanation = exploration.explanation_alone(position)
    clusters = tuple(replace(cluster, name=name) for cluster, name in zip(explanation.clusters, names, strict=True))
    return _with(exploration, position, partition, replace(explanation, clusters=clusters))


def merge(exploration: Exploration, position: int, clusters: Iterable[int | str]) -> Exploration:
    names, old = _names(exploration, position), exploration.partitions[position]
    listed = clusters if isinstance(clusters, Iterable) and not isinstance(clusters, str) else [clusters]
    numbers = sorted({_checked(cluster, names) for cluster in listed})
    if len(numbers) < 2:
        raise InputError("A merge needs at least two different clusters, as in [2, 3].")
    if len(numbers) == len(names):
        raise InputError("Merging every cluster would leave nothing to tell apart. Keep at least two.")
    name = " + ".join(names[number] for number in numbers if names[number] in old.given_names)
    names[numbers[0]] = name
    labels = np.where(np.isin(old.labels, numbers), numbers[0], old.labels)
    return _regrouped(exploration, position, edits.merged(old.model, numbers), labels, names, [name])


def split(exploration: Exploration, position: int, cluster: int | str, n_clusters: int) -> Exploration:
    names, old, table = _names(exploration, position), exploration.partitions[position], exploration.table
    number, n_parts = _checked(cluster, names), check_whole_number("n_clusters", n_clusters, 2)
    model = edits.split(old.model, number, n_parts, exploration.options.seed)
    members, labels = np.flatnonzero(old.labels == number), old.labels.copy()
    if table.positions[members].min() >= 0:
        labels[members] = model.label_map[model.rule.edited_labels[table.positions[members]]]
    elif (whole := table.at_hand()).probe.drawn is None and model.encoder is whole.encoder:
        labels[members] = model.label_values(whole.values[members])
    else:
        labels[members] = predict([model], whole.source)[0, members]
    parts, stem = np.array([number, *range(len(names), len(names) + n_parts - 1)]), names[number]
    by_size = parts[np.argsort(-np.bincount(labels[members], minlength=parts[-1] + 1)[parts], kind="stable")]
    names += [""] * (n_parts - 1)
    free = (name for place in range(1, len(names) + 1) if (name := f"{stem} {place}") not in names)
    for part in by_size:
        names[part] = next(free) if stem in old.given_names else ""
    return _regrouped(exploration, position, model, labels, names, [names[part] for part in parts])


def adopt(exploration: Exploration, candidate: int) -> tuple[Exploration, int]:
    """An exploration in which a candidate is a clustering, and its position there."""
    for position, partition in enumerate(exploration.partitions):
        if partition.candidate == candidate and not partition.model.rule.edits:
            return exploration, position
    position = len(exploration.partitions)
    return _with(exploration, position, exploration.partitions_of([candidate])[0], None), position
