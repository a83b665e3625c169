"""Named rows, out of fold: `python -m training.steering FOLDER [open|locked]`, after `python -m training`."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import skyclust
from skyclust.base.threads import threads
from skyclust.exploration.choice import check_selection
from skyclust.exploration.exploration import search_table
from skyclust.indices.agreement import adjusted_mutual_information
from skyclust.io.sources import as_source
from skyclust.search.options import SearchOptions
from skyclust.search.spaces import standardised
from training.corpus import make, public_cases
from training.folds import ranker_for

PER_CLASS, DRAWS, WRONG = 3, 2, 0.1


def draw_examples(rng, truth):
    return {
        int(row): int(own)
        for own in np.unique(truth)
        for row in rng.permutation(np.flatnonzero(truth == own))[:PER_CLASS]
    }


def spoiled(rng, examples):
    """Each name is, by chance, replaced with another."""
    names = np.unique(list(examples.values()))
    return {row: int(rng.choice(names[names != own])) if rng.random() < WRONG else own for row, own in examples.items()}


def measure(folder, case):
    """AMI on the rows that were not named, for each draw of examples."""
    table, (truth,) = make(folder, case)
    with threads(1):
        found = search_table(as_source(table), SearchOptions(), ranker_for(case))
        result = skyclust.Result(found.select(check_selection()))
    sample = found.table.sample
    points = standardised(sample).apply(sample.features)[found.table.positions]
    for draw in range(DRAWS):
        # Tuning used the first few plain seeds.
        rng = np.random.default_rng([draw, 2**40])
        examples = draw_examples(rng, truth)
        rows, half = list(examples), rng.permutation(truth.max() + 1)[: (truth.max() + 2) // 2]

        def first(named, **options):
            return result.refine(examples=named, max_results=1, **options)[0].labels

        labelings = {
            "no help": result[0].labels,
            "logistic regression": LogisticRegression(max_iter=500).fit(points[rows], truth[rows]).predict(points),
            "examples": first(examples),
            "examples, told that all groups are named": first(examples, n_clusters=len(set(examples.values()))),
            "a tenth wrong": first(spoiled(rng, examples)),
            "half of the classes": first({row: own for row, own in examples.items() if own in half}),
        }
        others = np.setdiff1d(np.arange(len(truth)), rows)
        amis = adjusted_mutual_information(truth[None, others], np.array(list(labelings.values()))[:, others] + 1)[0]
        yield dict(zip(labelings, amis, strict=True)) | {"part": "locked" if case.is_locked else "open"}


def main(folder, parts):
    cases = [c for c in public_cases(folder) if c.in_corpus and ("locked" if c.is_locked else "open") in parts]
    scores = pd.DataFrame([row for case in cases for row in measure(folder, case)])
    means = scores.groupby("part").mean().T.assign(all=scores.drop(columns="part").mean())
    print(f"{len(cases)} tables\n{means.round(3)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["open", "locked"])
