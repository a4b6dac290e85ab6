# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.field_action import FIELD_SPEC, FieldAction
from ..plugin_utils._ansible.variables import HostVariables
from ..plugin_utils._groups.field import SecurityGroups
from ..plugin_utils._model.data import Json
from ..plugin_utils._plan.field import Settings


class ActionModule(FieldAction):
    field = SecurityGroups
    entries_option = "security_groups"
    argument_spec: ClassVar[dict[str, Json]] = {
        **FIELD_SPEC,
        "security_groups": {"type": "raw"},
        "allow_empty": {"type": "bool"},
    }

    def guards(self, args: Json, variables: HostVariables | None) -> Settings:
        allow_empty = args["allow_empty"]
        if variables and allow_empty is None:
            allow_empty = variables.flag("security_groups_allow_empty")
        return Settings(allow_empty=bool(allow_empty))
