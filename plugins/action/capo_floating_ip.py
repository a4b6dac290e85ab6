# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from typing import ClassVar

from ..plugin_utils._ansible.machine_action import MACHINE_SPEC, MachineAction
from ..plugin_utils._model.concerns import FLOATING_IPS
from ..plugin_utils._model.data import Json


class ActionModule(MachineAction):
    concerns = (FLOATING_IPS,)
    argument_spec: ClassVar[dict[str, Json]] = {**MACHINE_SPEC, "wait": {"type": "int"}, "allow_move": {"type": "bool"}}
