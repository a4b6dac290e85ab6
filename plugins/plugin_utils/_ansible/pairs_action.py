"""What the two modules that write address pairs share: both need to know each host's VIP variables."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from .._model.data import Json
from .._parsing.vips import VipSettings
from .._plan.field import Settings, Unrenderable
from .._run.fleet import FleetRun
from .._run.hosts import Host
from .._run.outcome import Outcome
from .._vips.part import Target
from .._vips.run import sparing_vips
from .field_action import FieldAction
from .variables import HostVariables, RenderError


class PairsAction(FieldAction):
    @cached_property
    def vip_settings(self) -> dict[str, VipSettings]:
        """By host name, for each host whose settings have been read."""
        return {}

    def settings(self, args: Json, variables: HostVariables) -> Settings:
        settings = super().settings(args, variables)
        self.vip_settings[variables.host] = (
            VipSettings(absent=settings.release == "remove")
            if settings.release
            else VipSettings(_value(variables, "vips_config"), _value(variables, "vips_allowed_cidrs"), settings.owner)
        )
        return settings

    def targets(self, hosts: list[tuple[Host, Settings]]) -> list[Target]:
        return [Target(host, settings, self.vip_settings[host.name]) for host, settings in hosts]

    def run_fleet(self, run: FleetRun, hosts: list[tuple[Host, Settings]], counted: set[str]) -> dict[str, Outcome]:
        return run.reconcile(sparing_vips(run.connections, self.targets(hosts)), counted)


def _value(variables: HostVariables, name: str) -> Any:
    try:
        return variables.get(name)
    except RenderError as failure:
        return Unrenderable(failure.cause)
