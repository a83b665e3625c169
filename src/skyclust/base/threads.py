"""One thread pool per public call, and caches that its threads can share."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, wraps
from threading import Lock
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from skyclust.base.errors import check_whole_number

Item = TypeVar("Item")
Value = TypeVar("Value")
Method = TypeVar("Method", bound=Callable[..., object])

# Worker threads start with an empty context, so nested maps run in place and cannot deadlock.
_executor: ContextVar[ThreadPoolExecutor | None] = ContextVar("executor", default=None)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def count_threads(n_jobs: int | None) -> int:
    if n_jobs is None or n_jobs == -1:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return check_whole_number("n_jobs", n_jobs, 1)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Spread `parallel_map` over threads. BLAS keeps to one, so that `n_jobs` changes no rounding."""
    count = count_threads(n_jobs)
    with _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(count) as executor:
        token = _executor.set(executor if count > 1 else None)
        try:
            yield
        finally:
            _executor.reset(token)
            executor.shutdown(cancel_futures=True)


def parallel_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    executor, work = _executor.get(), list(items)
    if executor is None or len(work) < 2:
        return [function(item) for item in work]
    return list(executor.map(function, work))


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
