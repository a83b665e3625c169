"""The models that never saw a public table's family."""

from functools import cache
from pathlib import Path

from skyclust.ranking.ranker import Ranker
from training.corpus import Case

CACHE = Path(".cache")


def fold_folder(fold):
    return CACHE / "folds" / str(fold)


@cache
def fold_ranker(fold):
    return Ranker(fold_folder(fold))


def ranker_without(group, name):
    return fold_ranker(Case(group, name, 0).fold)
