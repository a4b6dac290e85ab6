"""The action behind capo_providerid and capo_floating_ip: for the play's machines, or for one by name."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import ClassVar

from .._model.data import Json
from .._model.findings import CapoError
from .._planning.grace import DEFAULT_GRACE
from .._run.connections import DEFAULT_CONCURRENCY, Connections
from .._run.hosts import Host, Origin
from .action import CONNECTION_SPEC
from .hosts import key_of, read_host
from .reconcile_action import Limits, ReconcileAction
from .variables import HostVariables

MACHINE_SPEC: dict[str, Json] = {
    **CONNECTION_SPEC,
    "machines": {"type": "list", "elements": "str"},
    "namespace": {"type": "str"},
    "name": {"type": "str"},
    "grace": {"type": "int"},
}


class MachineAction(ReconcileAction):
    constraints: ClassVar[Json] = {
        "mutually_exclusive": [("name", "machines")],
        "required_one_of": [("name", "machines")],
        "required_together": [("namespace", "name")],
    }

    def execute(self, args: Json) -> Json:
        with closing(Connections(args["api_timeout"])) as connections:
            if args["machines"] is None:
                return self._one(args, connections)
            return self.reconcile_batch(self.start_batch(args["machines"]), args, connections)

    def _one(self, args: Json, connections: Connections) -> Json:
        for option in ("namespace", "name"):
            if not args[option].strip():
                raise CapoError("invalid_option", f"option {option}", "It is blank.", "Name one Machine.")
        # The task's own host, which may be the implicit localhost, lends its variables to the machine.
        named = {"capo_namespace": args["namespace"], "capo_name": args["name"], "capo_role": "worker"}
        management = {"capo_management": self.task_vars.get("capo_management", {})}
        variables = self.own_variables().standing_for(self.running.host, named | management)
        settings = self.settings(args, variables)
        host = self._located(read_host(variables, args, self._loader), connections)
        limits = Limits(DEFAULT_CONCURRENCY, self.max_removals(variables))
        outcome = self.run_hosts([(host, settings)], connections, limits)[host.name]
        whole = outcome.as_result(self.noun)
        shown = ("changed", "status", "reason", "findings", *(["diff"] if self._task.diff else []))
        return self.conclude({key: whole[key] for key in shown}, outcome.findings)

    def _located(self, host: Host, connections: Connections) -> Host:
        if key_of(self.task_vars) == host.key:
            return host  # The task's own host, which must be found where the inventory saw it.
        management = connections.management(host)
        machine = management.namespace(host.key.namespace).machines.get(host.key)
        if machine is None:
            message = f"{management.api.server} has no such Machine on OpenStack."
            raise CapoError("machine_not_found", host.key, message, "Give the Machine's namespace and name.")
        return replace(host, cluster=machine.cluster, origin=Origin(management.api.server))


def seconds(args: Json, option: str, variables: HostVariables, variable: str, default: int) -> int:
    value: int | None = variables.number(variable) if args[option] is None else args[option]
    if value is not None and value < 0:
        raise CapoError("invalid_option", f"option {option}", f"Its value {value} is negative.", "Give 0 or more.")
    return default if value is None else value


def grace(args: Json, variables: HostVariables) -> int:
    return seconds(args, "grace", variables, "capo_grace", DEFAULT_GRACE)


def switch(args: Json, option: str, variables: HostVariables, variable: str) -> bool:
    return variables.flag(variable) if args[option] is None else bool(args[option])
