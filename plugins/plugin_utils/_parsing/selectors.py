"""Label selectors as operators write them, checked so that a typo cannot quietly select nothing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from .._model.data import Json
from .._model.findings import quoted
from .syntax import DeclarationError

_TERM = re.compile(r"(?P<absent>!)?(?P<key>[\w./-]+)(?:\s*(?P<sign>==?|!=)\s*(?P<value>[\w.-]*))?")
_TAKES_VALUES = {"In": True, "NotIn": True, "Exists": False, "DoesNotExist": False}


def parse_selector(value: Any) -> Json:
    """The structured form of `a=b,c`, of a mapping of labels, or of matchLabels and matchExpressions."""
    if isinstance(value, str):
        return {"matchExpressions": [_term(term.strip()) for term in value.split(",")]}
    if not isinstance(value, Mapping):
        raise _invalid(value)
    if not any(str(key).lower().startswith("match") and isinstance(value[key], (Mapping, list)) for key in value):
        value = {"matchLabels": value}
    labels, expressions = value.get("matchLabels") or {}, value.get("matchExpressions") or []
    well_formed = isinstance(labels, Mapping) and isinstance(expressions, list)
    if not well_formed or value.keys() - {"matchLabels", "matchExpressions"}:
        raise _invalid(value)
    return {
        "matchLabels": {str(key): _label(label) for key, label in labels.items()},
        "matchExpressions": [_expression(expression) for expression in expressions],
    }


def _term(text: str) -> Json:
    term = _TERM.fullmatch(text)
    if term is None or (term["absent"] and term["sign"]):
        raise _invalid(text)
    if term["sign"]:
        return {"key": term["key"], "operator": "NotIn" if term["sign"] == "!=" else "In", "values": [term["value"]]}
    return {"key": term["key"], "operator": "DoesNotExist" if term["absent"] else "Exists"}


def _expression(given: Any) -> Json:
    if not isinstance(given, Mapping) or given.keys() - {"key", "operator", "values"} or not given.get("key"):
        raise _invalid(given)
    operator, values = str(given.get("operator")), given.get("values") or []
    if not isinstance(values, list) or _TAKES_VALUES.get(operator) is not bool(values):
        raise _invalid(given)
    return {"key": str(given["key"]), "operator": operator, "values": [_label(value) for value in values]}


def _label(value: Any) -> str:
    if isinstance(value, (Mapping, list)):
        raise _invalid(value)
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _invalid(value: Any) -> DeclarationError:
    return DeclarationError(
        f"{quoted(value)} is not a label selector.",
        "Write key=value terms between commas, a mapping of labels, or matchLabels and matchExpressions.",
    )
