"""Noticing a capo_hosts or capo_serial that is set where the play cannot see it.

Ansible renders a play's `hosts` and `serial` before it looks at any host. With `capo_hosts: capo_workers` in
group_vars, the play therefore runs on the whole fleet, although each of its tasks sees the variable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .._model.findings import CapoError, Finding, error, quoted
from .internals import RunningTask
from .journal import Journal
from .variables import HostVariables, PlayVariables, RenderError

#: By variable, the keyword of the play that uses it.
_KEYWORDS = {"capo_hosts": "hosts", "capo_serial": "serial"}


def pattern_of(terms: Iterable[Any]) -> str:
    """Joins host patterns, and lists of them, into one pattern. Blank ones are left out."""
    parts = [part for term in terms for part in (term if isinstance(term, list) else [term])]
    return ",".join(str(part).strip() for part in parts if part and str(part).strip())


def check_play_variables(task: RunningTask) -> list[Finding]:
    """Raises for an unseen capo_hosts, and returns a warning for an unseen capo_serial. A play is checked once."""
    names = [name for name, keyword in _KEYWORDS.items() if name in task.play_keyword(keyword)]
    checked = Journal(task.play_id)
    if not names or checked.read():
        return []
    play = PlayVariables(task)
    seen = {name: _seen_by(play, name) for name in names}
    unseen: dict[str, Finding] = {}
    for variables in _all_hosts(task):
        for name in names:
            if name not in unseen and (finding := _difference(name, seen[name], variables)):
                unseen[name] = finding
    if refusal := unseen.get("capo_hosts"):
        raise CapoError(refusal.code, refusal.object, f"{refusal.message} Nothing was run.", refusal.remedy)
    checked.append({})
    return [finding.as_warning() for finding in unseen.values()]


def _all_hosts(task: RunningTask) -> Iterator[HostVariables]:
    # An earlier play on localhost is the usual place for a set_fact that is meant for the whole run.
    hosts = [*task.variables["ansible_play_hosts_all"], "localhost"]
    yield from (HostVariables(task, host) for host in hosts)
    for folder in task.importing_folders():
        with task.playbook_folder(folder):
            yield from (HostVariables(task, host) for host in hosts)


def _seen_by(play: PlayVariables, name: str) -> str:
    try:
        return pattern_of([play.get(name)])
    except RenderError:
        return ""  # The playbooks' `default` filter takes a template with an undefined variable for an unset one.


def _difference(name: str, seen: str, variables: HostVariables) -> Finding | None:
    try:
        value = pattern_of([variables.get(name)])
    except RenderError as failure:
        return failure.finding
    if value in (seen, ""):
        return None
    return error(
        "invalid_option",
        f"variable {name}",
        f"It is {quoted(value)} for {variables.host}, but the play saw {quoted(seen) if seen else 'no value'}: "
        f"Ansible settles a play's `{_KEYWORDS[name]}` before it reads group_vars, host_vars, the inventory's "
        "variables or facts.",
        f"Remove it there, and give it with -e {name}=... or in the `vars` of import_playbook.",
    )
