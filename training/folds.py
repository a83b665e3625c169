"""The models that never saw a public table's family."""

from functools import cache, partial
from pathlib import Path

from skyclust.ranking.ranker import read_forest
from training.corpus import Case

CACHE = Path(".cache")


def fold_folder(fold):
    return CACHE / "folds" / str(fold)


@cache
def fold_forest(fold, model):
    return read_forest(fold_folder(fold) / f"{model}.npz")


def forests_without(group, name):
    return partial(fold_forest, Case(group, name, 0).fold)
