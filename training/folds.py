"""The models that never saw a table's family."""

from functools import cache
from pathlib import Path

from skyclust.ranking.ranker import Ranker
from training.corpus import Case, family_of

CACHE = Path(".cache")
LOCKED = "locked"
"""In place of a fold: the models of all tables that are not locked away."""


def fold_folder(fold):
    return CACHE / "folds" / str(fold)


@cache
def fold_ranker(fold):
    return Ranker(fold_folder(fold))


def ranker_for(case):
    return fold_ranker(LOCKED if case.is_locked else case.fold)


def ranker_without(group, name):
    """For a table of `datasets`, by its folder and name."""
    return ranker_for(Case("whole", group, name, 0, family_of(name)))
