"""A module used alone: named ports, no Kubernetes and no record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from .._clients.http import ConflictError
from .._clients.openstack.neutron import NeutronError
from .._clients.threads import in_parallel
from .._model import sources
from .._model.findings import CapoError, Finding, error, quoted, some_of, warning
from .._model.record import PortRecord
from .._model.resources import Port
from .._parsing.syntax import DeclarationError, NoMatchError
from .._plan.field import AnyField, Item, Neighbours, Settings
from .._plan.port import PortCase, PortPlan, plan_port
from .outcome import Outcome, failing_only
from .writing import until_no_conflict, write_port

State = Literal["present", "absent", "exact"]

# Without Nodes to ask, a pod range is known only by its route on a router.
_NO_NEIGHBOURS = Neighbours(frozenset(), frozenset)


@dataclass(frozen=True)
class PortsRun:
    field: AnyField
    items: Sequence[Item]
    state: State
    settings: Settings
    check_mode: bool
    concurrency: int

    def reconcile(self, names: Sequence[str]) -> Outcome:
        outcome = Outcome()
        ports = self._find(names, outcome)
        self.field.prefetch([(ports, self.items, ())])

        def settle(port: Port) -> None:
            with failing_only(outcome):
                outcome.findings += until_no_conflict(port, lambda stale: self._attempt(port, outcome, stale=stale))

        in_parallel(settle, ports, self.concurrency)
        outcome.ports = {port.id: outcome.ports[port.id] for port in ports if port.id in outcome.ports}
        return outcome

    def _find(self, names: Sequence[str], outcome: Outcome) -> list[Port]:
        neutron = self.field.surroundings.neutron
        by_id = neutron.ports(names)
        by_name = [Port.of(raw) for raw in neutron.find("ports", "name", set(names) - by_id.keys(), Port.FIELDS)]
        found: dict[str, Port] = {}
        for name in names:
            matches = [by_id[name]] if name in by_id else [port for port in by_name if port.name == name]
            if len(matches) == 1:
                found[matches[0].id] = matches[0]
            elif matches:
                message = f"Several ports have that name: {some_of(sorted(port.id for port in matches), 10)}."
                outcome.findings.append(error("port_ambiguous", f"port {quoted(name)}", message, "Give the id of one."))
            else:
                outcome.findings.append(_missing(f"port {quoted(name)}").finding)
        return list(found.values())

    def _attempt(self, port: Port, outcome: Outcome, *, stale: bool) -> tuple[Finding, ...]:
        current = self.field.surroundings.neutron.ports([port.id]).get(port.id) if stale else port
        if current is None:
            raise _missing(port)
        plan = self._plan(current)
        outcome.change_of(plan).entries = plan.before
        if not plan.writes:
            return plan.findings
        if not self.check_mode:
            try:
                write_port(self.field, self.field.rules(self.settings, _NO_NEIGHBOURS), plan)
            except NeutronError as refusal:
                if self.field.learn_from(refusal):
                    raise ConflictError(refusal.finding.message) from None
                raise
        outcome.note_written(self.field, plan)
        return plan.findings

    def _plan(self, port: Port) -> PortPlan:
        keys, findings = self._keys(port)
        rules = self.field.rules(self.settings, _NO_NEIGHBOURS)
        # The named entries count as ours, so there is nothing to adopt, and `absent` is their withdrawal.
        case = PortCase(
            port,
            declared={sources.TASK: frozenset() if self.state == "absent" else keys},
            policy="exclusive" if self.state == "exact" else "sync",
            record=PortRecord({sources.TASK: keys}),
            every_spelling=True,
        )
        plan = plan_port(case, rules)
        if plan.refused and plan.remove:
            plan = plan_port(replace(case, may_remove=False), rules)
        left = [entry.label for entry in plan.after if entry.key in keys]
        if self.state == "absent" and left and not plan.refused:
            message = (
                f"{some_of(left)} belongs to the cloud controller or the ingress controller, and is never removed."
            )
            findings.append(
                error("controller_owned", port, message, "Delete the Node, Service or Ingress that it serves.")
            )
        return replace(plan, findings=(*findings, *plan.findings), owners_before={})

    def _keys(self, port: Port) -> tuple[frozenset[str], list[Finding]]:
        keys, findings = set[str](), []
        for item in self.items:
            try:
                keys.update(self.field.keys(item, port))
            except DeclarationError as problem:
                if self.state != "absent" or not isinstance(problem, NoMatchError):
                    raise CapoError("invalid_declaration", port, problem.message, problem.remedy) from None
                findings.append(warning("invalid_declaration", port, problem.message, "Correct it if it is mistyped."))
        return frozenset(keys), findings


def _missing(port: object) -> CapoError:
    message = "Neutron shows this credential no such port."
    return CapoError("port_missing", port, message, "Check the id or name, the project and the region.")
