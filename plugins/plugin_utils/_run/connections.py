"""A task's connections: one per management cluster, and one login per credential."""

from __future__ import annotations

import json
from collections.abc import Iterable

from .._clients.openstack.cloud import Cloud
from .._clients.openstack.credentials import Credential
from .._clients.openstack.neutron import Neutron
from .._clients.openstack.surroundings import Surroundings
from .._clients.threads import Memo, Turnstile
from .hosts import Host
from .management import Management

DEFAULT_CONCURRENCY = 8


class Connections:
    def __init__(self, api_timeout: float | None) -> None:
        # By the service's address: each cluster usually has its own credential for the same cloud.
        self._turnstile = Turnstile(DEFAULT_CONCURRENCY)
        self._managements: Memo[str, Management] = Memo(lambda options: Management(json.loads(options)))
        self.cloud: Memo[Credential, Cloud] = Memo(lambda credential: Cloud(credential, self._turnstile, api_timeout))
        self.surroundings: Memo[Credential, Surroundings] = Memo(
            lambda credential: Surroundings(Neutron(self.cloud(credential)))
        )

    def bound(self, wishes: Iterable[int | None]) -> int:
        """Hold the parallel requests to each cloud to the lowest of the hosts' capo_concurrency, and return that."""
        self._turnstile.width = min(filter(None, wishes), default=DEFAULT_CONCURRENCY)
        return self._turnstile.width

    def management(self, host: Host) -> Management:
        return self._managements(json.dumps(host.kubernetes, sort_keys=True))

    def close(self) -> None:
        for management in self._managements.loaded():
            management.api.close()
        for cloud in self.cloud.loaded():
            cloud.close()
