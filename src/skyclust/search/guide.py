"""Hints as they apply to the searched rows: freed of contradictions, and enforced on a labeling."""

from dataclasses import dataclass

import numpy as np

from skyclust.algorithms.kmeans import kmeans
from skyclust.base.arrays import Bools, Ints
from skyclust.base.phrases import counted
from skyclust.columns.preparation import Prepared
from skyclust.geometry.space import Space
from skyclust.search.hints import Hints

# A row with no neighbour in another cluster among this many lies deep inside its own.
_NEIGHBOURS = 10


@dataclass(frozen=True)
class Guide:
    """Hints on the searched rows, with no contradiction left."""

    names: tuple[str, ...]
    rows: Ints
    groups: Ints
    """For each of `rows`, the place of its name."""
    bundles: tuple[Ints, ...]
    """The other hinted rows. Those of one bundle stay together."""
    together: Ints
    apart: Ints
    """Pairs, one a row."""
    notes: tuple[str, ...]

    @property
    def hinted(self) -> Ints:
        return np.concatenate([self.rows, *self.bundles])

    def n_broken(self, labels: Ints) -> Ints:
        """For each labeling of a stack, the pairs that it gets wrong."""
        joined, parted = labels[:, self.together], labels[:, self.apart]
        is_broken = [(joined[..., 0] != joined[..., 1]) | (joined[..., 0] < 0), parted[..., 0] == parted[..., 1]]
        return np.hstack(is_broken).sum(axis=1)

    def honoured(self, labels: Ints, space: Space) -> Ints:
        """Labels without noise, whose first numbers are the names, changed until every hint holds.

        A row at a border crosses it. One that lies deep inside its cluster splits that, or takes it along.
        """
        labels, is_fixed = labels[space.first_copies()], np.zeros(len(labels), bool)
        labels[self.rows], is_fixed[self.rows] = self.groups, True
        for bundle in self.bundles:
            rivals = self.apart[:, ::-1][np.isin(self.apart, bundle)]
            rivals, around = rivals[is_fixed[rivals]], labels[space.neighbours(_NEIGHBOURS).rows[bundle]]
            support = np.bincount(np.append(around, np.repeat(labels[bundle], _NEIGHBOURS)), minlength=labels.max() + 1)
            support[labels[rivals]] = 0
            target = int(support.argmax()) if support.any() else len(support)
            if not support.any():
                labels[_nearer_part(space, labels, bundle, rivals) & ~is_fixed] = target
            for own in np.unique(labels[bundle][(around != target).all(axis=1)]) if support.any() else ():
                if not is_fixed[labels == own].any():
                    labels[labels == own] = target
            labels[bundle], is_fixed[bundle] = target, True
        return labels[space.first_copies()]


def _nearer_part(space: Space, labels: Ints, bundle: Ints, rivals: Ints) -> Bools:
    """The bundle's side of a cut through the cluster that it shares with a rival."""
    part, rivals = labels == labels[bundle[0]], rivals[labels[rivals] == labels[bundle[0]]]
    centres = np.array([space.points[rows].mean(axis=0) for rows in (bundle, rivals)])
    part[part] = kmeans(Space(space.points[part]), centres, rounds=0)[0] == 0
    return part


def guide_for(hints: Hints, table: Prepared, space: Space) -> Guide:
    """Examples count before `together`, and that before `apart`. Of two hints that contradict, the first wins."""
    places = {row: int(space.first_copies()[p]) for row in hints.rows.tolist() if (p := table.positions[row]) >= 0}
    bundle_of, name_of = {place: [place] for place in places.values()}, dict[int, str]()
    dropped: dict[str, list[tuple[int, ...]]] = {}

    def usable(*rows: int, unless: bool = False, reason: str = "") -> bool:
        if not places.keys() >= set(rows):
            unless, reason = True, "a row with no value belongs to no cluster"
        if unless:
            dropped.setdefault(reason, []).append(rows)
        return not unless

    for row, name in hints.examples.items():
        is_taken = row in places and name_of.setdefault(places[row], name) != name
        usable(row, unless=is_taken, reason="an identical row has another name, and the first one wins")
    together, apart = [], []
    for pair in (pair for pair in hints.together if usable(*pair)):
        first, second = (bundle_of[places[row]] for row in pair)
        names = {name_of[own[0]] for own in (first, second) if own[0] in name_of}
        if usable(*pair, unless=len(names) > 1, reason="rows with different names cannot be together"):
            together.append([places[row] for row in pair])
            first += second if second is not first else []
            bundle_of |= dict.fromkeys(second, first)
            name_of |= {place: name for place in first for name in names}
    for pair in (pair for pair in hints.apart if usable(*pair)):
        one, other = (name_of.get(places[row], bundle_of[places[row]][0]) for row in pair)
        if usable(
            *pair, unless=one == other, reason="rows that are identical, together or named alike cannot be apart"
        ):
            apart.append([places[row] for row in pair])

    def note(reason: str, cases: list[tuple[int, ...]]) -> str:
        rows = " and ".join(f"row {number:,}" for number in table.source.row_numbers(np.array(cases[0])))
        return f"Set aside {counted(len(cases), 'contradictory hint')} ({rows}): {reason}."

    ordered = tuple(dict.fromkeys(name_of.values()))
    return Guide(
        names=ordered,
        rows=np.array(list(name_of), int),
        groups=np.array(list(map(ordered.index, name_of.values())), int),
        bundles=tuple(np.array(own) for place, own in bundle_of.items() if place == own[0] and place not in name_of),
        together=np.array(together, int).reshape(-1, 2),
        apart=np.array(apart, int).reshape(-1, 2),
        notes=tuple(note(*item) for item in dropped.items()),
    )
