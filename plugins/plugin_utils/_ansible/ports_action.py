"""The action behind os_port_aap and os_port_secgroups. Their form `ports` needs no Kubernetes and keeps no record."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from .._engine import Engine
from .._model.data import Json
from .._model.entries import PortList
from .._model.findings import CapoError
from .._model.outcome import HostOutcome
from .._model.request import PortsRequest
from .._parsing.entries import parse_entries
from .._parsing.syntax import DeclarationError
from .._reporting.results import machine_result, port_results
from .access import as_text, cloud_options
from .action import CONNECTION_SPEC, refuse_options
from .fleet_action import FleetAction
from .options import checked_options

PORTS_SPEC: dict[str, Json] = {
    **CONNECTION_SPEC,
    "ports": {"type": "list", "elements": "str", "aliases": ["port"]},
    "state": {"type": "str", "choices": ["present", "absent", "exact"]},
    "machines": {"type": "list", "elements": "str"},
    "release": {"type": "bool", "default": False},
}


class PortsAction(FleetAction):
    port_list: ClassVar[PortList]
    #: The option that lists the entries for `ports`.
    entries_option: ClassVar[str]
    constraints: ClassVar[Json] = {
        "mutually_exclusive": [("ports", "machines")],
        "required_one_of": [("ports", "machines")],
    }

    def on_batch(self, args: Json, engine: Engine) -> Json:
        refuse_options(args, [self.entries_option, "state"], "machines")
        return super().on_batch(args, engine)

    def without_inventory(self, args: Json, engine: Engine) -> Json:
        refuse_options(args, ["release"], "ports")
        state: Any = args["state"] or "present"
        items = self._items(args[self.entries_option], for_removal=state == "absent")
        # The variables that guard the role's writes are not this form's. Only the bound on requests holds for both.
        options = checked_options(None, args, self.port_list.concern)
        if concurrency := self.own_variables().number("capo_concurrency", least=1):
            options = replace(options, capo_concurrency=concurrency)
        outcome = HostOutcome()
        if args["ports"]:
            request = PortsRequest(
                self.port_list, tuple(args["ports"]), items, state, options, as_text(cloud_options(args))
            )
            outcome = engine.reconcile_named_ports(request, check_mode=self._task.check_mode)
        return self.single_result(
            {**machine_result(outcome), "ports": port_results(outcome)}, ["ports"], outcome.findings
        )

    def _items(self, value: Any, *, for_removal: bool) -> tuple[Any, ...]:
        subject = f"option {self.entries_option}"
        # Under `exact`, a variable that came out blank must not strip the port.
        if value is None or (isinstance(value, str) and not value.strip()):
            raise CapoError("invalid_option", subject, "It is missing or blank.", "Give the entries, or [] for none.")
        try:
            items = parse_entries(self.port_list, value, for_removal=for_removal)
        except DeclarationError as problem:
            raise CapoError("invalid_declaration", subject, problem.message, problem.remedy) from None
        if any(item.choice for item in items):
            message = "An entry chooses a port or network, but here every entry goes to all of `ports`."
            raise CapoError("invalid_declaration", subject, message, "Use one task for each set of ports.")
        return items
