# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.machine_action import MACHINE_SPEC, MachineAction, grace, seconds, switch
from ..plugin_utils._ansible.progress import Progress
from ..plugin_utils._ansible.reconcile_action import Limits, Outcomes
from ..plugin_utils._ansible.variables import HostVariables
from ..plugin_utils._floating_ips.plan import Settings
from ..plugin_utils._floating_ips.run import reconcile_floating_ips
from ..plugin_utils._model.annotation_keys import WOKEN_FOR
from ..plugin_utils._model.data import Json
from ..plugin_utils._run.connections import Connections
from ..plugin_utils._run.hosts import Host


class ActionModule(MachineAction):
    noun = "floating IP"
    argument_spec: ClassVar[dict[str, Json]] = {**MACHINE_SPEC, "wait": {"type": "int"}, "allow_move": {"type": "bool"}}

    def settings(self, args: Json, variables: HostVariables) -> Settings:
        return Settings(
            grace=grace(args, variables),
            wait=seconds(args, "wait", variables, "floating_ips_wait", 0),
            allow_move=switch(args, "allow_move", variables, "floating_ips_allow_move"),
        )

    def run_hosts(self, hosts: list[tuple[Host, Settings]], connections: Connections, limits: Limits) -> Outcomes:
        return reconcile_floating_ips(
            hosts,
            connections,
            check_mode=self._task.check_mode,
            concurrency=limits.concurrency,
            progress=Progress(self.noun),
            max_removals=limits.max_removals,
            only_counted=limits.only_counted,
        )

    def count_removals(self, outcomes: Outcomes) -> int:
        """An address that was attached before was moved, and so taken off another port."""
        diffs = (diff for outcome in outcomes.values() for diff in outcome.other_diffs)
        return sum(bool(diff["before"].strip()) and WOKEN_FOR not in diff["before_header"] for diff in diffs)
