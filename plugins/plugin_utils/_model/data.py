"""Small helpers for plain data."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from typing import Any, TypeVar

Json = dict[str, Any]
Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def dig(data: Any, *path: str) -> Any:
    """The value at the path, or None where any step is missing."""
    for step in path:
        if not isinstance(data, dict):
            return None
        data = data.get(step)
    return data


def yaml_problem(cause: Exception) -> str:
    """Where a YAML document is broken. The parser's own text is left out because it quotes the document."""
    mark = getattr(cause, "problem_mark", None)
    return f"is not valid YAML (line {mark.line + 1}, column {mark.column + 1})" if mark else "is not valid YAML"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups
