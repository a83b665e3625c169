"""How inner loops are compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from skyclust.base.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., object])


def _compiled(function: Function, fastmath: bool | set[str]) -> Function:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath, "no_cfunc_wrapper": True}
    compiled = njit(**options)(function)
    # Numba raises this when it finds no folder to write to. Every run must then compile.
    with suppress(RuntimeError):
        compiled.enable_caching()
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
