"""Rebuild the shipped models: `python -m training DATASETS`. Also writes one set of models per fold."""

import sys
from pathlib import Path

from skyclust.ranking.ranker import MODEL_NAMES, MODELS
from training.corpus import N_FOLDS, all_cases
from training.examples import search_all
from training.fitting import Examples
from training.folds import CACHE, fold_folder

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    cases = all_cases(folder)
    search_all(folder, CACHE / "examples", cases)
    examples = Examples(CACHE / "examples", cases)
    for fold in (None, *range(N_FOLDS)):
        target = MODELS if fold is None else fold_folder(fold)
        target.mkdir(parents=True, exist_ok=True)
        for name in MODEL_NAMES:
            examples.fit(name, without_fold=fold).save(target / f"{name}.npz")
        print("wrote", target, flush=True)
