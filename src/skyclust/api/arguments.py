"""From the options of a search back to the arguments of `explore`."""

from typing import Any

from skyclust.exploration.exploration import Exploration
from skyclust.exploration.steering import hints_as_edited
from skyclust.search.families import FAMILIES
from skyclust.search.options import SearchOptions


def _arguments(options: SearchOptions, outcome: str | None) -> dict[str, Any]:
    usage, constraints = options.usage, options.constraints
    return {
        "columns": usage.columns and list(usage.columns),
        "exclude": [column for column in usage.exclude if column != outcome],
        "roles": dict(usage.roles),
        "text_model": usage.text_model.name,
        "group_by": options.group_by,
        "outcome": outcome,
        "n_clusters": constraints.n_clusters and list(constraints.n_clusters),
        "min_cluster_size": constraints.min_cluster_size,
        "allow_noise": constraints.allow_noise,
        "metric": options.metric,
        "strategy": options.strategy,
        "strategy_options": dict(options.strategy_options),
        "algorithms": [name for name in options.algorithms if isinstance(name, str) and name in FAMILIES],
        "random_state": options.seed,
    }


def arguments_of(exploration: Exploration) -> dict[str, Any]:
    """Those that are plain values, and not at their defaults."""
    hints, defaults = hints_as_edited(exploration), _arguments(SearchOptions(), None)
    given = _arguments(exploration.options, exploration.outcome.column if exploration.outcome else None)
    said = {"examples": dict(hints.examples), "together": list(hints.together), "apart": list(hints.apart)}
    return {name: own for name, own in given.items() if own != defaults[name]} | {n: v for n, v in said.items() if v}
