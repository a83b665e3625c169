"""Tables and measures that many tests share."""

import json
import re
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score

ROOT = Path(__file__).parents[1]
PENGUINS = ROOT / "examples" / "penguins.csv"


def blobs(n, d, k, seed=0, gap=12.0):
    """Unit Gaussians whose nearest two centres are `gap` apart."""
    rng = np.random.default_rng(seed)
    layouts = rng.uniform(-1, 1, (200, k, d))
    nearest = (np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=3) + 1e9 * np.eye(k)).min(axis=(1, 2))
    labels = np.arange(n) % k
    return (layouts[nearest.argmax()] * gap / nearest.max())[labels] + rng.normal(size=(n, d)), labels


def best_ami(truth, clusterings):
    return max(adjusted_mutual_info_score(truth, clustering.labels) for clustering in clusterings)


def all_labels(result):
    return np.array([clustering.labels for clustering in result])


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
