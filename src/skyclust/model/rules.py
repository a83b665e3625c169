"""Rules that label any point of a space: nearest centre, discriminants, or a vote of the searched points."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.base.labels import cluster_means, members_by_cluster
from skyclust.base.threads import once
from skyclust.geometry.distances import as_columns, distances_to
from skyclust.geometry.neighbours import nearest
from skyclust.geometry.projection import multiply
from skyclust.geometry.space import Space

# With fewer, a covariance fits noise.
_ROWS_PER_DIMENSION = 4


@dataclass(frozen=True)
class Discriminant:
    """A row goes to the cluster with the least whitened squared distance plus offset."""

    centres: Floats
    whiteners: Floats
    """None, one for all clusters, or one per cluster, stacked."""
    offsets: Floats

    def predict(self, points: Floats) -> tuple[Ints, Floats]:
        """Each point's cluster, and its squared distance from that centre."""
        if len(self.whiteners) > 1:
            pairs = zip(self.centres, self.whiteners, strict=True)
            costs = np.vstack([_squared(centre[None], points, whitener) for centre, whitener in pairs])
        else:
            costs = _squared(self.centres, points, self.whiteners[0] if len(self.whiteners) else None)
        labels = (costs + self.offsets[:, None]).argmin(axis=0)
        return labels.astype(np.int32), costs[labels, np.arange(len(labels))]


def _squared(centres: Floats, points: Floats, whitener: Floats | None) -> Floats:
    if whitener is not None:
        centres, points = multiply(centres, whitener), multiply(points, whitener)
    return distances_to(centres, as_columns(points), squared=True)


def discriminants(points: Floats, labels: Ints) -> Iterator[Discriminant]:
    """Rules fitted to the rows that are in a cluster, from the simplest up."""
    members, d = members_by_cluster(labels), points.shape[1]
    centres = cluster_means(points, labels, len(members))
    yield Discriminant(centres, np.empty((0, d, d)), np.zeros(len(members)))

    sizes = np.array([len(rows) for rows in members])
    if sizes.sum() < _ROWS_PER_DIMENSION * d:
        return
    residuals = [points[rows] - centre for rows, centre in zip(members, centres, strict=True)]
    scatters = np.array([residual.T @ residual for residual in residuals])
    pooled = scatters.sum(axis=0) / sizes.sum() + np.eye(d) * 1e-6 * points.var(axis=0).mean()
    shapes = [pooled[None]]
    if sizes.mean() >= _ROWS_PER_DIMENSION * d:
        shapes.append((scatters + pooled) / (sizes + 1)[:, None, None])
    for covariances in shapes:
        variances, axes = np.linalg.eigh(covariances)
        offsets = np.log(variances).sum(axis=1) - 2 * np.log(sizes)
        yield Discriminant(centres, axes / np.sqrt(variances)[:, None, :], offsets)


# Odd, and few enough to follow a thin cluster.
_VOTERS = 7
# Enough for a confidence in steps of under a tenth.
_WITNESSES = 15
# A simpler rule is faster and smoother, so a richer one must do this much better.
_WORTHWHILE = 0.003
# In multiples of the squared distance that holds 99% of the searched rows. Few new rows then need a neighbour search.
_REACH = 1.5


@dataclass(frozen=True)
class Border:
    """Where clusters end, and the searched rows that are exceptions, so that every searched row keeps its label."""

    discriminant: Discriminant | None
    """Without one, the nearest `n_voters` searched rows vote."""
    n_voters: int
    exceptions: Ints
    reach: float = np.inf
    """The squared distance from a centre within which the discriminant decides. Beyond, the nearest row does."""


@dataclass(frozen=True)
class Edit:
    """The rows of `clusters` get the target of the nearest centre: one for a merge, and several for a split."""

    clusters: Ints
    targets: Ints
    centres: Floats


