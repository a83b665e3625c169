"""Generated tables of two or three columns: blobs, solid shapes, curves and layers."""

import numpy as np
from scipy.cluster.hierarchy import linkage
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
    parts, same_density, gap = [], rng.random() < 0.6, log_uniform(rng, 0.9, 6)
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


def _smooth_path(rng, n, bend, closed=False):
    """Points along a random smooth curve of length 1, and the outward unit normal at each."""
    t = np.linspace(0, 1, 400)
    wiggle = sum(
        rng.normal() * np.sin(np.pi * order * (1 + closed) * t + rng.uniform(0, 7)) / order for order in (1, 2)
    )
    headings = rng.uniform(0, 7) + (2 * np.pi * t + 0.25 * wiggle if closed else bend * (rng.normal() * t + wiggle / 3))
    steps = np.column_stack([np.cos(headings), np.sin(headings)])
    path = np.cumsum(steps - closed * steps.mean(axis=0), axis=0) / len(t)
    places = _along(rng, n)
    points, tangents = (np.column_stack([np.interp(places, t, axis) for axis in own.T]) for own in (path, steps))
    return points - path.mean(axis=0), tangents[:, ::-1] * [1, -1] * np.sign(headings[-1] - headings[0])


def strata(rng, n, d):
    """Layers that follow one random curve, open or closed, at a distance from each other."""
    k, closed, seed = rng.choice([2, 2, 3, 4]), rng.random() < 0.45, rng.integers(2**31)
    bend, blur, parts = rng.uniform(0, 4), log_uniform(rng, 0.015, 0.17), []
    spacing = rng.uniform(0.07, 0.2) if closed else rng.uniform(0.06, 0.2) / max(1, bend / 2)
    for layer, size in enumerate(shares(rng, k, n)):
        points, normals = _smooth_path(np.random.default_rng(seed), size, bend, closed)
        if closed and layer == 0 and rng.random() < 0.5:
            points = points * np.sqrt(rng.random((size, 1)))
        slide = 0 if closed else rng.normal(size=2) * spacing / 8
        across = rng.normal(size=(size, d)) if seed % 2 else _ball(rng, size, d) * 2.3
        parts.append(np.pad(points + slide + layer * spacing * normals, ((0, 0), (0, d - 2))) + across * blur * spacing)
    return _stack(parts)


def patches(rng, n, d):
    """Solid shapes that touch or overlap, and differ only in how thickly they are filled."""
    parts, densities = [], np.sort(log_uniform(rng, 3, 8) ** np.arange(rng.choice([2, 2, 3])))
    for level, density in enumerate(densities):
        filled = _shape(rng, 4000, d, rng.choice(["ball", "box", "wedge"])) * rng.uniform(0.35, 0.7) ** level
        filled += rng.normal(size=d) * rng.uniform(0, 0.5) * (level > 0)
        step = np.quantile(KDTree(filled).query(filled, k=4)[0][:, -1], 0.9)
        parts = [(own[KDTree(filled).query(own)[0] > step], weight) for own, weight in parts]
        parts.append((filled, density * step**d))
    total = sum(len(own) * weight for own, weight in parts)
    return _stack([own[: max(20, int(n * len(own) * weight / total))] for own, weight in parts])


def _longest_step(points):
    return linkage(points, "single")[-1, 2]


def _set_apart(rng, parts):
    """Place pieces anywhere, inside one another too, with gaps of at least three times the steps within them."""
    steps, d = [_longest_step(part) for part in parts], parts[0].shape[1]
    # A gap is measured against the longest step of all pieces, or only of the two beside it.
    steps = steps if rng.random() < 0.35 else [max(steps)] * len(steps)
    placed, reach = [], np.ptp(parts[0], axis=0).max() * log_uniform(rng, 0.05, 1.5)
    for part, step in zip(parts, steps, strict=True):
        while True:
            moved = part - part.mean(axis=0) + rng.uniform(-reach, reach, d)
            gaps = [tree.query(moved)[0].min() / max(step, own) for tree, own in placed]
            if min(gaps, default=3) >= 3:
                break
            reach *= 1.03
        placed.append((KDTree(moved), step))
    return _stack([tree.data for tree, _ in placed])


def _piece_sizes(rng):
    most = rng.choice([120, 250, 500], p=[0.45, 0.35, 0.2])
    return [int(log_uniform(rng, 25, most)) for _ in range(rng.integers(2, 9))]


def plain_pieces(rng):
    """Arcs, waves, rings, bars and discs of uneven size and density, with gaps that nobody could miss."""
    parts, variety = [], rng.choice([0.2, 0.5, 0.8])
    for size in _piece_sizes(rng):
        kind = rng.choice(["arc", "wave", "ring", "bar", "ball"])
        if kind in ("bar", "ball"):
            bar = rng.uniform(-1, 1, (size, 2)) * [1, log_uniform(rng, 0.005, 0.2)]
            part = bar if kind == "bar" else _ball(rng, size, 2) * 0.5
        else:
            part = _curve(rng, size, kind) + rng.normal(size=(size, 2)) * log_uniform(rng, 0.003, 0.05)
        parts.append(part @ rotation(rng, 2) * np.exp(variety * rng.normal()) * size ** rng.uniform(0, 0.3))
    return _set_apart(rng, parts)


def strokes(rng):
    """Plain pieces of another make: free curves, loops, zigzags and triangles, denser at one end."""
    parts, d = [], rng.choice([2, 3], p=[0.8, 0.2])
    for size in _piece_sizes(rng):
        kind, t = rng.integers(4), rng.random(size) ** rng.uniform(1, 1.8)
        if kind < 2:
            part = _smooth_path(rng, size, rng.uniform(0, 5), closed=kind == 1)[0] * 3
        elif kind == 2:
            corners = np.cumsum(rng.normal(size=(4, 2)), axis=0) / 2
            part = np.column_stack([np.interp(3 * t, range(4), axis) for axis in corners.T])
        else:
            part = rng.dirichlet(np.ones(3), size) @ rng.normal(size=(3, 2))
        part = np.pad(part, ((0, 0), (0, d - 2))) + rng.uniform(-1, 1, (size, d)) * log_uniform(rng, 0.005, 0.08)
        parts.append(part @ rotation(rng, d) * log_uniform(rng, 0.5, 2))
    return _set_apart(rng, parts)


def flat_table(rng):
    n, d = (
        int(log_uniform(rng, 120, 2000) if rng.random() < 0.9 else rng.uniform(2000, 8000)),
        rng.choice([2, 3], p=[0.85, 0.15]),
    )
    maker = rng.choice([blobs, scattered_shapes, strata, patches], p=[0.38, 0.43, 0.14, 0.05])
    X, labels = maker(rng, n, d)
    if maker is not patches and rng.random() < (0.15 if n < 2000 else 0.5):
        count = int(len(X) * rng.uniform(0.02, 0.25))
        clutter = rng.uniform(X.min(axis=0), X.max(axis=0), (count, d))
        usual = np.quantile(KDTree(X).query(X, k=2)[0][:, 1], 0.95)
        clutter = clutter[KDTree(X).query(clutter)[0] > usual]
        X, labels = np.vstack([X, clutter]), np.concatenate([labels, np.full(len(clutter), -1)])
    return X * (np.exp(rng.normal(size=d) * 1.5) if rng.random() < 0.2 else 1), labels


def patches_table(rng):
    return patches(rng, int(log_uniform(rng, 500, 6000)), rng.choice([2, 3], p=[0.85, 0.15]))
