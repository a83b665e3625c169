"""Runs that stay close to a promising candidate."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from skyclust.algorithms.hierarchies import attach_noise
from skyclust.algorithms.kmeans import kmeans, seeded_kmeans
from skyclust.algorithms.mixture import gaussian_mixtures
from skyclust.base.arrays import Ints
from skyclust.base.hashing import generator
from skyclust.base.labels import cluster_means, members_by_cluster, renumber
from skyclust.geometry.space import Space
from skyclust.search.families import FAMILIES, Plan
from skyclust.search.pool import Job, Labelings, Pool

# Only the largest clusters and closest pairs change a clustering visibly.
_MOST_EDITS = 6
# A full covariance in more dimensions needs more rows than most clusters have.
_MIXTURE_DIMENSIONS = 16


def _merges(labels: Ints, space: Space) -> Labelings:
    """Join the pairs of clusters that share the most neighbours for their size."""
    filled, k = attach_noise(space, labels), labels.max() + 1
    links = np.zeros((k, k))
    np.add.at(links, (filled[:, None], filled[space.neighbours(10).rows]), 1.0)
    sizes = np.bincount(filled)
    first, second = np.triu_indices(k, 1)
    strengths = (links + links.T)[first, second] / np.minimum(sizes[first], sizes[second])
    for pair in np.argsort(-strengths, kind="stable")[:_MOST_EDITS]:
        yield {}, np.where(labels == second[pair], first[pair], labels)


def _splits(labels: Ints, seed: int, space: Space) -> Labelings:
    rng = generator(seed, "splits")
    for members in members_by_cluster(labels)[:_MOST_EDITS]:
        part, split = Space(space.points[members]), labels.copy()
        split[members[seeded_kmeans(part, 2, rng)[0] == 1]] = labels.max() + 1
        yield {}, split


def _moved_centres(labels: Ints, space: Space) -> Labelings:
    yield {}, kmeans(space, cluster_means(space.points, labels, labels.max() + 1))[0]


def _moved_gaussians(labels: Ints, space: Space) -> Labelings:
    initial = renumber(attach_noise(space, labels)[None])
    for covariance in ("tied", "full"):
        points = space.components(_MIXTURE_DIMENSIONS)
        yield {"covariance": covariance}, gaussian_mixtures(points, initial, covariance, floor=1e-3, rounds=10)[0]


def jobs_near(pool: Pool, candidates: Sequence[int], seed: int) -> list[Job]:
    """Each candidate's merges and splits, its borders redrawn in every space, and other families near its k."""
    jobs = []
    for candidate in candidates:
        labels, home = pool.labels[candidate], pool.recipes[candidate].space
        k = int(labels.max()) + 1
        jobs += [Job("merge", home, partial(_merges, labels)), Job("split", home, partial(_splits, labels, seed))]
        plan = Plan(tuple(range(max(2, k - 1), k + 2)), k + 2, seed)
        families = {"kmeans", "mixture", "merged_leiden", "leiden", "kmedoids", "average"}
        families |= {pool.recipes[candidate].family} & FAMILIES.keys()
        jobs += [Job(family, home, partial(FAMILIES[family], plan=plan)) for family in sorted(families)]
        for name in pool.spaces:
            jobs.append(Job("kmeans", name, partial(_moved_centres, labels)))
            jobs.append(Job("mixture", name, partial(_moved_gaussians, labels)))
    return jobs
