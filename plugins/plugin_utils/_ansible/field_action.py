"""The action behind os_port_aap and os_port_secgroups, in both forms."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from typing import Any, ClassVar

from .._clients.openstack.credentials import OperatorCredential
from .._model.data import Json
from .._model.findings import CapoError, quoted, some_of
from .._parsing.syntax import DeclarationError
from .._plan.field import AnyField, Settings, Unrenderable
from .._run.alone import PortsRun, State
from .._run.connections import Connections
from .._run.fleet import FleetRun
from .._run.hosts import Host
from .._run.outcome import Outcome
from .action import CONNECTION_SPEC
from .hosts import cloud_options
from .play_variables import pattern_of
from .progress import Progress
from .reconcile_action import Limits, Outcomes, ReconcileAction
from .variables import HostVariables, RenderError

FIELD_SPEC: dict[str, Json] = {
    **CONNECTION_SPEC,
    "ports": {"type": "list", "elements": "str", "aliases": ["port"]},
    "state": {"type": "str", "choices": ["present", "absent", "exact"]},
    "machines": {"type": "list", "elements": "str"},
    "release": {"type": "bool", "default": False},
}


class FieldAction(ReconcileAction):
    field: ClassVar[type[AnyField]]
    #: The option that lists the entries when the module is used alone.
    entries_option: ClassVar[str]
    constraints: ClassVar[Json] = {
        "mutually_exclusive": [("ports", "machines")],
        "required_one_of": [("ports", "machines")],
    }

    def guards(self, args: Json, variables: HostVariables | None) -> Settings:
        """The field's own limits and opt-ins: from the options, else from the host's variables."""
        raise NotImplementedError

    def execute(self, args: Json) -> Json:
        with closing(Connections(args["api_timeout"])) as connections:
            if args["machines"] is None:
                return self._alone(args, connections)
            refuse_options(args, [self.entries_option, "state"], "machines")
            return self.reconcile_batch(self.start_batch(args["machines"]), args, connections)

    def _alone(self, args: Json, connections: Connections) -> Json:
        refuse_options(args, ["release"], "ports")
        state: State = args["state"] or "present"
        items = self._items(args[self.entries_option], for_removal=state == "absent")
        outcome = Outcome()
        if args["ports"]:
            field = self.field(connections.surroundings(OperatorCredential.of(cloud_options(args))))
            concurrency = connections.bound([self.own_variables().number("capo_concurrency", least=1)])
            run = PortsRun(field, items, state, self.guards(args, None), self._task.check_mode, concurrency)
            outcome = run.reconcile(args["ports"])
        whole = outcome.as_result(self.field.noun)
        shown = ("changed", "ports", "findings", *(["diff"] if self._task.diff else []))
        return self.conclude({key: whole[key] for key in shown}, outcome.findings)

    def _items(self, value: Any, *, for_removal: bool) -> tuple[Any, ...]:
        subject = f"option {self.entries_option}"
        # Under `exact`, a variable that came out blank must not strip the port.
        if value is None or (isinstance(value, str) and not value.strip()):
            raise CapoError("invalid_option", subject, "It is missing or blank.", "Give the entries, or [] for none.")
        try:
            items = self.field.parse(value, for_removal=for_removal)
        except DeclarationError as problem:
            raise CapoError("invalid_declaration", subject, problem.message, problem.remedy) from None
        if any(item.choice for item in items):
            message = "An entry chooses a port or network, but here every entry goes to all of `ports`."
            raise CapoError("invalid_declaration", subject, message, "Use one task for each set of ports.")
        return items

    @property
    def noun(self) -> str:
        return self.field.noun

    def run_hosts(self, hosts: list[tuple[Host, Settings]], connections: Connections, limits: Limits) -> Outcomes:
        run = FleetRun(
            kind=self.field,
            connections=connections,
            check_mode=self._task.check_mode,
            concurrency=limits.concurrency,
            max_removals=limits.max_removals,
            progress=Progress(self.field.name),
        )
        return self.run_fleet(run, hosts, limits.only_counted)

    def count_removals(self, outcomes: Outcomes) -> int:
        return sum(len(change.removed) for outcome in outcomes.values() for change in outcome.ports.values())

    def run_fleet(self, run: FleetRun, hosts: list[tuple[Host, Settings]], counted: set[str]) -> dict[str, Outcome]:
        return run.reconcile(hosts, counted)

    def settings(self, args: Json, variables: HostVariables) -> Settings:
        guards = self.guards(args, variables)
        if args["release"]:
            mode = variables.choice("release_mode", "forget", ("forget", "remove"))
            if mode == "remove":
                self._refuse_unnamed(variables)
            return replace(guards, release=mode)
        try:
            extra = variables.get(f"{self.field.name}_extra")
        except RenderError as failure:
            extra = Unrenderable(failure.cause)
        return replace(
            guards,
            policy=variables.choice(f"{self.field.name}_policy", "sync", ("add_only", "sync", "exclusive")),
            owner=variables.text(
                "capo_owner", "default", r"[\w .-]{1,63}", "up to 63 letters, digits, spaces, . _ or -"
            ),
            extra=extra,
        )

    def _refuse_unnamed(self, variables: HostVariables) -> None:
        """A play of the user's own may run on more hosts than capo_hosts names, so the host itself is checked."""
        pattern = pattern_of([variables.get("capo_hosts")])
        if not pattern:
            message = "remove takes entries off live ports, so it needs an explicit capo_hosts."
        elif variables.is_stand_in or variables.host in self.running.hosts_matching(pattern):
            return
        else:
            message = f"remove takes entries only off the hosts in capo_hosts, and {quoted(pattern)} lacks this one."
        raise CapoError("invalid_option", "variable release_mode", message, "Set capo_hosts; `capo` is all.")


def refuse_options(args: Json, options: list[str], form: str) -> None:
    if given := [name for name in options if args[name] is not None and args[name] is not False]:
        raise CapoError("invalid_option", f"option {some_of(given)}", f"It does not go with `{form}`.", "Leave it out.")
