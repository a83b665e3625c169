"""One thread pool per public call, and caches that its threads can share."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from numbers import Integral
from threading import Event, Lock
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from skyclust.base.errors import InputError

Item = TypeVar("Item")
Value = TypeVar("Value")
Method = TypeVar("Method", bound=Callable[..., object])

# Worker threads start with an empty context, so nested maps run in place and cannot deadlock.
_executor: ContextVar[ThreadPoolExecutor | None] = ContextVar("executor", default=None)
_cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


_blas_lock, _blas_limit, _blas_users = Lock(), ExitStack(), 0


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """Most BLAS limits hold for the whole process, so the first call in sets one and the last call out lifts it."""
    global _blas_users
    with _blas_lock:
        if not _blas_users:
            # threadpoolctl lets only the thread that set a limit lift it, and the first caller may leave early.
            keeper = _blas_limit.enter_context(ThreadPoolExecutor(1))
            limit = keeper.submit(_blas().limit, limits=1, user_api="blas").result()
            _blas_limit.callback(keeper.submit, limit.restore_original_limits)
        _blas_users += 1
    try:
        # Some limits, such as MKL's, hold for one thread.
        with _blas().limit(limits=1, user_api="blas"):
            yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_limit.close()


def count_threads(n_jobs: int | None) -> int:
    """As in joblib, -1 is every core and -2 all but one."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if n_jobs is None:
        return cores
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a whole number of threads, or -1 for all cores, not {n_jobs!r}.")
    return int(n_jobs if n_jobs > 0 else max(cores + 1 + n_jobs, 1))


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Spread `parallel_map` over threads. BLAS keeps to one, so that `n_jobs` changes no rounding."""
    count = count_threads(n_jobs)
    with _one_blas_thread(), ThreadPoolExecutor(count) as executor:
        token = _executor.set(executor if count > 1 else None)
        try:
            yield
        finally:
            _executor.reset(token)
            executor.shutdown(cancel_futures=True)


class Cancelled(BaseException):
    """Like KeyboardInterrupt, it must pass the handlers that let a search outlive one algorithm's error."""


@contextmanager
def cancellable(signal: Event) -> Iterator[None]:
    """Once `signal` is set, `parallel_map` raises `Cancelled` in place of starting another item."""
    token = _cancellation.set(signal)
    try:
        yield
    finally:
        _cancellation.reset(token)


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    executor, signal, work = _executor.get(), _cancellation.get(), list(items)

    def run(item: Item) -> Value:
        if signal is not None and signal.is_set():
            raise Cancelled
        return function(item)

    return list(map(run, work) if executor is None or len(work) < 2 else executor.map(run, work))


def once(method: Method) -> Method:
    """Keep each answer on the first argument, usually `self`. A second caller waits for the first."""

    @wraps(method)
    def cached(self: Any, *arguments: object) -> object:
        key = (method.__qualname__, *arguments)
        answers = self.__dict__.setdefault("_answers", {})
        if key not in answers:
            locks = self.__dict__.setdefault("_locks", {})
            with locks.setdefault(key, Lock()):
                if key not in answers:
                    answers[key] = method(self, *arguments)
            # Locks do not pickle, and results travel between processes.
            locks.pop(key, None)
        return answers[key]

    return cast(Method, cached)
