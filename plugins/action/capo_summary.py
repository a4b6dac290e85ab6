# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ansible.utils.display import Display

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.listed_hosts import note_listed
from ..plugin_utils._ansible.registered import REGISTERED_SPEC, outcome_of
from ..plugin_utils._ansible.reporting import registered_material
from ..plugin_utils._model.data import Json
from ..plugin_utils._model.findings import printable
from ..plugin_utils._reporting import files, summary
from ..plugin_utils._reporting.document import assemble


class ActionModule(Action):
    argument_spec: ClassVar[dict[str, Json]] = {
        **REGISTERED_SPEC,
        "kind": {"type": "str", "choices": ["reconcile", "release"], "default": "reconcile"},
    }

    def execute(self, args: Json) -> Json:
        paths = self.report_paths()
        hosts, kept, outcomes = [], [], {}
        for host in self.task_vars["ansible_play_hosts_all"]:
            variables = self.variables_of(host)
            if paths:
                kept.append(variables)
            if "capo_cluster" in variables.raw and (outcome := outcome_of(variables, args["registered"])):
                cluster = f"{variables.raw['capo_namespace']}/{variables.raw['capo_cluster']}"
                hosts.append((printable(cluster), outcome))
                outcomes[host] = outcome
        note_listed(self.task_vars["ansible_play_hosts_all"], outcomes)
        clusters = summary.by_cluster(hosts)
        Display().display("\n".join(summary.lines(clusters, check_mode=self._task.check_mode)))
        if paths:
            material = registered_material(kept, args["registered"])
            files.write(assemble(material, args["kind"], check_mode=bool(self._task.check_mode)), paths)
        # What set_stats returns. AWX makes artifacts only of statistics that are not per host.
        stats = {"data": {"capo_summary": clusters}, "per_host": False, "aggregate": False}
        return {"changed": False, "clusters": clusters, "files": list(map(str, paths)), "ansible_stats": stats}
