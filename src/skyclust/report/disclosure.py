"""What a page without rows may show: nothing that rests on fewer than five of them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Floats
from skyclust.columns.kind import Condition, Summary
from skyclust.explanation.names import plain_names
from skyclust.explanation.records import Cluster, Rule

FEWEST_ROWS = 5
"""The usual threshold of statistical offices."""
WITHHELD = Summary("too few rows", 0.0)


def shown_count(n_rows: int, include_rows: bool) -> int | None:
    return None if 0 < n_rows < FEWEST_ROWS and not include_rows else n_rows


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


def disclosed(cluster: Cluster, columns: dict[str, Floats], members: np.ndarray, safe_name: str) -> Cluster:
    """The cluster with only what enough rows stand behind, in these columns."""
    own = {name: values[members] for name, values in columns.items()}
    profile = {name: disclosed_summary(cluster.profile[name], own[name]) for name in columns}
    words = plain_names(list(cluster.profile))
    tells = cluster.size < FEWEST_ROWS or any(
        words[name] in cluster.name and profile[name] is WITHHELD for name in columns
    )
    is_safe_rule = round(cluster.rule.coverage * cluster.size) >= FEWEST_ROWS and all(
        _is_common(one, columns[one.column]) for one in cluster.rule.conditions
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
