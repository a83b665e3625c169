"""Generated tables of two or three columns: blobs, solid shapes, curves, nests, and steps in density."""

import numpy as np
from scipy.spatial import KDTree

from training.draws import cluster_count, log_uniform, rotation, shares


def _ball(rng, n, d, inner=0.0):
    directions = rng.normal(size=(n, d))
    radii = rng.uniform(inner**d, 1, (n, 1)) ** (1 / d)
    return radii * directions / np.linalg.norm(directions, axis=1, keepdims=True)


def _along(rng, n):
    return np.linspace(0, 1, n) if rng.random() < 0.4 else rng.random(n)


def _curve(rng, n, kind):
    t = _along(rng, n)
    if kind == "wave":
        return np.column_stack([2 * t - 1, rng.uniform(0.2, 0.6) * np.sin(t * rng.uniform(4, 12))])
    angles = t * {"ring": 2 * np.pi, "arc": rng.uniform(1.5, 4.5), "coil": rng.uniform(7, 12)}[kind]
    radii = 0.25 + 0.75 * t if kind == "coil" else 1.0
    return np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])


def _shape(rng, n, d, kind):
    if kind == "blob":
        points = rng.normal(size=(n, d)) * 0.4
    elif kind == "ball":
        points = _ball(rng, n, d)
    elif kind == "box":
        points = rng.uniform(-1, 1, (n, d))
    elif kind == "wedge":
        points = 2 * rng.dirichlet(np.ones(d + 1), n)[:, :d] - 0.7
    else:
        flat = np.pad(_curve(rng, n, kind), ((0, 0), (0, d - 2)))
        width = log_uniform(rng, 0.01, 0.1 if kind == "coil" else 0.25)
        return (flat + width * (_ball(rng, n, d) if rng.random() < 0.5 else rng.normal(size=(n, d)) / 2)) @ rotation(
            rng, d
        )
    points[:, 0] *= log_uniform(rng, 0.15, 1) if rng.random() < 0.5 else 1
    return points @ rotation(rng, d) if rng.random() < 0.6 else points


