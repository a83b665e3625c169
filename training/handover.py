"""How well the SQL agrees, and how often a shuffled outcome is seen through: `python -m training.handover FOLDER`."""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd

import skyclust
from skyclust.exploration.choice import check_selection
from skyclust.exploration.outcome import led_by_outcome
from training.corpus import make, public_cases

KINDS = ("numeric", "mixed", "categorical")
N_SHUFFLES = 4


def shuffled_outcomes(labels):
    """Whether a row is in the largest class, and an amount with a long tail that goes with its class."""
    rng = np.random.default_rng(len(labels))
    real = {"rate": labels == np.bincount(labels + 1).argmax() - 1, "mean": rng.lognormal(labels % 3)}
    return {f"shuffled {kind} {n}": rng.permutation(own) for kind, own in real.items() for n in range(N_SHUFFLES)}


def measure(table, result, outcomes):
    """The agreement is counted again by SQLite, on the table as it was given."""
    first = result[0]
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("given", database, index=False)
        found = [name for (name,) in database.execute(f"SELECT {first.sql()} FROM given ORDER BY rowid")]
    led = [led_by_outcome(result._exploration, check_selection(), name).outcome for name in outcomes]
    return {
        "stated": first.sql().agreement,
        "in SQLite": (first.names_of(first.labels) == found).mean(),
        "held out": first.sql().held_out_agreement,
        "branches": first.sql().expression.count("\n") - 1,
        "unrelated": np.mean([outcome.is_related is False for outcome in led]),
    }


def main(folder):
    rows = {}
    for case in (case for case in public_cases(folder) if case.group in KINDS):
        table, (labels, *_) = make(folder, case)
        outcomes = shuffled_outcomes(labels)
        result = skyclust.explore(table.assign(**outcomes), exclude=list(outcomes))
        rows[case.group, case.name] = measure(table, result, outcomes)
    figures = pd.DataFrame(rows).T
    print(figures.nsmallest(5, "in SQLite"), figures.groupby(level=0).mean(), figures.describe(), sep="\n\n")


if __name__ == "__main__":
    main(sys.argv[1])
