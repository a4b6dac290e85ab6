"""Running every playbook and module of the installed collection, and keeping what they return."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from tests.compatibility.result_fleet import ResultFleet
from tests.fleet.rest import Json
from tests.harness import Ansible

#: Only the presence of these texts is kept, since their wording may change.
_WORDING = ("msg", "message", "remedy", "reason", "generated_at")
#: Ansible adds these, differently in each version. `tolerated` is undocumented, and passes between two modules.
_NOT_PROMISED = ("exception", "warnings", "deprecations", "ansible_stats", "tolerated")
_FOR_EACH_HOST = "{{ dict(ansible_play_hosts | zip(ansible_play_hosts | map('extract', hostvars, '%s'))) }}"


def make(fleet: ResultFleet, ansible: Ansible) -> Json:
    """By playbook or module, and then by case, the result with placeholders."""
    ansible.write("group_vars/all.yml", {"capo_grace": 0})
    results = _playbooks(fleet, ansible)
    fleet.drift()
    return results | _modules(fleet, ansible)


def _playbooks(fleet: ResultFleet, ansible: Ansible) -> Json:
    ansible.use(fleet.oak, clusters=["oak", "elm"])
    runs: dict[tuple[str, str], tuple[str, ...]] = {
        ("audit", "drift"): ("-e", "report_explain=10.6.0.6"),
        ("reconcile", "changed"): (),
        ("release", "remove"): ("-e", "release_mode=remove", "-e", "capo_hosts=capo"),
    }
    results: Json = {}
    for (playbook, case), arguments in runs.items():
        path = ansible.folder / f"{playbook}-{case}.json"
        run = ansible.playbook(f"capo.networking.{playbook}", *arguments, fails=None, report_files=str(path))
        fleet.placeholders |= fleet.reservations()
        result = {
            "exit_status": run.code,
            "changed_hosts": sorted(run.changed),
            "failed_hosts": sorted(run.failed),
            "statistics": run.report["stats"],
            "report": json.loads(path.read_bytes()),
        }
        results.setdefault(playbook, {})[case] = _normalised(fleet.placeholders.hide(result))
    return results


def _modules(fleet: ResultFleet, ansible: Ansible) -> Json:
    ansible.use(fleet.oak)
    ansible.write("clouds.yaml", {"clouds": {"lab": fleet.cloud.entry()}})
    plays = [_play("localhost", list(_tasks_alone(fleet))), _play("capo:!*single*", list(_tasks_for_machines(fleet)))]
    run = ansible.playbook(str(ansible.write("modules.yml", plays)))
    fleet.placeholders |= fleet.reservations()
    fleet.placeholders["project-folder"] = str(ansible.folder)
    results: Json = {}
    for play in plays:
        for name, result in run.result(play["tasks"][-1]["name"])["msg"].items():
            module, _colon, case = name.partition(": ")
            results.setdefault(module, {})[case] = _normalised(fleet.placeholders.hide(result))
    return results


def _tasks_alone(fleet: ResultFleet) -> Iterator[Json]:
    port, namespace = {"cloud": "lab", "ports": [fleet.port]}, {"namespace": fleet.namespace}
    forms: dict[str, tuple[Json, Json]] = {
        "os_port_aap": (port | {"pairs": ["10.6.0.71"], "state": "exact"}, port | {"pairs": ["10.6.0.1"]}),
        "os_port_secgroups": (port | {"security_groups": [fleet.group]}, port | {"security_groups": ["nowhere"]}),
        "capo_vip": (namespace | {"cluster": "ash", "config": {"extra": ["10.6.0.7"]}}, namespace | {"cluster": "elm"}),
        "capo_providerid": (namespace | {"name": fleet.single.name}, namespace | {"name": "broken"}),
        "capo_floating_ip": (namespace | {"name": fleet.single.name}, namespace | {"name": "broken"}),
    }
    audit = {"namespaces": [fleet.namespace], "clusters": ["ash"]}
    yield _task("capo_audit_info", "alone failure", audit | {"fail_on": "drift"})
    for module, (working, failing) in forms.items():
        yield from _four_cases(module, "alone", working, failing)
    yield _task("capo_audit_info", "alone unchanged", audit | {"explain": "10.6.0.7", "files": "audit.json"})


def _tasks_for_machines(fleet: ResultFleet) -> Iterator[Json]:
    working, failing = {"machines": [fleet.drifted.host]}, {"machines": [fleet.broken.host, fleet.paused.host]}
    yield _task("capo_audit_info", "machines drift", working, check_mode=True)
    yield _task("capo_audit_info", "machines failure", failing)
    for module in ("os_port_aap", "os_port_secgroups", "capo_vip", "capo_providerid", "capo_floating_ip"):
        yield from _four_cases(module, "machines", working, failing)
    for case in ("check", "changed", "unchanged"):
        registered = {"registered": [f"os_port_aap_machines_{each}" for each in (case, "failure")]}
        modes = {"check_mode": case == "check", "diff": case == "check"}
        yield _task("capo_status", case, registered, run_once=False, **modes)
        yield _task("capo_summary", case, registered, **modes)
    yield _task("capo_summary", "failure", registered | {"kind": "audit"})


def _four_cases(module: str, form: str, working: Json, failing: Json) -> Iterator[Json]:
    yield _task(module, f"{form} check", working, check_mode=True, diff=True)
    yield _task(module, f"{form} changed", working)
    yield _task(module, f"{form} unchanged", working, diff=True)
    yield _task(module, f"{form} failure", failing)


def _task(module: str, case: str, options: Json, **keywords: bool) -> Json:
    register = f"{module} {case}".replace(" ", "_")
    task = {"name": f"{module}: {case}", f"capo.networking.{module}": options, "register": register}
    return {**task, "run_once": True, "ignore_errors": True, **keywords}


def _play(hosts: str, tasks: list[Json]) -> Json:
    """The last task shows every result as a user's `register` has it."""
    shown = {
        task["name"]: "{{ " + task["register"] + " }}" if task["run_once"] else _FOR_EACH_HOST % task["register"]
        for task in tasks
    }
    show = {"name": f"Results on {hosts}", "ansible.builtin.debug": {"msg": shown}, "run_once": True}
    return {"hosts": hosts, "gather_facts": False, "tasks": [*tasks, show]}


