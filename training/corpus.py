"""The tables that the models learn from. Each is named by a case, from which it can be made again."""

import csv
import re
import zlib
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training import tables
from training.shapes import flat_table

N_FOLDS = 4
GENERATORS = {
    "flat": (flat_table, 1700),
    "measured": (tables.measured_table, 550),
    "mixture": (tables.plain_mixture, 350),
    "far_group": (tables.with_far_group, 80),
    "wide": (tables.wide_table, 100),
    "mixed": (tables.mixed_table, 400),
    "several_views": (tables.views_table, 200),
    "wide_views": (tables.wide_views_table, 80),
    "single": (partial(tables.single_population, most_rows=3000), 900),
    "single_wide": (partial(tables.wide_table, clustered=False), 60),
    "single_mixed": (partial(tables.mixed_table, clustered=False), 600),
    "single_small": (tables.small_population, 900),
    "single_even": (tables.even_population, 60),
}
UNCLUSTERED = ("single", "single_wide", "single_mixed", "single_small", "single_even", "unclustered")
VARIANTS = {"real": 12, "synthetic": 3, "views": 0, "unclustered": 0}
_RELATIVES = {
    "dense-disk": "disk",
    "s-set": "s",
    "msplice": "dna",
    "cleveland": "heart",
    "wineqr": "wineq",
    "wineqw": "wineq",
    "wpbc": "wdbc",
    "wisc": "wdbc",
    "donutcurves": "donut",
    "curves": "donut",
    "sizes": "square",
    "dpc": "dpb",
    "complex": "cluto",
    "2d-": "2d",
    "2sp": "spiral",
    "3-spiral": "spiral",
    "spiralsquare": "spiral",
    "longsquare": "long",
}


class Case(NamedTuple):
    group: str
    name: str
    variant: int
    """0 for a public table as it is; otherwise the seed of a part of it, or of a generated table."""

    @property
    def family(self):
        """Variants of one another share a family, and so a fold."""
        if self.group in GENERATORS:
            return f"{self.group} {self.variant}"
        for prefix, family in _RELATIVES.items():
            if self.name.startswith(prefix):
                return family
        return re.match(r"\d*[a-z]*", self.name).group() or self.name

    @property
    def fold(self):
        return zlib.crc32(self.family.encode()) % N_FOLDS


def all_cases(folder):
    with open(Path(folder) / "manifest.csv") as manifest:
        listed = [(row["group"], row["name"]) for row in csv.DictReader(manifest)]
    public = [Case(group, name, variant) for group, name in listed for variant in range(VARIANTS[group] + 1)]
    generated = [Case(group, "", seed) for group, (_, count) in GENERATORS.items() for seed in range(1, count + 1)]
    return public + generated


def read_public(folder, case):
    """The columns, and one labeling a row."""
    table = np.genfromtxt(Path(folder) / case.group / f"{case.name}.csv.gz", delimiter=",", names=True)
    columns = [[table[name] for name in table.dtype.names if name.startswith(kind)] for kind in ("x", "label")]
    return np.array(columns[0]).T, np.array(columns[1]).astype(int)


def _part(rng, X, labels):
    """Some of the classes, rows and columns of a table."""
    classes, sizes = np.unique(labels[labels >= 0], return_counts=True)
    usable, kept = classes[sizes >= 10], np.ones(len(X), dtype=bool)
    if len(usable) > 2 and rng.random() < 0.8:
        kept = np.isin(labels, [-1, *rng.choice(usable, rng.integers(2, min(len(usable), 12) + 1), replace=False)])
    rows = rng.permutation(np.flatnonzero(kept))
    d = X.shape[1]
    if d <= 3:
        rows = rows[: max(100, int(len(rows) * rng.uniform(0.5, 1)))]
        return X[rows], labels[rows]
    rows = rows[: max(100, int(min(len(rows), 1500) * rng.uniform(0.4, 1)))]
    return X[np.ix_(rows, rng.permutation(d)[: max(4, int(d * rng.uniform(0.5, 1.1)))])], labels[rows]


def make(folder, case):
    rng = np.random.default_rng([case.variant, zlib.crc32(f"{case.group} {case.name}".encode())])
    if case.group in GENERATORS:
        X, labels = GENERATORS[case.group][0](rng)
    else:
        X, labels = read_public(folder, case)
        if case.variant:
            X, labels = _part(rng, X, labels[0])
    return X, np.atleast_2d(labels)
