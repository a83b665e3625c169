"""A kind of column that only this file knows of is searched, described, saved and predicted."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

import skyclust
from skyclust.columns.kind import Column
from skyclust.columns.kinds.number import Number
from tests.tables import best_ami

HEX = re.compile(r"#[0-9a-f]{6}")


@dataclass(frozen=True)
class Colour(Column):
    role, holds = "colour", "colours"

    @classmethod
    def recognises(cls, seen):
        return seen.share(HEX.fullmatch) > 0.9

    def read(self, reader):
        cells = reader.texts(self.name)
        return np.array(
            [list(bytes.fromhex(cell[1:])) if HEX.fullmatch(cell) else [np.nan] * 3 for cell in cells], float
        )

    @property
    def variables(self):
        return tuple(Number(f"{self.name} {channel}") for channel in ("red", "green", "blue"))

    def features(self, values):
        return np.sqrt(values)


def paints(seed, n):
    rng, truth = np.random.default_rng(seed), np.arange(n) % 3
    channels = (40 + 170 * np.eye(3)[truth] + rng.integers(-25, 25, (n, 3))).astype(np.uint8)
    table = pd.DataFrame({"price": rng.normal(20, 3, n), "paint": [f"#{bytes(row).hex()}" for row in channels]})
    table.loc[5, "paint"] = ""
    return table, truth


def test_a_new_kind_needs_no_other_edit(tmp_path):
    (table, truth), (new, new_truth) = paints(0, 2400), paints(1, 90)
    result = skyclust.explore(table)
    assert best_ami(truth, result[:1]) > 0.98 and "Read 'paint' as colours." in result.notes
    red = result[0].clusters[result[0].labels[0]]
    assert "high paint red" in red.name and red.rule.conditions[0].column == "paint red" and red.rule.precision > 0.99
    assert "paint" in result[0].columns and "paint red" in result.html()

    result.save(tmp_path / "run.skyclust")
    loaded = skyclust.load(tmp_path / "run.skyclust")
    assert loaded[0].explanation == result[0].explanation
    assert (loaded[0].predict(new) == result[0].labels[new_truth]).sum() >= 89
