"""Times and peak memory. The memory figures need Linux with glibc."""

import ctypes
import gc
import re
import subprocess
import sys
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import pyarrow

_REPORT_MEMORY = "import atexit, sys; atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr))"
_ENOUGH_SECONDS, _MOST_REPEATS = 1.0, 5


class Measure(NamedTuple):
    seconds: float
    megabytes: float


def megabytes(status, field):
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def _best(once):
    """Quick work is repeated, and its best time counts."""
    runs = [once()]
    while sum(run.seconds for run in runs) < _ENOUGH_SECONDS and len(runs) < _MOST_REPEATS:
        runs.append(once())
    return Measure(min(run.seconds for run in runs), max(run.megabytes for run in runs))


def call(function, *arguments, **options):
    """The memory is what the call adds to this process at its peak."""

    def once():
        Path("/proc/self/clear_refs").write_text("5")
        before, started = megabytes(Path("/proc/self/status").read_text(), "VmRSS"), time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            function(*arguments, **options)
        seconds = time.perf_counter() - started
        return Measure(seconds, megabytes(Path("/proc/self/status").read_text(), "VmHWM") - before)

    # Memory that earlier work freed would otherwise be used again, and not count.
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    pyarrow.default_memory_pool().release_unused()
    return _best(once)


def script(code, *words, environment=None, repeat=True):
    """A whole new process, and all of its memory."""

    def once():
        started, line = time.perf_counter(), [sys.executable, "-c", f"{_REPORT_MEMORY}\n{code}", *map(str, words)]
        outcome = subprocess.run(line, capture_output=True, text=True, env=environment)
        assert outcome.returncode == 0, outcome.stderr
        return Measure(time.perf_counter() - started, megabytes(outcome.stderr, "VmHWM"))

    return _best(once) if repeat else once()


def command(*words, **options):
    return script("from skyclust.cli.main import main; main()", *words, **options)


def print_header():
    print("| Work | Time | Memory | Peer | Peer's time | Ratio | Target |\n|---|--:|--:|---|--:|--:|---|")


def print_row(work, ours, peer="", theirs=None, target=""):
    seconds = getattr(theirs, "seconds", theirs)
    against = f"{seconds:.3g} s | {seconds / ours.seconds:,.1f}x" if seconds else " | "
    print(f"| {work} | {ours.seconds:.3g} s | {ours.megabytes:,.0f} MB | {peer} | {against} | {target} |", flush=True)
