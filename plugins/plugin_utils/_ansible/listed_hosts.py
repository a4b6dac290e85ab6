"""capo_list_unchanged: which hosts get a task, a line and a row in the recap at the end of a shipped playbook.

Ansible gives every host of a play all three, so the hosts' statuses have a play of their own. The task before that play
notes the hosts that have something to say, and the lookup play_hosts makes them the play's `hosts`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from .._model.data import Json
from .._model.request import Target
from .journal import Journal


def mark_unlisted(results: Mapping[str, Json], targets: Iterable[Target]) -> None:
    for target in targets:
        result = results.get(target.name)
        if result and not target.options.capo_list_unchanged and _has_nothing_to_say(result):
            result["unlisted"] = True


def note_listed(hosts: Sequence[str], results: Mapping[str, Json]) -> None:
    unlisted = {name for name, result in results.items() if result.get("unlisted")}
    Journal(__name__).append({"hosts": [name for name in hosts if name not in unlisted] if unlisted else None})


def listed_hosts() -> list[str] | None:
    """None if the latest note leaves no host out."""
    return next((note["hosts"] for note in reversed(Journal(__name__).read())), None)


def _has_nothing_to_say(result: Json) -> bool:
    """An audit fails a host that is in sync for the drift of its cluster, so the findings are looked at too."""
    return result["status"] == "in_sync" and all(finding["severity"] != "error" for finding in result["findings"])
