"""Kubernetes label selectors in their structured form."""

from __future__ import annotations

from collections.abc import Mapping

from .data import Json


def selects(selector: Json, labels: Mapping[str, str]) -> bool:
    wanted = selector.get("matchLabels") or {}
    return all(labels.get(key) == value for key, value in wanted.items()) and all(
        _holds(expression, labels) for expression in selector.get("matchExpressions") or ()
    )


def _holds(expression: Json, labels: Mapping[str, str]) -> bool:
    key, values = expression.get("key", ""), expression.get("values") or ()
    verdicts = {
        "In": labels.get(key) in values,
        "NotIn": bool(values) and labels.get(key) not in values,
        "Exists": key in labels,
        "DoesNotExist": key not in labels,
    }
    # A selector that Kubernetes would reject admits nothing.
    return verdicts.get(expression.get("operator", ""), False)
