# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.machine_action import MACHINE_SPEC, MachineAction, grace, switch
from ..plugin_utils._ansible.variables import HostVariables
from ..plugin_utils._data import Json
from ..plugin_utils._provider_id.plan import Settings
from ..plugin_utils._provider_id.run import reconcile_provider_ids


class ActionModule(MachineAction):
    noun = "providerID"
    reconcile = reconcile_provider_ids
    argument_spec: ClassVar[dict[str, Json]] = {**MACHINE_SPEC, "verify_all": {"type": "bool"}}

    def settings(self, args: Json, variables: HostVariables) -> Settings:
        return Settings(grace(args, variables), switch(args, "verify_all", variables, "provider_id_verify_all"))