def _normalised(value: Any) -> Any:
    if isinstance(value, list):
        items = list(map(_normalised, value))
        return sorted(items) if all(isinstance(item, str) for item in items) else items
    if not isinstance(value, dict):
        return value
    kept: Json = {
        key: "<text>" if key in _WORDING and item else _normalised(item)
        for key, item in value.items()
        if key not in _NOT_PROMISED or (key == "warnings" and "errors" in value)  # There, it is a summary's count.
    }
    if "before_header" in kept:  # A diff's comments, which say who wants an entry, are wording too.
        kept |= {side: [line.partition("  # ")[0] for line in kept[side].splitlines()] for side in ("before", "after")}
    if kept.get("reservation", "").startswith("new-"):  # Only this prefix is promised for a planned reservation.
        kept["reservation"] = "new-"
    if "reasons" in kept:  # Skipped machines are counted by the wording of their reason.
        kept["reasons"]["skipped"] = sorted(kept["reasons"]["skipped"].values())
    if "changes" in kept and isinstance(kept.get("machines"), list):
        _gather_reservation_changes(kept)
    return kept


def _gather_reservation_changes(cluster: Json) -> None:
    """A report's change to a reservation is the cluster's, whichever machine it stands with."""
    for machine in cluster["machines"]:
        cluster["changes"] += [change for change in machine["changes"] if change["kind"] == "reservation"]
        machine["changes"] = [change for change in machine["changes"] if change["kind"] != "reservation"]
