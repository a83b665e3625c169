"""Rebuild the shipped models: `python -m training FOLDER`. Also writes the models that the evaluation uses."""

import sys
from pathlib import Path

from skyclust.ranking.ranker import MODEL_NAMES, MODELS
from training.corpus import N_FOLDS, all_cases
from training.examples import CANDIDATES, EVIDENCE, candidates, evidence, store_all
from training.fitting import Examples
from training.folds import LOCKED, fold_folder

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    cases = all_cases(folder)
    store_all(evidence, folder, EVIDENCE, cases)
    store_all(candidates, folder, CANDIDATES, [case for case in cases if not case.is_single])
    uses = {MODELS: lambda case: True, fold_folder(LOCKED): lambda case: not case.is_locked}
    for fold in range(N_FOLDS):
        uses[fold_folder(fold)] = lambda case, fold=fold: case.fold != fold and not case.is_locked
    for name in MODEL_NAMES:
        examples = Examples(name, cases)
        for target, is_used in uses.items():
            target.mkdir(parents=True, exist_ok=True)
            examples.fit(is_used).save(target / f"{name}.npz")
            print("wrote", name, "to", target, flush=True)
