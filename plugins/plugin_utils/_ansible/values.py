"""Crossing the border between Ansible's value types and plain ones."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .internals import mark_unsafe


def plain(value: Any) -> Any:
    """Ansible's values are tagged subclasses, lazy containers and vault objects, which libraries reject."""
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    return str.encode(str(value), "utf-8", "surrogatepass").decode("utf-8", "surrogatepass")


def inert(value: Any) -> Any:
    """Keep text from a cluster from being run as a template, which ansible-core up to 2.18 would do.

    Only text with a brace is marked, because marked text shows as a mapping in `ansible-inventory --list`.
    """
    if isinstance(value, dict):
        return {inert(key): inert(item) for key, item in value.items()}
    if isinstance(value, list):
        return [inert(item) for item in value]
    return mark_unsafe(value) if isinstance(value, str) and ("{" in value or "}" in value) else value
