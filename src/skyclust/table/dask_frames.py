"""Dask frames as sources whose partitions stay where they lie."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from skyclust.table.frames import from_frame
from skyclust.table.source import Source, Value


def _apply(function: Callable[..., Value], partition: Any, *own: object) -> Value:
    return function(from_frame(partition), *own)


@dataclass(frozen=True)
class DaskSource(Source):
    """Functions travel to the partitions, and only their results come back."""

    partitions: Sequence[Any] = ()

    def map(self, function: Callable[..., Value], arguments: Sequence[object] | None = None) -> list[Value]:
        import dask

        shared = dask.delayed(function, traverse=False)
        inputs = [self.partitions, *([] if arguments is None else [arguments])]
        return list(dask.compute(*[dask.delayed(_apply)(shared, *own) for own in zip(*inputs, strict=True)]))


def from_dask(frame: Any) -> Source:
    partitions = frame.to_delayed()
    return DaskSource(lambda _: (from_frame(part.compute()) for part in partitions), None, partitions)
