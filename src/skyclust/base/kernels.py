"""How inner loops are compiled and cached."""

import logging
import pickle
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, event, serialize
from numba.extending import is_jitted

from skyclust.base.arrays import Floats
from skyclust.base.errors import InputError
from skyclust.base.files import replacing

Function = TypeVar("Function", bound=Callable[..., object])


def _digest(value: object) -> str:
    return sha256(repr(value).encode()).hexdigest()[:16]


# Read on import, so that a process which outlives an upgrade does not save its old kernels as new ones.
_sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
_EDITION = sha256(b"".join(source for source in _sources if b"@kernel" in source or b"@summing_" in source)).digest()


def _constants(function: Any) -> list[object]:
    """The values that Numba freezes into a kernel and its callees, whichever file they come from."""
    used = [function.__globals__.get(name) for name in function.__code__.co_names if name != function.__name__]
    callees = [_constants(value.py_func) for value in used if is_jitted(value)]
    return callees + [pickle.dumps(value) for value in used if np.isscalar(value) or type(value) in (tuple, np.ndarray)]


@cache
def _store() -> tuple[Any, Path]:
    """Numba's serialiser, and a folder where it would cache. Raises RuntimeError if it can write nowhere."""
    store: Any = caching.CompileResultCacheImpl(_digest)
    return store, Path(
        store.locator.get_cache_path(), f"kernels-{_digest((_EDITION, store.locator.get_source_stamp()))}"
    )


class _Cache(caching.NullCache):
    """Numba's own cache watches only a kernel's file, though its callees are compiled in, and fails on a full disk.

    This one has a folder for each edition of all the files that hold kernels, and keeps the latest.
    """

    def __init__(self, function: Any) -> None:
        self.function = function

    def _path(self, signature: object, codegen: Any) -> Path:
        machine = sys.version, numba.__version__, codegen.magic_tuple()
        key = _digest((self.function.__module__, signature, _constants(self.function), machine))
        return _store()[1] / f"{self.function.__name__}-{key}.nbc"

    def load_overload(self, sig: object, target_context: Any) -> Any:
        target_context.refresh()
        # A damaged pickle can raise anything. Compiling replaces it.
        with suppress(Exception):
            saved = self._path(sig, target_context.codegen()).read_bytes()
            return _store()[0].rebuild(target_context, pickle.loads(saved))

    def save_overload(self, sig: object, cres: Any) -> None:
        with suppress(OSError, InputError, RuntimeError):
            store, folder = _store()
            for outdated in set(folder.parent.glob("kernels-*")) - {folder}:
                shutil.rmtree(outdated, ignore_errors=True)
            folder.mkdir(parents=True, exist_ok=True)
            if store.check_cachable(cres):
                with replacing(self._path(sig, cres.codegen)) as temporary:
                    temporary.write_bytes(serialize.dumps(store.reduce(cres)))


def _compiled(function: Function, fastmath: bool | set[str]) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if compiled is function:
        # Under NUMBA_DISABLE_JIT, hashes must overflow as quietly as compiled ones do.
        return np.errstate(all="ignore")(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL, in strict IEEE arithmetic."""
    return _compiled(function, False)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return _compiled(function, {"reassoc", "contract", "nsz"})


@summing_kernel
def dot(first: Floats, second: Floats, count: int) -> float:
    total = 0.0
    for i in range(count):
        total += first[i] * second[i]
    return total


class _CompileNotice(event.Listener):
    """Says once why a first run is slow. Loading from the cache raises no such event."""

    has_compiled = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_compiled and started.data["dispatcher"].py_func.__module__.startswith("skyclust."):
            self.has_compiled = True
            logging.getLogger("skyclust").warning("skyclust is compiling its kernels. This happens once.")

    def on_end(self, ended: event.Event) -> None:
        pass


compile_notice = _CompileNotice()
event.register("numba:compile", compile_notice)
