"""The tables that the models learn from. Each is named by a case, from which it can be made again."""

import re
import zlib
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from training import records, shapes, tables
from training.draws import log_uniform

N_FOLDS = 4
CLUSTERED = {
    "flat": (shapes.flat_table, 1300),
    "plain_pieces": (shapes.plain_pieces, 220),
    "patches": (shapes.patches_table, 110),
    "strokes": (shapes.strokes, 100),
    "measured": (tables.measured_table, 110),
    "mixture": (tables.plain_mixture, 90),
    "many": (tables.many_clusters, 30),
    "far_group": (tables.with_far_group, 50),
    "many_columns": (tables.wide_table, 25),
    "with_categories": (tables.mixed_table, 60),
    "several_views": (tables.views_table, 130),
    "planted": (records.planted_table, 360),
    "far_planted": (records.far_planted_table, 500),
    "rounded": (records.rounded_groups, 90),
    "clustered_survey": (partial(records.survey, clustered=True), 30),
    "latent_classes": (records.latent_classes, 50),
}
SINGLE = {
    "recorded": (records.recorded_table, 900),
    "survey": (records.survey, 140),
    "ledger": (records.ledger, 150),
    "single": (partial(tables.single_population, most_rows=3000), 400),
    "single_wide": (partial(tables.wide_table, clustered=False), 60),
    "single_mixed": (partial(tables.mixed_table, clustered=False), 120),
    "single_small": (tables.small_population, 250),
    "thinned": (tables.thinned_population, 70),
}
GENERATORS = CLUSTERED | SINGLE
CORPUS = ("numeric", "mixed", "categorical", "wide")
"""The kinds of real table that come with their own column names, types and blanks."""
LOCKED_GENERATORS = ("strokes", "ledger")
MOST_ROWS = 1500
# How many parts, twins and twins with planted groups each public table gives.
_DERIVED = dict.fromkeys(CORPUS, (6, 2, 1)) | {"real": (3, 0, 0), "synthetic": (2, 0, 0)}
_RELATIVES = {
    **{"dense-disk": "disk", "s-set": "s", "sizes": "square", "dpc": "dpb", "complex": "cluto", "2d-": "2d"},
    **{"msplice": "dna", "cleveland": "heart", "wineqr": "wineq", "wineqw": "wineq", "wpbc": "wdbc", "wisc": "wdbc"},
    **dict.fromkeys(("donut", "curves", "smile"), "donut"),
    **dict.fromkeys(("2sp", "3-spiral", "spiral", "long"), "spiral"),
}


class Case(NamedTuple):
    form: str
    """One of generated, whole, part, twin and planted twin."""
    group: str
    """The generator, or the folder of a public table."""
    name: str = ""
    seed: int = 0
    family: str = ""
    """Tables that share rows or a source share a family, and so a fold."""

    @property
    def fold(self):
        return zlib.crc32((self.family or f"{self.group} {self.seed}").encode()) % N_FOLDS

    @property
    def in_corpus(self):
        return self.form != "generated" and self.group in CORPUS

    @property
    def is_real(self):
        """Whether its classes were given by people, and need not follow its clusters."""
        return self.form in ("whole", "part") and self.group in (*CORPUS, "real")

    @property
    def is_single(self):
        return self.form == "twin" or self.group in (*SINGLE, "unclustered")

    @property
    def is_locked(self):
        """No choice of design, constant or threshold may rest on these tables."""
        if self.form == "generated":
            return self.group in LOCKED_GENERATORS
        return self.in_corpus and zlib.crc32(f"locked {self.family}".encode()) % 4 == 0


def family_of(name):
    related = (family for prefix, family in _RELATIVES.items() if name.startswith(prefix))
    return next(related, re.match(r"\d*[a-z]*", name).group() or name)


def public_cases(folder):
    """`folder` holds `corpus` and `datasets`, each with its manifest."""
    corpus, datasets = (pd.read_csv(Path(folder) / part / "manifest.csv") for part in ("corpus", "datasets"))
    cases = [Case("whole", row.kind, row.name, 0, row.family) for row in corpus.itertuples() if row.kind in CORPUS]
    return cases + [Case("whole", row.group, row.name, 0, family_of(row.name)) for row in datasets.itertuples()]


def all_cases(folder):
    cases = public_cases(folder)
    for whole in list(cases):
        for form, count in zip(("part", "twin", "planted twin"), _DERIVED.get(whole.group, (0, 0, 0)), strict=True):
            cases += [whole._replace(form=form, seed=seed) for seed in range(count)]
    return cases + [Case("generated", group, "", seed) for group, (_, n) in GENERATORS.items() for seed in range(n)]


@lru_cache(4)
def read_public(folder, group, name):
    """The columns, and one labeling a row."""
    path = Path(folder) / ("corpus" if group in CORPUS else "datasets") / group / f"{name}.csv.gz"
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    truths = frame.filter(regex=r"^label\d*$")
    codes = [np.where(cells == -1, -1, cells.factorize()[0]) for _, cells in truths.items()]
    return frame.drop(columns=truths.columns), np.array(codes)


def _part(rng, frame, labels):
    """Some of the classes, rows and columns of a table."""
    classes, sizes = np.unique(labels[labels >= 0], return_counts=True)
    usable, kept = classes[sizes >= 10], np.ones(len(frame), dtype=bool)
    if len(usable) > 2 and rng.random() < 0.8:
        kept = np.isin(labels, [-1, *rng.choice(usable, rng.integers(2, min(len(usable), 12) + 1), replace=False)])
    rows, d = rng.permutation(np.flatnonzero(kept)), frame.shape[1]
    if d <= 3:
        rows = rows[: max(100, int(min(len(rows), 2000) * rng.uniform(0.5, 1)))]
        return frame.iloc[rows], labels[rows]
    rows = rows[: max(70, int(min(len(rows), 500) * rng.uniform(0.4, 1)))]
    columns = np.sort(rng.permutation(d)[: max(4, int(min(d, 400) * rng.uniform(0.5, 1.1)))])
    return frame.iloc[rows, columns], labels[rows]


def make(folder, case):
    """The table, and one true labeling a row."""
    rng = np.random.default_rng([case.seed, zlib.crc32(f"{case.form} {case.group} {case.name}".encode())])
    if case.form == "generated":
        table, labels = GENERATORS[case.group][0](rng)
        return table, np.atleast_2d(labels)
    table, labels = read_public(folder, case.group, case.name)
    if case.form == "part":
        table, labels = _part(rng, table, labels[0])
    elif case.form != "whole":
        some = table.iloc[rng.permutation(len(table))[:500], np.sort(rng.permutation(table.shape[1])[:200])]
        table, labels = records.twin_of(rng, some, log_uniform(rng, 5, 9) * (case.form != "twin"))
    elif case.in_corpus:
        rows = np.sort(rng.permutation(len(table))[:MOST_ROWS])
        table, labels = table.iloc[rows], labels[:, rows]
    return table.reset_index(drop=True), np.atleast_2d(labels)
