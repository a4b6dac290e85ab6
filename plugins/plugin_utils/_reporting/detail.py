"""What a report needs of one role's outcome, beyond what the task returns anyway."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.data import Json
from .._run.outcome import Outcome, PortChange

#: By a role's noun, the list on a port that it writes, and the kind of its changes.
_LISTS = {"address pairs": "address_pairs", "security groups": "security_groups"}
_KINDS = {
    "address pairs": "address_pair",
    "security groups": "security_group",
    "providerID": "provider_id",
    "floating IP": "floating_ip",
}


def detail_of(outcome: Outcome, noun: str) -> Json:
    ports = [
        {"id": change.port.id, "name": change.port.name, _LISTS[noun]: list(_entries(change))}
        for change in outcome.ports.values()
    ]
    return {"ports": ports, "changes": [*_own_changes(outcome, noun), *reservation_changes(outcome)]}


def reservation_changes(outcome: Outcome) -> Iterator[Json]:
    for diff in outcome.shared_diffs:
        for action, side in (("remove", "before"), ("add", "after")):
            yield from (_change("reservation", action, diff["after_header"], line) for line in diff[side].splitlines())


def entry(key: str, label: str, state: str, sources: list[str]) -> Json:
    """Only the audit looks into whose an entry without a source is."""
    owner = "declared" if sources else "nobody" if state == "removed" else "unknown"
    return {"id": key, "label": label, "state": state, "owner": owner, "sources": sources}


def _entries(change: PortChange) -> Iterator[Json]:
    for each in change.entries:
        state = "added" if each in change.added else "adopted" if each.key in change.adopted else "present"
        yield entry(each.key, each.label, state, list(change.owners.get(each.key, ())))
    yield from (entry(each.key, each.label, "removed", []) for each in change.removed)


def _own_changes(outcome: Outcome, noun: str) -> list[Json]:
    kind = _KINDS[noun]
    if noun not in _LISTS:
        return [_change(kind, "set", diff["after_header"], diff["after"].strip()) for diff in outcome.other_diffs]
    actions = {"added": "add", "removed": "remove", "adopted": "adopt"}
    on_ports = [
        _change(kind, actions[each["state"]], str(change.port), each["label"])
        for change in outcome.ports.values()
        for each in _entries(change)
        if each["state"] in actions
    ]
    return on_ports or [_change("record", "set", diff["after_header"], noun) for diff in outcome.other_diffs]


def _change(kind: str, action: str, subject: str, value: str) -> Json:
    return {"kind": kind, "action": action, "object": subject, "value": value}
