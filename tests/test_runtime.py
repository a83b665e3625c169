"""The kernels' cache, and what a call leaves of the process around it."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import skyclust
from skyclust.base.threads import count_threads
from tests.tables import blobs

HEAD = "from skyclust.base.kernels import kernel\n"
TOYS = {
    "constant": "STEP = 1\n",
    "callee": HEAD + "from skyclust.constant import STEP\n@kernel\ndef inner():\n    return 10 + STEP\n",
    "caller": HEAD + "from skyclust.callee import inner\n@kernel\ndef outer():\n    return inner()\n",
}


@pytest.fixture
def package(tmp_path):
    copy = tmp_path / "skyclust"
    shutil.copytree(Path(skyclust.__file__).parent / "base", copy / "base", ignore=shutil.ignore_patterns("__*__"))
    for name, source in {"__init__": "", **TOYS}.items():
        (copy / f"{name}.py").write_text(source)
    return copy


def run(package, before=""):
    """The toy kernel's answer in a new process, and whether it had to be compiled."""
    done = subprocess.run(
        [sys.executable, "-B", "-c", before + "from skyclust.caller import outer; print(outer())"],
        env=os.environ | {"PYTHONPATH": str(package.parent), "NUMBA_CACHE_DIR": str(package.parent / "cache")},
        capture_output=True,
        text=True,
        check=True,
    )
    return int(done.stdout), "compiling" in done.stderr


def test_kernels_are_recompiled_when_a_callee_or_constant_changes_and_only_then(package):
    assert run(package) == (11, True)
    (package / "__init__.py").write_text("__version__ = '99'")
    (package / "constant.py").write_text("STEP = 1\nUNUSED = 2\n")
    (package / "callee.py").touch()
    assert run(package) == (11, False)
    (package / "constant.py").write_text("STEP = 2\n")
    assert run(package) == (12, True)
    (package / "callee.py").write_text("\n" + TOYS["callee"].replace("10", "20"))
    assert run(package) == (22, True)
    assert len(list(package.parent.rglob("*.nbc"))) == 2


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files as Unix does")
def test_a_full_disk_or_a_damaged_cache_stops_no_run(package):
    assert run(package, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); ") == (11, True)
    assert not [path for path in (package.parent / "cache").rglob("*") if path.is_file()]
    assert run(package) == (11, True)
    for path, size in zip(package.parent.rglob("*.nbc"), (0, 500), strict=True):
        os.truncate(path, size)
    assert run(package) == (11, True)
    assert run(package) == (11, False)


def test_a_search_without_the_compiler_finds_the_same_clusters(tmp_path):
    X = blobs(40, 2, 3, gap=12)[0]
    np.save(tmp_path / "X.npy", X)
    code = "import sys, skyclust; print(skyclust.explore(sys.argv[1])[0].labels.tolist())"
    printed = subprocess.check_output(
        [sys.executable, "-W", "error", "-c", code, tmp_path / "X.npy"], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}
    )
    assert printed.decode().strip() == str(skyclust.explore(X)[0].labels.tolist())


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_overlapping_calls_keep_blas_on_one_thread_and_then_restore_it():
    X, first_in, second_in, first_out, during = blobs(60, 2, 2)[0], Event(), Event(), Event(), set()
    skyclust.explore(X)
    if not (before := blas_threads()):
        pytest.skip("this BLAS has no limit to set")

    def outlast_the_first(_):
        second_in.set()
        assert first_out.wait(30)
        during.update(blas_threads())

    def second():
        assert first_in.wait(30)
        skyclust.explore(X, n_jobs=1, on_progress=outlast_the_first)

    def set_limit(count):
        # From a thread that ends, since threadpoolctl heeds no other while the one that set a limit lives.
        with ThreadPoolExecutor(1) as setter:
            setter.submit(threadpool_limits, count, "blas").result()

    set_limit(2)
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(second)
        skyclust.explore(X, n_jobs=1, on_progress=lambda _: (first_in.set(), second_in.wait(30)))
        first_out.set()
        other.result()
        after = blas_threads()
    set_limit(max(before))
    assert (during, after) == ({1}, {2})


def test_negative_n_jobs_counts_back_from_all_cores():
    cores = count_threads(None)
    assert [count_threads(n) for n in (-1, -2, -cores - 5, np.int64(3))] == [cores, max(cores - 1, 1), 1, 3]
    X = blobs(60, 2, 2)[0]
    assert np.array_equal(skyclust.explore(X, n_jobs=-2)[0].labels, skyclust.explore(X)[0].labels)


@pytest.mark.parametrize("n_jobs", [0, -1.0, 1.5, True, "2"])
def test_n_jobs_must_be_a_count(n_jobs):
    with pytest.raises(skyclust.InputError, match="n_jobs must be a whole number"):
        skyclust.explore(blobs(60, 2, 2)[0], n_jobs=n_jobs)
