"""Filling the table of options from a task's arguments and a host's variables."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from .._model.concerns import Concern
from .._model.findings import CapoError, Finding
from .._model.options import OPTION_RULES, OptionRule, Options, Unrenderable
from .variables import RenderError, Variables

_NAME = r"[\w .-]{1,63}"


def read_options(
    variables: Variables | None, args: Mapping[str, Any], concerns: Collection[Concern]
) -> tuple[Options, dict[Concern, Finding]]:
    """The options that those concerns use, and by concern the first bad value among its own."""
    values: dict[str, Any] = {}
    failed: dict[Concern, Finding] = {}
    for name, rule in OPTION_RULES.items():
        users = [concern for concern in concerns if concern in rule.concerns]
        if not users or (args.get("release") and not rule.in_release):
            continue
        try:
            value = _given(args, rule)
            if value is None and variables:
                value = _variable(variables, name, rule)
        except CapoError as failure:
            failed = {**dict.fromkeys(users, failure.finding), **failed}
        else:
            values |= {} if value is None else {name: value}
    return Options(**values), failed


def checked_options(variables: Variables | None, args: Mapping[str, Any], concern: Concern) -> Options:
    """For a task that serves no hosts, and so has none that could fail for a bad value. Raises CapoError."""
    options, failed = read_options(variables, args, [concern])
    for finding in failed.values():
        raise CapoError.of(finding)
    return options


def _given(args: Mapping[str, Any], rule: OptionRule) -> Any:
    value = args.get(rule.module_option)
    if rule.type == "number" and value is not None and value < 0:
        message = f"Its value {value} is negative."
        raise CapoError("invalid_option", f"option {rule.module_option}", message, "Give 0 or more.")
    return None if value == "" else value


def _variable(variables: Variables, name: str, rule: OptionRule) -> Any:
    """None if it is not set."""
    if rule.type == "number":
        return variables.number(name, rule.least)
    if rule.type == "flag":
        return variables.flag(name)
    if rule.type == "choice":
        return variables.choice(name, rule.choices)
    if rule.type == "name":
        return variables.text(name, _NAME, "up to 63 letters, digits, spaces, . _ or -")
    try:
        return variables.get(name)
    except RenderError as failure:
        return Unrenderable(failure.cause)
