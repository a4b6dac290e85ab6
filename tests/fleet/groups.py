"""The security groups that CAPO manages for a cluster."""

from __future__ import annotations

import ipaddress
from collections.abc import Sequence

from tests.fleet.cloud import Cloud
from tests.fleet.rest import Json, in_parallel

STATUS_KEYS = {
    "control_plane": "controlPlaneSecurityGroup",
    "worker": "workerSecurityGroup",
    "bastion": "bastionSecurityGroup",
}
OPEN_TCP_PORT = {"control_plane": 6443, "bastion": 22}


class ManagedGroups(dict[str, str]):
    """Group ids by role. Most clusters have no bastion, so its group is made when first looked up."""

    def __init__(self, cloud: Cloud, namespace: str, cluster: str, cidrs: Sequence[str]) -> None:
        self._cloud = cloud
        self._prefix = f"k8s-cluster-{namespace}-{cluster}-secgroup-"
        self._cidrs = cidrs
        roles = ("control_plane", "worker")
        super().__init__(zip(roles, in_parallel(self._create, roles), strict=True))

    def __missing__(self, role: str) -> str:
        if role not in STATUS_KEYS:
            raise KeyError(role)
        return self.setdefault(role, self._create(role))

    def status(self, *roles: str) -> Json:
        """Those groups as an OpenStackCluster's status names them."""
        return {STATUS_KEYS[role]: {"id": self[role], "name": self._name(role)} for role in roles}

    def _name(self, role: str) -> str:
        return self._prefix + role.replace("_", "")

    def _create(self, role: str) -> str:
        """A group that admits pings from the cluster's subnets, and no TCP but the role's own service."""
        rules = [_ping_from(cidr) for cidr in self._cidrs]
        if port := OPEN_TCP_PORT.get(role):
            rules.append({"protocol": "tcp", "port_range_min": port, "port_range_max": port})
        return self._cloud.group(self._name(role), rules=rules)


def _ping_from(cidr: str) -> Json:
    version = ipaddress.ip_network(cidr).version
    return {"ethertype": f"IPv{version}", "protocol": "icmp" if version == 4 else "ipv6-icmp", "remote_ip_prefix": cidr}
