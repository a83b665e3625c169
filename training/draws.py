"""Random choices that the table generators share."""

import numpy as np


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def rotation(rng, d):
    return np.linalg.qr(rng.normal(size=(d, d)))[0]


def cluster_count(rng):
    return int(log_uniform(rng, 2, 7) if rng.random() < 0.75 else log_uniform(rng, 7, 41))


def shares(rng, k, n):
    """Cluster sizes that add up to about n: equal, uneven or very uneven."""
    weights = rng.dirichlet(np.full(k, rng.choice([1000, 8, 2])))
    return np.maximum(weights * n, 10).astype(int)
