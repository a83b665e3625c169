"""Frozen dataclasses to and from the dictionaries and lists of JSON."""

from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

_hints = cache(get_type_hints)


def as_document(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: as_document(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, dict):
        return {key: as_document(item) for key, item in value.items()}
    return [as_document(item) for item in value] if isinstance(value, list | tuple) else value


def from_document(kind: Any, stored: Any) -> Any:
    origin, inner = get_origin(kind), get_args(kind)
    if stored is None:
        return None
    if origin is UnionType:
        return from_document(inner[0], stored)
    if origin is tuple:
        return tuple(from_document(inner[0], item) for item in stored)
    if origin is dict:
        return {key: from_document(inner[1], item) for key, item in stored.items()}
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: from_document(_hints(kind)[name], item) for name, item in stored.items()})
    return stored
