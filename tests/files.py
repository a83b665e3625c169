"""What a file gives, seen as a user would see it."""

import csv
import io

import numpy as np

import skyclust
from skyclust.api.export import labels_writer


def points_of(table, n_rows, **options):
    """The numbers that a search would work on."""
    seen = []

    def capture(points, labels):
        seen.append(np.array(points))
        return 0.0

    skyclust.score(table, np.arange(n_rows) % 2, [capture], scale=False, **options)
    return seen[0]


def cells_of(path, **options):
    """The header and rows as the labelled copy has them, and the notes on reading."""
    source = skyclust.read_table(path, **options)
    n_rows, copy = sum(source.map(lambda batch: batch.n_rows)), path.with_name("copy.csv")
    labels_writer(copy, source, {"clustering_1": np.zeros(n_rows, int)})(copy)
    header, *rows = (row[:-1] for row in csv.reader(io.StringIO(copy.read_bytes().decode("utf-8-sig"), newline="")))
    return header, rows, " ".join(source.notes())
