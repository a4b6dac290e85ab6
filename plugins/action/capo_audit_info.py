# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from collections.abc import Mapping
from typing import ClassVar

from ..plugin_utils._ansible.audit_action import AuditAction
from ..plugin_utils._ansible.fleet_action import FleetAction
from . import capo_floating_ip, capo_providerid, capo_vip, os_port_aap, os_port_secgroups


class ActionModule(AuditAction):
    roles: ClassVar[Mapping[str, type[FleetAction]]] = {
        "pairs": os_port_aap.ActionModule,
        "vips": capo_vip.ActionModule,
        "groups": os_port_secgroups.ActionModule,
        "provider_ids": capo_providerid.ActionModule,
        "floating_ips": capo_floating_ip.ActionModule,
    }
