# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.field_action import FIELD_SPEC
from ..plugin_utils._ansible.pairs_action import PairsAction
from ..plugin_utils._ansible.variables import HostVariables
from ..plugin_utils._model.data import Json
from ..plugin_utils._pairs.field import DEFAULT_LIMIT, AddressPairs
from ..plugin_utils._plan.field import Settings


class ActionModule(PairsAction):
    field = AddressPairs
    entries_option = "pairs"
    argument_spec: ClassVar[dict[str, Json]] = {
        **FIELD_SPEC,
        "pairs": {"type": "raw"},
        "limit": {"type": "int"},
        "allow_any": {"type": "bool"},
    }

    def guards(self, args: Json, variables: HostVariables | None) -> Settings:
        limit, allow_any = args["limit"], args["allow_any"]
        if variables and limit is None:
            limit = variables.number("address_pairs_limit")
        if variables and allow_any is None:
            allow_any = variables.flag("address_pairs_allow_any")
        return Settings(limit=DEFAULT_LIMIT if limit is None else limit, allow_any=bool(allow_any))
