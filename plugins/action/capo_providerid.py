# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.machine_action import MACHINE_SPEC, MachineAction, grace, switch
from ..plugin_utils._ansible.progress import Progress
from ..plugin_utils._ansible.reconcile_action import Limits, Outcomes
from ..plugin_utils._ansible.variables import HostVariables
from ..plugin_utils._model.data import Json
from ..plugin_utils._provider_id.plan import Settings
from ..plugin_utils._provider_id.run import reconcile_provider_ids
from ..plugin_utils._run.connections import Connections
from ..plugin_utils._run.hosts import Host


class ActionModule(MachineAction):
    noun = "providerID"
    argument_spec: ClassVar[dict[str, Json]] = {**MACHINE_SPEC, "verify_all": {"type": "bool"}}

    def settings(self, args: Json, variables: HostVariables) -> Settings:
        return Settings(grace(args, variables), switch(args, "verify_all", variables, "provider_id_verify_all"))

    def run_hosts(self, hosts: list[tuple[Host, Settings]], connections: Connections, limits: Limits) -> Outcomes:
        return reconcile_provider_ids(
            hosts,
            connections,
            check_mode=self._task.check_mode,
            concurrency=limits.concurrency,
            progress=Progress(self.noun),
        )

    def max_removals(self, variables: HostVariables) -> None:
        """No providerID is ever removed, so there is nothing to bound."""

    def count_removals(self, outcomes: Outcomes) -> int:
        return 0
