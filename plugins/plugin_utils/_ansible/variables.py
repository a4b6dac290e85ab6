"""Each host's own variables, from inside a task that runs once for all of them."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from copy import copy
from functools import cached_property
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean

from .._findings import CapoError, quoted
from .values import inert, plain


class RenderError(CapoError):
    def __init__(self, name: str, cause: str) -> None:
        super().__init__("invalid_option", f"variable {name}", f"It cannot be rendered: {cause}.", "Correct it.")
        self.cause = cause


class HostVariables:
    """As a task on that host would see them; `hostvars` lacks play and role variables."""

    def __init__(self, task: Any, templar: Any, task_vars: Mapping[str, Any], host: str, stand_in: Any = None) -> None:
        manager = task.get_variable_manager()
        found = stand_in or manager._inventory.hosts.get(host)
        if found is None:
            raise CapoError("unknown_host", f"host {quoted(host)}", "The inventory has no such host.", _LIST_HOSTS)
        self.host = host
        self._base_templar = templar
        self.raw: Mapping[str, Any] = manager.get_vars(
            play=task.get_play(),
            host=found,
            task=task,
            # Without these, each call works out the play's hosts again.
            _hosts=task_vars.get("ansible_play_batch"),
            _hosts_all=task_vars.get("ansible_play_hosts_all"),
        )

    def standing_for(self, host: str, own: Mapping[str, Any]) -> HostVariables:
        """These variables, for a machine that no inventory lists and that `own` describes."""
        other = copy(self)
        other.host, other.raw = host, {**self.raw, **inert(dict(own))}
        vars(other).pop("_templar", None)
        return other

    @cached_property
    def _templar(self) -> Any:
        return self._base_templar.copy_with_new_env(available_variables=self.raw)

    def get(self, name: str, *, secret: bool = False) -> Any:
        """None for a variable that is undefined, null, omitted or blank, as an unanswered survey question is."""
        if self.raw.get(name) is None:
            return None
        try:
            value = plain(self._templar.template(self.raw[name]))
        except AnsibleError as failure:
            if type(failure).__name__ == "AnsibleValueOmittedError":  # Not defined before ansible-core 2.19.
                return None
            # Up to 2.18 the message quotes the whole value, which must not be shown for a credential.
            undefined = re.search(r"'\w+' is undefined", str(failure))
            cause = undefined[0] if undefined else "its template fails" if secret else str(failure).rstrip(".")
            raise RenderError(name, cause) from None
        blank = isinstance(value, str) and (not value.strip() or value.startswith("__omit_place_holder__"))
        return None if blank else value

    def text(self, name: str, default: str, pattern: str, expected: str) -> str:
        value = self.get(name)
        if value is not None and not re.fullmatch(pattern, str(value).strip()):
            raise _invalid(name, value, expected)
        return default if value is None else str(value).strip()

    def choice(self, name: str, default: str, choices: Collection[str]) -> Any:
        return self.text(name, default, "|".join(choices), f"one of {', '.join(choices)}")

    def number(self, name: str, least: int = 0) -> int | None:
        text = self.text(name, "", "[0-9]{1,9}", f"a whole number from {least}")
        if text and int(text) < least:
            raise _invalid(name, text, f"a whole number from {least}")
        return int(text) if text else None

    def flag(self, name: str) -> bool:
        value = self.get(name)
        try:
            return value is not None and bool(boolean(value))
        except TypeError:
            raise _invalid(name, value, "true or false") from None


_LIST_HOSTS = "List hosts of the inventory plugin capo.networking.capo, by name."


def _invalid(name: str, value: Any, expected: str) -> CapoError:
    return CapoError(
        "invalid_option", f"variable {name}", f"Its value {quoted(value)} is not valid.", f"Give {expected}."
    )
