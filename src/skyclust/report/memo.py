"""What one page has in common with the page before it, so that an edit costs only what it changed."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

Value = TypeVar("Value")


class Memo:
    def __init__(self) -> None:
        self._earlier: dict[Hashable, Any] = {}
        self._current: dict[Hashable, Any] = {}

    def turn_page(self) -> None:
        """Forget what the last page did not use."""
        self._earlier, self._current = self._current, {}

    def get(self, key: Hashable, sources: Sequence[object], compute: Callable[[], Value]) -> Value:
        """`sources` count by identity. They are kept with the value, so that no other object gets their ids."""
        full = (key, *map(id, sources))
        self._current[full] = self._current.get(full) or self._earlier.get(full) or (compute(), sources)
        return self._current[full][0]
