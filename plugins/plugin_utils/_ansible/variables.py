"""Each host's own variables, from inside a task that runs once for all of them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from .._model.findings import CapoError, quoted
from .internals import Renderer, RunningTask
from .values import inert, plain


class RenderError(CapoError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__("invalid_option", f"variable {name}", f"It cannot be rendered: {cause}.", "Correct it.")
        self.cause = cause


class Variables:
    """One set of Ansible's variables, rendered and checked as each is asked for."""

    def __init__(self, task: RunningTask, raw: Mapping[str, Any]) -> None:
        self._task = task
        #: The values before rendering.
        self.raw = raw

    @property
    def loader(self) -> Any:
        return self._task.loader

    @cached_property
    def _renderer(self) -> Renderer:
        return self._task.renderer_for(self.raw)

    def _unrendered(self, name: str) -> Any:
        return self.raw.get(name)

    def get(self, name: str, *, secret: bool = False) -> Any:
        """None for a variable that is undefined, null, omitted or blank, as an unanswered survey question is."""
        if (unrendered := self._unrendered(name)) is None:
            return None
        try:
            value = plain(self._renderer.render(unrendered))
        except AnsibleError as failure:
            raise RenderError(name, _cause(failure, secret=secret)) from None
        return None if _is_blank(value) else value

    # Each of the typed readers returns None for a variable that is not set, and raises CapoError for a bad value.

    def text(self, name: str, pattern: str, expected: str) -> str | None:
        value = self.get(name)
        if value is not None and not re.fullmatch(pattern, str(value).strip()):
            raise _invalid(name, value, expected)
        return None if value is None else str(value).strip()

    def choice(self, name: str, choices: Collection[str]) -> Any:
        return self.text(name, "|".join(choices), f"one of {', '.join(choices)}")

    def number(self, name: str, least: int = 0) -> int | None:
        text = self.text(name, "[0-9]{1,9}", f"a whole number from {least}")
        if text and int(text) < least:
            raise _invalid(name, text, f"a whole number from {least}")
        return int(text) if text else None

    def flag(self, name: str) -> bool | None:
        value = self.get(name)
        try:
            return None if value is None else bool(boolean(value))
        except TypeError:
            raise _invalid(name, value, "true or false") from None


class PlayVariables(Variables):
    """The variables with which Ansible chose the play's hosts and batches."""

    def __init__(self, task: RunningTask) -> None:
        super().__init__(task, task.play_variables())


class HostVariables(Variables):
    """As the task would see them on that host; `hostvars` lacks play and role variables."""

    def __init__(self, task: RunningTask, host: str, stand_in: Any = None, *, own: bool = False) -> None:
        """With `own`, the host is the task's, whose variables Ansible has already gathered."""
        self.host = host
        self.is_stand_in = stand_in is not None
        self._found = stand_in or task.find_host(host)
        if self._found is None:
            raise CapoError("unknown_host", f"host {quoted(host)}", "The inventory has no such host.", _LIST_HOSTS)
        super().__init__(task, task.variables if own else task.variables_of(self._found))

    def standing_for(self, host: str, own: Mapping[str, Any]) -> HostVariables:
        """These variables, for a machine that no inventory lists and that `own` describes."""
        other = copy(self)
        other.host, other.raw = host, {**self.raw, **inert(dict(own))}
        vars(other).pop("_renderer", None)
        return other

    def holds(self, condition: Any) -> bool:
        try:
            return self._renderer.holds(condition)
        except AnsibleError as failure:
            message = f"The condition {quoted(condition)} fails for it: {_cause(failure)}. The host was left as it is."
            remedy = "Write the `when` so that it can be evaluated for every host of the play."
            raise CapoError("invalid_option", f"host {self.host}", message, remedy) from None

    def is_under(self, condition: Any) -> bool:
        """Whether the running task has that `when`, of its own or inherited."""
        return condition in self._task.conditions

    def _unrendered(self, name: str) -> Any:
        """AWX passes an unanswered survey question as `-e name=""`, which must not hide the value in group_vars."""
        blank = frozenset(each for each, value in self._task.extra_vars.items() if _is_blank(value))
        return (self._task.variables_of(self._found, without=blank) if name in blank else self.raw).get(name)


def _is_blank(value: Any) -> bool:
    return isinstance(value, str) and not value.strip()


def _cause(failure: AnsibleError, *, secret: bool = False) -> str:
    # Up to 2.18 the message quotes the whole value, which must not be shown for a credential.
    undefined = re.search(r"'\w+' is undefined", str(failure))
    return undefined[0] if undefined else "its template fails" if secret else str(failure).rstrip(".")


_LIST_HOSTS = "List hosts of the inventory plugin capo.networking.capo, by name."


def _invalid(name: str, value: Any, expected: str) -> CapoError:
    return CapoError(
        "invalid_option", f"variable {name}", f"Its value {quoted(value)} is not valid.", f"Give {expected}."
    )
