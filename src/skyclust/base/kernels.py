"""How inner loops are compiled."""

import logging
from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit
from numba.core import event

from skyclust.base.arrays import Floats

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and run without the GIL, in strict IEEE arithmetic."""
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=False)(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    options = {"reassoc", "contract", "nsz"}
    return cast(Function, njit(cache=True, nogil=True, error_model="numpy", fastmath=options)(function))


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
