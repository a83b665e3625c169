"""Putting first the good clustering that separates an outcome best. Half of the rows choose, and the others check."""

from dataclasses import replace

import numpy as np

from skyclust.base.arrays import Bools, Floats, Ints, ratio
from skyclust.base.hashing import generator
from skyclust.base.phrases import percent
from skyclust.explanation.outcome import Outcome, read_outcome
from skyclust.explanation.wording import nouns
from skyclust.exploration.choice import Choice
from skyclust.exploration.exploration import Exploration
from skyclust.ranking.shortlist import standing

# The better half of a pool still follows the table's own structure.
_GOOD_SHARE = 0.5
# Nobody acts on more segments.
_MOST_GROUPS = 10
# A clustering with fewer groups wins if it explains this share of what the best one does.
_NEARLY_AS_WELL = 0.85
# Two clusterings are tested, so a shuffled outcome passes for related in 2% of runs.
_SHUFFLES, _CHANCE = 299, 0.01
# More rows would only find differences that are too small to matter.
_MOST_CHECKING_ROWS = 10_000
# A gain counts from this many standard errors, which chance reaches once in ten.
_SURE_GAIN = 1.28


def _explained(labels: Ints, centred: Floats) -> float:
    """The share of the variance between groups, less what so many groups would get by chance."""
    sizes = np.bincount(labels + 1)
    between = ratio(np.bincount(labels + 1, centred) ** 2, sizes).sum()
    return float(ratio(between, centred @ centred)) - (np.count_nonzero(sizes) - 1) / len(labels)


def _contenders(exploration: Exploration, choice: Choice) -> Ints:
    """Another selection than the default, or a steered one, is the user's own, and only its order may change."""
    pool, listed = exploration.pool, np.array([partition.candidate for partition in exploration.partitions])
    if choice.select != "coverage" or exploration.steering:
        return listed
    allowed = exploration.constraints.allows(pool.labels)
    if exploration.constraints.n_clusters is None:
        allowed &= pool.labels.max(axis=1) < _MOST_GROUPS
    ranked = np.flatnonzero(allowed)[np.argsort(-standing(pool.judged())[allowed], kind="stable")]
    return np.concatenate([listed, ranked[: int(_GOOD_SHARE * len(ranked))]])


def _best(exploration: Exploration, contenders: Ints, places: Ints, values: Floats) -> int:
    labels = exploration.pool.labels[contenders]
    shares = np.array([_explained(own[places], values - values.mean()) for own in labels])
    n_groups = labels.max(axis=1) + (labels.min(axis=1) < 0)
    is_near = shares >= min(_NEARLY_AS_WELL * shares.max(), shares.max())
    return int(contenders[np.lexsort((-shares, n_groups, ~is_near))[0]])


def _guesses(labels: Ints, values: Floats, choosing: Ints, checking: Ints) -> Floats:
    """For each checking row, its group's mean among the choosing rows, which one row at the overall mean steadies."""
    groups, size = labels[choosing] + 1, labels.max() + 2
    totals = np.bincount(groups, values[choosing], size) + values[choosing].mean()
    return (totals / (np.bincount(groups, minlength=size) + 1))[labels[checking] + 1]


def _beats_chance(guesses: Floats, truth: Floats, seed: int) -> bool:
    rng, centred = generator(seed, "outcome"), truth - truth.mean()
    shuffled = np.array([guesses @ rng.permutation(centred) for _ in range(_SHUFFLES)])
    n_as_good = np.count_nonzero(shuffled >= guesses @ centred - 1e-9 * np.abs(shuffled).max())
    return bool(np.ptp(guesses) > 0 and n_as_good + 1 <= _CHANCE * (_SHUFFLES + 1))


def _halves(exploration: Exploration, is_known: Bools) -> tuple[Ints, Ints]:
    """Input rows. Those that choose are searched rows, since only they have labels under every candidate."""
    searched = exploration.table.rows[is_known[exploration.table.rows]]
    choosing = searched[: np.count_nonzero(is_known) // 2]
    others = np.setdiff1d(np.flatnonzero(is_known), choosing)
    return choosing, generator(exploration.options.seed, "checking").permutation(others)[:_MOST_CHECKING_ROWS]


def led_by_outcome(exploration: Exploration, choice: Choice, column: str) -> Exploration:
    outcome, usual = read_outcome(exploration.table.at_hand(), column), exploration.partitions[0]

    result = nouns(exploration.has_structure)[0]

    def concluded(found: Exploration, is_related: bool | None, finding: str) -> Exploration:
        return replace(found, outcome=Outcome(column, outcome.level, outcome.values, is_related, finding))

    choosing, checking = _halves(exploration, ~np.isnan(outcome.values))
    if len(choosing) < _MOST_GROUPS:
        return concluded(exploration, None, f"Too few rows have a value of {column!r} to choose a {result} by it.")
    places, truth = exploration.table.positions[choosing], outcome.values[checking]
    best = _best(exploration, _contenders(exploration, choice), places, outcome.values[choosing])
    rival = ([own for own in exploration.partitions if own.candidate == best] or exploration.partitions_of([best]))[0]
    guesses = [_guesses(own.labels, outcome.values, choosing, checking) for own in (usual, rival)]
    usual_holds, rival_holds = (_beats_chance(own, truth, exploration.options.seed) for own in guesses)
    errors = [(truth - own) ** 2 for own in guesses]
    usual_share, share = (percent(max(1 - float(ratio(own.mean(), truth.var(), 1.0)), 0)) for own in errors)
    gains, where = errors[0] - errors[1], f"on {len(checking):,} rows that had no say in the choice"
    is_gain = gains.mean() > usual_holds * _SURE_GAIN * gains.std() / np.sqrt(len(gains))
    if (
        rival_holds
        and is_gain
        and replace(exploration.options.constraints, allow_noise=True).allows(rival.labels[None])[0]
    ):
        others = [partition for partition in exploration.partitions if partition.candidate != best]
        return concluded(
            replace(exploration, partitions=(rival, *others)[: choice.most]),
            True,
            f"{result.capitalize()} 1 was chosen to separate {column!r}. It explains {share} of its variation {where}, "
            f"against {usual_share} for the usual first choice.",
        )
    if usual_holds:
        finding = f"{result.capitalize()} 1 explains {usual_share} of the variation in {column!r} {where}."
        return concluded(exploration, True, f"{finding} Choosing by the outcome brought no gain there.")
    finding = f"{column!r} looks unrelated to these {result}s: the best did no better than chance {where}."
    return concluded(exploration, False, f"{finding} With no gain, the order is the usual one.")
