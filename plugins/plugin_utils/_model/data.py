"""Reading nested data whose parts may be absent."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]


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
