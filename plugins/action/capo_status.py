# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..plugin_utils._ansible.action import Action
from ..plugin_utils._ansible.registered import REGISTERED_SPEC, outcome_of
from ..plugin_utils._model.data import Json
from ..plugin_utils._model.findings import Finding


class ActionModule(Action):
    argument_spec = REGISTERED_SPEC

    def execute(self, args: Json) -> Json:
        outcome = outcome_of(self.own_variables(), args["registered"])
        if outcome is None:
            return {"changed": False, "skipped": True, "msg": "No role ran on this host."}
        outcome.pop("unlisted", None)
        if not self._task.diff:
            del outcome["diff"]
        if outcome["status"] == "skipped":
            return {**outcome, "skipped": True, "msg": outcome["reason"]}
        if outcome.get("tolerated"):
            return outcome
        # Warnings and notes were shown once, by the task that found them.
        return self.conclude(outcome, (Finding(**each) for each in outcome["findings"] if each["severity"] == "error"))
