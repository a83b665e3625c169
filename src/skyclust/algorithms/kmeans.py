"""k-means with greedy k-means++ seeds (Arthur and Vassilvitskii, 2007), and k-medoids (Park and Jun, 2009)."""

import numpy as np

from skyclust.base.arrays import Floats, Ints
from skyclust.base.kernels import kernel
from skyclust.base.labels import members_by_cluster
from skyclust.geometry.distances import squared_to_point
from skyclust.geometry.space import Space

_TRIALS_PER_SEED = 6


@kernel
def _pick_seeds(points: Floats, columns: Floats, draws: Floats, seeds: Ints) -> None:
    n = points.shape[0]
    gaps, trial = np.empty(n, np.float64), np.empty(n, np.float64)
    seeds[0] = int(draws[0, 0] * n)
    squared_to_point(columns, n, points[seeds[0]], gaps)
    for step in range(1, seeds.size):
        total = 0.0
        for i in range(n):
            total += gaps[i]
        lowest = np.inf
        for attempt in range(draws.shape[1]):
            row, remaining = 0, draws[step, attempt] * total - gaps[0]
            while remaining >= 0.0 and row < n - 1:
                row += 1
                remaining -= gaps[row]
            squared_to_point(columns, n, points[row], trial)
            cost = 0.0
            for i in range(n):
                cost += min(gaps[i], trial[i])
            if cost < lowest:
                lowest, seeds[step] = cost, row
        squared_to_point(columns, n, points[seeds[step]], trial)
        for i in range(n):
            gaps[i] = min(gaps[i], trial[i])


@kernel
def _lloyd(points: Floats, columns: Floats, centres: Floats, rounds: int, labels: Ints) -> float:
    """A round follows only the rows that change cluster, and measures again only the centres that move."""
    (n, d), k = points.shape, centres.shape[0]
    squared, gaps, choices = np.empty((k, n), np.float64), np.empty(n, np.float64), np.empty(n, np.int64)
    # Sums are of offsets from the first row, so that adding and removing rows loses no digits.
    sums, counts, changes = np.zeros((k, d)), np.zeros(k), np.zeros(k)
    for completed in range(rounds + 1):
        for i in range(n):
            gaps[i], choices[i] = np.inf, 0
        for cluster in range(k):
            trial = squared[cluster]
            if completed == 0 or changes[cluster]:
                squared_to_point(columns, n, centres[cluster], trial)
            changes[cluster] = 0.0
            for i in range(n):
                closer = trial[i] < gaps[i]
                choices[i] = cluster if closer else choices[i]
                gaps[i] = trial[i] if closer else gaps[i]
        moved = 0
        for i in range(n):
            if choices[i] != labels[i]:
                for cluster, sign in ((np.int64(labels[i]), -1.0), (choices[i], 1.0)):
                    if cluster >= 0:
                        counts[cluster], changes[cluster] = counts[cluster] + sign, 1.0
                        for c in range(d):
                            sums[cluster, c] += sign * (points[i, c] - points[0, c])
                labels[i], moved = choices[i], moved + 1
        if moved == 0 or completed == rounds:
            break
        for cluster in range(k):
            for c in range(d if counts[cluster] else 0):
                centres[cluster, c] = points[0, c] + sums[cluster, c] / counts[cluster]
    inertia = 0.0
    for i in range(n):
        inertia += gaps[i]
    return inertia


def seed_rows(space: Space, count: int, rng: np.random.Generator) -> Ints:
    """Well-spread rows. The first k of them seed a run with k clusters, so one sequence serves every k."""
    seeds = np.zeros(count, np.int32)
    _pick_seeds(space.points, space.columns(), rng.random((count, _TRIALS_PER_SEED)), seeds)
    return seeds


def kmeans(space: Space, centres: Floats, rounds: int = 300) -> tuple[Ints, float]:
    """The labels that Lloyd's iterations reach from these centres, and their sum of squares."""
    labels = np.full(space.n_rows, -1, np.int32)
    inertia = _lloyd(space.points, space.columns(), np.array(centres, np.float64, order="C"), rounds, labels)
    return labels, inertia


def seeded_kmeans(space: Space, count: int, rng: np.random.Generator, rounds: int = 300) -> tuple[Ints, float]:
    """One run from k-means++ seeds."""
    return kmeans(space, space.points[seed_rows(space, count, rng)], rounds)


def kmedoids(distances: Floats, medoids: Ints, rounds: int = 100) -> Ints:
    """The medoids reached from these, given the square matrix of distances."""
    for _ in range(rounds):
        clusters = [rows for rows in members_by_cluster(distances[medoids].argmin(axis=0)) if len(rows)]
        updated = np.array([rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()] for rows in clusters])
        if np.array_equal(updated, medoids):
            break
        medoids = updated
    return medoids
