"""How CAPO turns a machine's spec into Neutron ports."""

from __future__ import annotations

from dataclasses import dataclass, field

from tests.fleet.cloud import Cloud
from tests.fleet.generation import Generation, port_security
from tests.fleet.rest import Json, present

# CAPO's filter keys that Neutron spells differently.
QUERY_KEYS = {
    "projectID": "project_id",
    "tagsAny": "tags-any",
    "notTags": "not-tags",
    "notTagsAny": "not-tags-any",
    "ipVersion": "ip_version",
    "gatewayIP": "gateway_ip",
}


@dataclass
class Resolver:
    """Resolves the ports of machines that share a spec, asking Neutron each question once."""

    cloud: Cloud
    generation: Generation
    spec: Json
    namespace: str
    cluster: str
    cluster_tags: list[str]
    network_id: str | None
    managed_group: str | None
    _answers: dict[str, list[Json]] = field(default_factory=dict)

    def server_ports(self) -> list[Json]:
        """An OpenStackServer's spec.ports: the machine's, with network and groups filled in."""
        ports = []
        for port in self.spec.get("ports") or [{}]:
            if "network" not in port and self.network_id is None:
                raise ValueError("The cluster has no network: name one in each port, or use stage='no-network'")
            filled = {"network": {"id": self.network_id}, **port}
            groups = self._groups(port) if self._is_secured(filled) else None
            ports.append(present(**filled | {"securityGroups": groups}))
        return ports

    def resolved_ports(self, server: str) -> list[Json]:
        """status.resolved.ports for the server of that name."""
        return [self._resolve(port, server, index) for index, port in enumerate(self.server_ports())]

    def _groups(self, port: Json) -> list[Json]:
        own: list[Json] = port.get("securityGroups", [])
        machine: list[Json] = self.spec.get("securityGroups", [])
        managed = [{"id": self.managed_group}] if self.managed_group else []
        if self.generation.has_servers:
            return (own or managed) + machine
        return own or machine + managed

    def _is_secured(self, port: Json) -> bool:
        enabled = port_security(port)
        if enabled is None:
            return bool(self._one("network", port["network"])["port_security_enabled"])
        return enabled

    def _resolve(self, port: Json, server: str, index: int) -> Json:
        network_id = self._one("network", port["network"])["id"]
        cluster = self.cluster if self.generation.has_servers else f"{self.namespace}-{self.cluster}"
        groups = [group for param in port.get("securityGroups", []) for group in self._group_ids(param)]
        resolved = present(
            name=f"{server}-{port.get('nameSuffix', index)}",
            description=port.get("description", f"Created by cluster-api-provider-openstack cluster {cluster}"),
            networkID=network_id,
            fixedIPs=[self._fixed_ip(fixed, network_id) for fixed in port.get("fixedIPs", [])],
            securityGroups=list(dict.fromkeys(groups)),
            allowedAddressPairs=port.get("allowedAddressPairs"),
            macAddress=port.get("macAddress"),
            adminStateUp=port.get("adminStateUp"),
            tags=list(dict.fromkeys([*self.spec.get("tags", []), *self.cluster_tags, *port.get("tags", [])])),
            trunk=port.get("trunk", self.spec.get("trunk")),
            portSecurity=port_security(port),
        )
        return self.generation.port(resolved)

    def _fixed_ip(self, fixed: Json, network_id: str) -> Json:
        subnet = self._one("subnet", fixed["subnet"], network_id=network_id)["id"] if "subnet" in fixed else None
        return present(subnet=subnet, ipAddress=fixed.get("ipAddress"))

    def _group_ids(self, param: Json) -> list[str]:
        if "id" in param:
            return [param["id"]]
        return [group["id"] for group in self._matches("security_group", param, project_id=self.cloud.project_id)]

    def _one(self, resource: str, param: Json, **scope: str) -> Json:
        matches = self._matches(resource, param, **scope)
        if len(matches) > 1:
            raise LookupError(f"{len(matches)} {resource}s match {param}")
        return matches[0]

    def _matches(self, resource: str, param: Json, **scope: str) -> list[Json]:
        query = dict(scope)
        for key, value in param.get("filter", param).items():
            query[QUERY_KEYS.get(key, key)] = ",".join(value) if isinstance(value, list) else value
        question = f"{resource} {query}"
        if question not in self._answers:
            self._answers[question] = self.cloud.find(resource, **query)
        if not self._answers[question]:
            raise LookupError(f"No {resource} matches {param}")
        return self._answers[question]


def neutron_port(resolved: Json) -> Json:
    """The request that creates a resolved port. With no groups in it, Neutron attaches the project's default."""
    secured = port_security(resolved)
    pairs = resolved.get("allowedAddressPairs", []) if secured is not False else []
    return present(
        name=resolved["name"],
        description=resolved["description"],
        network_id=resolved["networkID"],
        fixed_ips=[
            present(subnet_id=fixed.get("subnet"), ip_address=fixed.get("ipAddress"))
            for fixed in resolved.get("fixedIPs", [])
        ],
        security_groups=resolved.get("securityGroups"),
        allowed_address_pairs=[present(ip_address=p["ipAddress"], mac_address=p.get("macAddress")) for p in pairs],
        mac_address=resolved.get("macAddress"),
        admin_state_up=resolved.get("adminStateUp"),
        port_security_enabled=secured,
    )
