"""Reading a kubeconfig or a clouds.yaml with the same result as kubectl and CAPO."""

from __future__ import annotations

from typing import Any

import yaml

# Where PyYAML has libyaml, this is its parser, of which Go's is a port. Unlike PyYAML's own, it accepts tabs.
from ansible.module_utils.common.yaml import SafeLoader

from .._data import yaml_problem

# Nested merges double with each level, so a small document could fill the controller's memory.
_MOST_ALIASES = 20
_DEEPEST = 50


class DocumentError(Exception):
    """What is wrong with a document, as the end of a sentence that begins with the document's name."""


class _Loader(SafeLoader):
    """The password 0123 or 2024-01-01 must stay as it is written, and not become a number or a date."""


for _tag in ("int", "float", "timestamp", "value"):
    _Loader.add_constructor(f"tag:yaml.org,2002:{_tag}", _Loader.construct_scalar)


def load_document(content: bytes | str, *, trusted: bool) -> Any:
    """The first YAML document, or None if there is none. A tenant's document is not trusted to be of a sane size."""
    try:
        if not trusted:
            _check_bounds(content)
        return next(yaml.load_all(content, _Loader), None)
    except (yaml.YAMLError, ValueError, KeyError) as cause:
        raise DocumentError(yaml_problem(cause)) from None


def _check_bounds(content: bytes | str) -> None:
    aliases = depth = 0
    for event in yaml.parse(content, _Loader):
        aliases += isinstance(event, yaml.AliasEvent)
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if aliases > _MOST_ALIASES:
            raise DocumentError(f"uses more than {_MOST_ALIASES} YAML aliases")
        if depth > _DEEPEST:
            raise DocumentError(f"is nested more than {_DEEPEST} levels deep")
        if isinstance(event, yaml.DocumentEndEvent):
            return
