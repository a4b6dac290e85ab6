"""A task's connections: one per management cluster, and one login per credential."""

from __future__ import annotations

import json

from .._openstack.cloud import Cloud
from .._openstack.credentials import Credential
from .._openstack.neutron import Neutron
from .._openstack.surroundings import Surroundings
from .._threads import Memo
from .hosts import Host
from .management import Management


class Connections:
    def __init__(self, api_timeout: float | None) -> None:
        self._managements: Memo[str, Management] = Memo(lambda options: Management(json.loads(options)))
        self.cloud: Memo[Credential, Cloud] = Memo(lambda credential: Cloud(credential, api_timeout))
        self.surroundings: Memo[Credential, Surroundings] = Memo(
            lambda credential: Surroundings(Neutron(self.cloud(credential)))
        )

    def management(self, host: Host) -> Management:
        return self._managements(json.dumps(host.kubernetes, sort_keys=True))

    def close(self) -> None:
        for management in self._managements.loaded():
            management.api.close()
        for cloud in self.cloud.loaded():
            cloud.close()
