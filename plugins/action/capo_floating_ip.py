# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.machine_action import MACHINE_SPEC, MachineAction, grace, seconds, switch
from ..plugin_utils._ansible.variables import HostVariables
from ..plugin_utils._data import Json
from ..plugin_utils._floating_ips.plan import Settings
from ..plugin_utils._floating_ips.run import reconcile_floating_ips


class ActionModule(MachineAction):
    noun = "floating IP"
    reconcile = reconcile_floating_ips
    argument_spec: ClassVar[dict[str, Json]] = {**MACHINE_SPEC, "wait": {"type": "int"}, "allow_move": {"type": "bool"}}

    def settings(self, args: Json, variables: HostVariables) -> Settings:
        return Settings(
            grace=grace(args, variables),
            wait=seconds(args, "wait", variables, "floating_ips_wait", 0),
            allow_move=switch(args, "allow_move", variables, "floating_ips_allow_move"),
        )
