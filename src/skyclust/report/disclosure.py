"""What a page without rows may show: nothing that rests on fewer than five of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import Condition, Summary
from skyclust.columns.kinds.tags import Option
from skyclust.explanation.described import Described
from skyclust.explanation.names import plain_names
from skyclust.explanation.outcome import Outcome
from skyclust.explanation.records import Cluster, Rule

FEWEST_ROWS = 5
"""The usual threshold of statistical offices."""
WITHHELD = Summary("too few rows", 0.0)


def shown_count(n_rows: int, include_rows: bool) -> int | None:
    return None if 0 < n_rows < FEWEST_ROWS and not include_rows else n_rows


def rare_options(described: Described) -> dict[str, str]:
    """By variable. An option of a list is named in its variable, so a rare one cannot be shown at all."""
    pairs = zip(described.schema.variables, described.values.T, strict=True)
    return {one.name: one.option for one, own in pairs if isinstance(one, Option) and np.nansum(own) < FEWEST_ROWS}


def mentions(text: str, secrets: Iterable[str]) -> bool:
    return any(secret.replace("_", " ") in text.replace("_", " ") for secret in secrets)


def is_shown(outcome: Outcome) -> bool:
    """A rate names its answer, and gives away how many rows have either."""
    n_rows, n_yes = np.count_nonzero(~np.isnan(outcome.values)), np.nansum(outcome.values)
    return bool((n_rows if outcome.level is None else min(n_yes, n_rows - n_yes)) >= FEWEST_ROWS)


def without_cells(notes: Sequence[str]) -> list[str]:
    """Notes quote a cell only in brackets, after its row or line."""
    return [re.sub(r" \((?:row|line) [\d,]+: .*\)|(?<=\d) \(['\"].*\)", "", note) for note in notes]


def disclosed_summary(summary: Summary, values: Floats) -> Summary:
    """A category's summary names its commonest level, and of two answers it gives away the rows of the other."""
    n_known = np.count_nonzero(~np.isnan(values))
    counts = {level: round(share * n_known) for level, share in (summary.shares or {"": 1.0}).items()}
    if max(counts.values()) < FEWEST_ROWS:
        return WITHHELD
    if len(counts) == 2 and min(counts.values()) < FEWEST_ROWS:
        return replace(summary, text=f"mostly {max(counts, key=counts.__getitem__)}")
    return summary


def _is_common(condition: Condition, values: Floats) -> bool:
    parts = (
        [replace(condition, codes=(code,)) for code in condition.codes] if condition.operator == "in" else [condition]
    )
    passing = [np.count_nonzero(part.holds(values)) for part in parts]
    return bool(min(*passing, len(values) - sum(passing) or FEWEST_ROWS) >= FEWEST_ROWS)


def disclosed(
    cluster: Cluster, columns: dict[str, Floats], members: np.ndarray, safe_name: str, secrets: Iterable[str]
) -> Cluster:
    """The cluster with only what enough rows stand behind, in these columns."""
    own = {name: values[members] for name, values in columns.items()}
    profile = {name: disclosed_summary(cluster.profile[name], own[name]) for name in columns}
    words = plain_names(list(cluster.profile))
    tells = (
        cluster.size < FEWEST_ROWS
        or mentions(cluster.name, secrets)
        or any(words[name] in cluster.name and profile[name] is WITHHELD for name in columns)
    )
    is_safe_rule = round(cluster.rule.coverage * cluster.size) >= FEWEST_ROWS and all(
        one.column in columns and _is_common(one, columns[one.column]) for one in cluster.rule.conditions
    )
    return replace(
        cluster,
        name=safe_name if tells else cluster.name,
        profile=profile,
        rule=cluster.rule if is_safe_rule else Rule((), 0.0, 0.0),
        typical_rows=(),
        borderline_rows=(),
        outcome=cluster.outcome if cluster.outcome and cluster.outcome.n_rows >= FEWEST_ROWS else None,
    )