def _stack(parts):
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def scattered_shapes(rng, n, d):
    """Shapes slid towards each other until only a gap is left, so that they nest and interlock."""
    kinds = ["blob", "ball", "box", "wedge", "ring", "arc", "wave", "coil"]
    kinds = rng.choice(kinds, rng.integers(1, 5), p=[0.2, 0.22, 0.22, 0.06, 0.08, 0.12, 0.07, 0.03])
    sizes = shares(rng, min(cluster_count(rng), 12, n // 30), n)
    parts, same_density, gap = [], rng.random() < 0.6, log_uniform(rng, 1.2, 6)
    for size in sizes:
        part = _shape(rng, size, d, rng.choice(kinds))
        spacing = np.median(KDTree(part).query(part, k=4)[0][:, -1])
        part *= (1 if same_density else log_uniform(rng, 0.5, 2)) / spacing
        if parts:
            placed = np.vstack(parts)
            tree, direction = KDTree(placed), _ball(rng, 1, d, 1.0)[0]
            part += placed.mean(axis=0)
            margin = gap * rng.uniform(1, 1.6)
            while np.quantile(tree.query(part, distance_upper_bound=2 * margin)[0].clip(max=1e9), 0.004) < margin:
                part += direction * max(margin / 3, 1.0)
        parts.append(part)
    return _stack(parts)


def blobs(rng, n, d):
    """Gaussian or solid blobs, on a grid or at random, from overlapping to far apart."""
    k = min(cluster_count(rng), n // 15)
    if rng.random() < 0.25:
        side = int(np.ceil(k ** (1 / d)))
        centres = np.indices([side] * d).reshape(d, -1).T[:k] + rng.normal(size=(k, d)) * rng.choice([0, 0.1])
    else:
        centres = np.zeros((1, d))
        while len(centres) < k:
            trial = centres[rng.integers(len(centres))] + _ball(rng, 1, d, 1.0)[0] * (1 + rng.exponential(0.35))
            if np.linalg.norm(centres - trial, axis=1).min() >= 1:
                centres = np.vstack([centres, trial])
    spread, solid = 1 / log_uniform(rng, 2.6, 11), rng.random() < 0.2
    stretch, variety, aligned = rng.choice([0, 0.3, 0.6]), rng.choice([0, 0.2, 0.5]), rng.random() < 0.3
    parts = []
    for centre, size in zip(centres, shares(rng, k, n), strict=True):
        points = _ball(rng, size, d) * 2 if solid else rng.normal(size=(size, d))
        points *= spread * np.exp(stretch * rng.normal(size=d) + variety * rng.normal() - (stretch + variety) / 3)
        parts.append(centre + (points if aligned else points @ rotation(rng, d)))
    return _stack(parts)


def nested(rng, n, d):
    """A core and shells around it, parted by thin or wide gaps, or only by their density."""
    k = rng.choice([2, 3, 4], p=[0.6, 0.3, 0.1])
    outer = np.cumsum(rng.uniform(0.6, 1.4, k))
    filled, step = rng.random() < 0.5, rng.random() < 0.35
    gap = 0.0 if filled and step and k == 2 else log_uniform(rng, 1.6, 5) * outer[-1] * (3 / n) ** (1 / d) / 1.5
    inner = np.concatenate([[0], outer[:-1] + min(gap, 0.45)]) if filled else outer - log_uniform(rng, 0.02, 0.4)
    weights = outer**d - inner**d if filled else rng.uniform(0.5, 1.5, k)
    weights[0] *= log_uniform(rng, 3, 8) if step else rng.uniform(0.7, 1.8)
    sizes = np.maximum(n * weights / weights.sum(), 15).astype(int)
    parts = [_ball(rng, size, d, low / high) * high for size, low, high in zip(sizes, inner, outer, strict=True)]
    if not filled and rng.random() < 0.5:
        parts[0] = rng.normal(size=parts[0].shape) * outer[0] * rng.uniform(0.1, 0.4)
    return _stack(parts)


def interlocked(rng, n, d):
    """Spiral arms, moons or parallel bands."""
    kind, k, parts = rng.choice(["arms", "moons", "bands"]), rng.choice([2, 2, 3, 4]), []
    turns, blur = rng.uniform(2.5, 9), rng.uniform(0.01, 0.13)
    for arm, size in enumerate(shares(rng, 2 if kind == "moons" else k, n)):
        t = _along(rng, size)
        if kind == "arms":
            angles = turns * t + 2 * np.pi * arm / k
            flat = (1.5 + turns * t)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)]) * k / 6
        elif kind == "moons":
            flat = np.column_stack([np.cos(np.pi * t) + arm, (1 - 2 * arm) * np.sin(np.pi * t) + arm / 2])
        else:
            flat = np.column_stack([turns * (t if blur < 0.07 else rng.normal(size=size) / 4), np.full(size, arm)])
        parts.append(np.pad(flat, ((0, 0), (0, d - 2))) + rng.normal(size=(size, d)) * blur)
    return _stack(parts)


def flat_table(rng):
    n, d = int(log_uniform(rng, 120, 3500)), rng.choice([2, 3], p=[0.85, 0.15])
    maker = rng.choice([blobs, scattered_shapes, nested, interlocked], p=[0.42, 0.36, 0.13, 0.09])
    X, labels = maker(rng, n, d)
    if maker is not nested and rng.random() < 0.17:
        count = int(len(X) * rng.uniform(0.02, 0.25))
        clutter = rng.uniform(X.min(axis=0), X.max(axis=0), (count, d))
        usual = np.quantile(KDTree(X).query(X, k=2)[0][:, 1], 0.95)
        clutter = clutter[KDTree(X).query(clutter)[0] > usual]
        X, labels = np.vstack([X, clutter]), np.concatenate([labels, np.full(len(clutter), -1)])
    return X * (np.exp(rng.normal(size=d) * 1.5) if rng.random() < 0.2 else 1), labels
