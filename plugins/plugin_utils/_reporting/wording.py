"""The sentences and groupings that all formats share."""

from __future__ import annotations

from collections.abc import Iterator

from .._model.data import Json, grouped
from .._model.findings import some_of
from .document import STATUSES

PASSES = {True: "passes", False: "does not pass", None: "not known"}

_NOUNS = {"address_pair": "pair", "security_group": "group", "reservation": "reservation"}
_SETTINGS = {"provider_id": "set the providerID to", "floating_ip": "floating IP:", "record": "update the record of"}


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def title(report: Json) -> str:
    dry = " (check mode)" if report["check_mode"] and report["kind"] != "audit" else ""
    return f"CAPO networking {report['kind']}{dry}"


def verdict(report: Json) -> str:
    totals = report["summary"]
    changes = f"{counted(totals['changes'], 'change')} {'to make' if report['check_mode'] else 'made'}"
    outcome = "Passed" if report["passed"] else "Failed" if totals["errors"] else "Failed on drift"
    if report["passed"] and totals["errors"]:
        outcome = "Errors tolerated"
    elif report["passed"] and checked_nothing(report):
        outcome = "Nothing checked"
    skipped = f", {totals['skipped']} of them skipped" if totals["skipped"] else ""
    return (
        f"{outcome}: {counted(totals['errors'], 'error')}, "
        f"{counted(totals['warnings'], 'warning')} and {changes} on {counted(totals['machines'], 'machine')}{skipped}."
    )


def checked_nothing(report: Json) -> bool:
    totals = report["summary"]
    return bool(totals["machines"] == totals["skipped"] and not totals["changes"])


def statuses(report: Json) -> list[str]:
    """Those that this kind of run can give."""
    return [status for status in STATUSES if status != ("updated" if report["check_mode"] else "drifted")]


def status_name(status: str) -> str:
    return status.replace("_", " ")


def path_of(cluster: Json) -> str:
    return f"{cluster['namespace']}/{cluster['name']}"


def changes_heading(report: Json) -> str:
    return "Changes to make" if report["check_mode"] else "Changes made"


def change_text(change: Json) -> str:
    if change["kind"] in _NOUNS:
        return f"{change['action']} {_NOUNS[change['kind']]} {change['value']}"
    return f"{_SETTINGS[change['kind']]} {change['value']}"


def finding_text(finding: Json) -> str:
    return f"{finding['severity']}: {finding['object']}: {finding['message']} {finding['remedy']} [{finding['code']}]"


def alike_changes(report: Json) -> Iterator[tuple[str, str, list[str]]]:
    """Cluster, change, and the machines that get it. Reservations are the whole cluster's."""
    for cluster in report["clusters"]:
        pairs = [
            (change_text(change), "" if holder is cluster else holder["name"])
            for holder in (cluster, *cluster["machines"])
            for change in holder["changes"]
        ]
        for text, same in grouped(pairs, lambda pair: pair[0]).items():
            yield path_of(cluster), text, list(dict.fromkeys(name for _text, name in same if name))


def alike_skips(report: Json) -> Iterator[tuple[str, str, list[str]]]:
    """Cluster, reason, and the machines that were skipped for it."""
    for cluster in report["clusters"]:
        skipped = (machine for machine in cluster["machines"] if machine["status"] == "skipped")
        for reason, same in grouped(skipped, lambda machine: machine["reason"]).items():
            yield path_of(cluster), reason, [machine["name"] for machine in same]


def alike_findings(report: Json) -> Iterator[tuple[Json, list[str]]]:
    """A finding with all its hosts, and all the objects about which the same is said."""
    for same in grouped(report["findings"], lambda f: (f["code"], f["severity"], f["message"], f["remedy"])).values():
        hosts = list(dict.fromkeys(host for finding in same for host in finding["hosts"]))
        yield {**same[0], "hosts": hosts}, [finding["object"] for finding in same]


def alike_answers(explanation: Json) -> Iterator[tuple[bool | None, str, list[str]]]:
    """Whether the address passes, why, and the hosts of which that is true."""
    for (passes, reason), same in grouped(explanation["machines"], lambda m: (m["passes"], m["reason"])).items():
        yield passes, reason, [machine["host"] for machine in same]


def console_lines(report: Json, most_changes: int = 50) -> Iterator[str]:
    for cluster in report["clusters"]:
        counts = (f"{cluster['summary'][status]} {status_name(status)}" for status in reversed(statuses(report)))
        yield f"{path_of(cluster)}: {', '.join(counts)}"
    for path, reason, names in alike_skips(report):
        yield f"Skipped in {path}, {reason} ({some_of(names)})"
    changes = list(alike_changes(report))
    if changes:
        yield f"{changes_heading(report)}:"
    for path, text, names in changes[:most_changes]:
        yield f"  {path}: {text}" + (f" ({some_of(names)})" if names else "")
    if changes[most_changes:]:
        yield f"  and {len(changes) - most_changes} more, which report_files lists"
    if explanation := report["explanation"]:
        yield f"Does {explanation['address']} pass?"
        for passes, reason, hosts in alike_answers(explanation):
            yield f"  {some_of(hosts, 10)}: {PASSES[passes]}. {reason}"
    yield verdict(report)