@dataclass(frozen=True)
class Rule:
    """Labels for any point of a space, from those of the searched points."""

    space: Space
    labels: Ints
    """Before any edit."""
    known_border: Border | None = None
    edits: tuple[Edit, ...] = ()

    @property
    def edited_labels(self) -> Ints:
        return self._edited(self.space.points, self.labels.copy())

    def _edited(self, points: Floats, labels: Ints) -> Ints:
        for edit in self.edits:
            if len(rows := np.flatnonzero(np.isin(labels, edit.clusters))):
                labels[rows] = edit.targets[_squared(edit.centres, points[rows], None).argmin(axis=0)]
        return labels

    @once
    def border(self) -> Border:
        """Fitted on first use, since a table that was searched whole needs none."""
        return self.known_border or _fit_border(self.space, self.labels)

    def predict(self, points: Floats) -> Ints:
        border = self.border()
        if border.discriminant is None:
            labels = _majority(self.labels[nearest(self.space.points, points, border.n_voters).rows])
        else:
            labels, distances = border.discriminant.predict(points)
            # Far out, the widest cluster would win on every side.
            if len(far := np.flatnonzero(distances > border.reach)):
                labels[far] = self.labels[nearest(self.space.points, points[far]).rows[:, 0]]
        if len(border.exceptions):
            rows, is_same = matching(self.space, border.exceptions, points)
            labels[is_same] = self.labels[rows[is_same]]
        return self._edited(points, labels)

    def confidence(self, points: Floats, labels: Ints) -> Floats:
        """The share of nearby searched rows that agree, weighted by closeness."""
        rows, distances = nearest(self.space.points, points, _WITNESSES)
        weights = 1 / (1 + distances / self.space.resolution()) ** 2
        return ratio((weights * (self.edited_labels[rows] == labels[:, None])).sum(axis=1), weights.sum(axis=1))


def matching(space: Space, rows: Ints, points: Floats) -> tuple[Ints, Bools]:
    """The nearest of these searched rows to each point, and whether the two are the same."""
    found, distances = nearest(space.points[rows], points)
    # Another machine may round a projection's last bit differently.
    return rows[found[:, 0]], distances[:, 0] <= 1e-12 * np.abs(space.points).mean()


def far_from(space: Space, points: Floats, share: float) -> Bools:
    """Whether each point is farther from every searched row than all but this share of those are from the others."""
    usual = max(float(np.quantile(space.core_distances(1), 1 - share, method="weibull")), 2 * space.resolution())
    return nearest(space.points, points).distances[:, 0] > usual * (1 + 1e-9)


def _majority(votes: Ints) -> Ints:
    """The commonest label in each row. A tie goes to the earlier, nearer voter."""
    support = (votes[:, :, None] == votes[:, None, :]).sum(axis=2)
    return votes[np.arange(len(votes)), support.argmax(axis=1)]


def _tried_borders(space: Space, labels: Ints) -> tuple[list[Border], Floats]:
    """Rules from the simplest up, and how well each predicts the labels; for a vote, with each row left out."""
    none = np.empty(0, np.int32)
    trials = []
    for rule in discriminants(space.points, labels):
        predicted, distances = rule.predict(space.points)
        trials.append((Border(rule, 0, none, _REACH * float(np.quantile(distances, 0.99))), predicted))
    for n_voters in (1, _VOTERS):
        left_out = _majority(labels[space.neighbours(n_voters).rows])
        trials.append((Border(None, n_voters, none), left_out))
    # Every cluster counts, however small, or a rule could win by ignoring one.
    weights = np.bincount(labels + 1)[labels + 1] ** -0.5
    accuracy = np.array([np.average(predicted == labels, weights=weights) for _, predicted in trials])
    return [border for border, _ in trials], accuracy


def border_accuracy(space: Space, labels: Ints) -> float:
    return float(_tried_borders(space, labels)[1].max())


def _fit_border(space: Space, labels: Ints) -> Border:
    borders, accuracy = _tried_borders(space, labels)
    border = borders[int(np.argmax(accuracy >= accuracy.max() - _WORTHWHILE))]
    wrong = np.flatnonzero(Rule(space, labels, border).predict(space.points) != labels)
    # A row that could be mistaken for an exception must be listed too.
    return replace(border, exceptions=np.flatnonzero(matching(space, wrong, space.points)[1]) if len(wrong) else wrong)
