"""Reading a Secret's keys as text."""

from __future__ import annotations

import base64
from typing import Any

import yaml

from .._data import yaml_problem
from .._findings import CapoError
from . import kinds
from .api import KubeApi

# Nested merges double with each level, so a small document could fill the controller's memory.
_MOST_ALIASES = 20


class Secret:
    def __init__(self, api: KubeApi, namespace: str, name: str, remedy: str) -> None:
        self.name = f"Secret {namespace}/{name}"
        self._remedy = remedy
        found = api.get(kinds.SECRET, namespace, name)
        if found is None:
            raise CapoError("secret_missing", self.name, "It does not exist.", remedy)
        self._data: dict[str, str] = found.get("data") or {}

    def text(self, key: str) -> str | None:
        try:
            return base64.b64decode(self._data[key]).decode("utf-8-sig") if self._data.get(key) else None
        except ValueError:
            raise self.malformed(f"Its key {key} is not UTF-8 text.") from None

    def document(self, key: str) -> Any:
        text = self.text(key)
        if text is None:
            raise self.malformed(f"It has no key {key}.")
        try:
            if sum(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text, yaml.SafeLoader)) > _MOST_ALIASES:
                raise self.malformed(f"Its key {key} uses more than {_MOST_ALIASES} YAML aliases.")
            return yaml.safe_load(text)
        except (yaml.YAMLError, ValueError, RecursionError) as cause:
            raise self.malformed(f"Its key {key} {yaml_problem(cause)}.") from None

    def malformed(self, message: str) -> CapoError:
        return CapoError("secret_malformed", self.name, message, self._remedy)
