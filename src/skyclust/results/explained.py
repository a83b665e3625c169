"""The explanations of a shortlist, worked out on first use."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from skyclust.base.arrays import Ints
from skyclust.base.errors import InputError
from skyclust.columns.schema import Schema
from skyclust.explanation.explaining import Setting, Subject, explain
from skyclust.explanation.records import Explanation
from skyclust.explanation.rules import Conditions, count_rows
from skyclust.io.table import Table
from skyclust.results.picks import Pick
from skyclust.results.run import Run

Rules = Sequence[Sequence[Conditions]]


def _count_in_batch(schema: Schema, rules: Rules, batch: Table, labels: Sequence[Ints]) -> list[Ints]:
    columns = dict(zip([field.name for field in schema.fields], schema.values(batch).T.copy(), strict=True))
    return [count_rows(own, columns, labeling) for own, labeling in zip(rules, labels, strict=True)]


def _count_rules(run: Run, picks: Sequence[Pick], rules: Rules) -> list[Ints]:
    described = run.described()
    if run.data is None or run.data.probe.drawn is None:
        columns = dict(zip([field.name for field in described.fields], described.values.T, strict=True))
        return [count_rows(own, columns, pick.labels) for own, pick in zip(rules, picks, strict=True)]
    by_batch = zip(*[np.split(pick.labels, run.data.probe.drawn.batch_ends[:-1]) for pick in picks], strict=True)
    tested = {condition.column for own in rules for conditions in own for condition in conditions}
    needed = tuple(field for field in run.schema.fields if field.name in tested) or run.schema.fields[:1]
    counted = run.data.source.map(partial(_count_in_batch, replace(run.schema, fields=needed), rules), list(by_batch))
    return [np.sum(own, axis=0) for own in zip(*counted, strict=True)]


def explanations_of(run: Run, picks: Sequence[Pick]) -> list[Explanation]:
    described = run.described()
    if run.data is None and (len(described.rows) < len(run.positions) or described.n_used < len(run.schema.fields)):
        raise InputError(
            "A saved file holds only part of this table. Pass table= to select, to explain the new choice."
        )
    recipes = [run.pool.home(pick.candidate) for pick in picks]
    subjects = [
        Subject(pick.labels, run.pool.spaces[r.space], r, run.carriers(r.space))
        for pick, r in zip(picks, recipes, strict=True)
    ]
    setting = Setting(described, run.rows, run.has_structure(), run.seed)
    return explain(subjects, setting, partial(_count_rules, run, picks))
