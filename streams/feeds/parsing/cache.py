"""A cache for what recurs in a feed, such as the names of elements and the sizes of pictures."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key", str, tuple[str, ...])
Value = TypeVar("Value")

_MAX_ENTRIES = 2048
_MAX_KEY_LENGTH = 4096  # characters


def cached(function: Callable[[Key], Value]) -> Callable[[Key], Value]:
    """Unlike `lru_cache`, it keeps no long key, so a hostile feed cannot leave megabytes behind."""
    return _Results(function).__getitem__


class _Results(dict[Key, Value]):
    def __init__(self, function: Callable[[Key], Value]) -> None:
        self._function: Callable[[Key], Value] = function

    def __missing__(self, key: Key) -> Value:
        value = self._function(key)
        if len(self) >= _MAX_ENTRIES:
            self.clear()
        if (len(key) if isinstance(key, str) else sum(map(len, key))) <= _MAX_KEY_LENGTH:
            self[key] = value
        return value
