import os
import subprocess
import sys

from tests.tables import PENGUINS

EVERYTHING = f"""
import numpy as np, skyclust
table, X = {str(PENGUINS)!r}, np.random.default_rng(0).normal(size=(9000, 2)).astype(np.float32)
for strategy in ("auto", "paper", "autocluster", "automl4clust", "ml2dac", "joint"):
    options = None if strategy in ("auto", "paper") else {{"evaluations": 12}}
    skyclust.explore(table, strategy=strategy, strategy_options=options).html()
skyclust.explore(X[:, ::-1]).refine(like=0)[0].predict_details(X)
wide = X[:300, :1] + np.random.default_rng(0).normal(size=(300, 40))
skyclust.explore(wide, metric="cosine").select("mmr")
skyclust.choose_k(table).html()
skyclust.choose_k(X[:200], metric="canberra", indices=["gap", "gamma", "sdbw", "hubert", "dunn"])
skyclust.score(X[:50, :1], np.arange(50) % 3)
"""


def test_the_first_run_compiles_and_says_so_and_later_runs_compile_nothing(tmp_path):
    def stderr_of(*words):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.run(
            [sys.executable, *words], env=environment, capture_output=True, text=True, check=True
        ).stderr

    assert "compiling" in stderr_of("-m", "skyclust", "score", PENGUINS, "--labels", "species")
    compiled = sorted(tmp_path.rglob("*.nbc"))
    assert not stderr_of("-c", EVERYTHING), sorted(set(tmp_path.rglob("*.nbc")) - set(compiled))
