"""Neutron's side of one cluster's VIPs: reading its networks, and carrying out the steps."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from .._clients.http import ApiError, ConflictError
from .._clients.openstack.neutron import Neutron, NeutronError
from .._clients.openstack.surroundings import Surroundings
from .._model import mark, ranges
from .._model.data import Json
from .._model.findings import CapoError
from .._model.resources import Port
from .records import Cluster, FloatingIp, Networks
from .reservations import Attach, Detach, Release, Reserve, Step, our_reservations

_PORT_FIELDS = (*Port.FIELDS, "tags")
_FLOATING_FIELDS = ("id", "floating_ip_address", "port_id", "revision_number", "project_id")
_ADDRESS_TAKEN = ("IpAddressAlreadyAllocated", "IpAddressInUse")


class AddressTakenError(ConflictError):
    pass


class ClusterCloud:
    """`networks` is the last reading, with this run's steps applied. In check mode they are applied only there."""

    def __init__(self, cluster: Cluster, urls: Mapping[Surroundings, str], *, check_mode: bool) -> None:
        self.networks = Networks()
        #: Each cloud that is asked, with the URL of its Neutron.
        self.urls = urls
        self._cluster = cluster
        self._check_mode = check_mode
        self._cloud_of: dict[str, Surroundings] = {}

    def read(self, *, by_mark: bool, with_subnets: bool) -> None:
        """`by_mark` also finds reservations on networks that no machine leads to any more."""
        found: dict[str, Json] = {}
        for cloud in self.urls:
            for raw in cloud.neutron.find("ports", "network_id", self._network_ids(cloud, by_mark), _PORT_FIELDS):
                # Writes go to the cloud that first showed a network, so no other Neutron has a say on its ports.
                if self.urls[self._cloud_of.setdefault(raw["network_id"], cloud)] == self.urls[cloud]:
                    found[raw["id"]] = raw
        self.networks = replace(
            self.networks,
            ports={port_id: Port.of(raw) for port_id, raw in found.items()},
            attached={port_id: mark.tagged_floating_ips(raw.get("tags") or []) for port_id, raw in found.items()},
            floating_ips=None,
        )
        if with_subnets:
            self._read_subnets()

    def read_allocation_pools(self) -> None:
        pools = {
            raw["id"]: tuple(n for p in raw["allocation_pools"] for n in ranges.parse_range(f"{p['start']}-{p['end']}"))
            for cloud in self.urls
            for raw in cloud.neutron.find("subnets", "id", self.networks.subnets, ("id", "allocation_pools"))
        }
        self.networks = replace(self.networks, allocation_pools=pools)

    def read_floating_ips(self, declared: Collection[str]) -> None:
        reservations = [port.id for port in our_reservations(self._cluster, self.networks)]
        found = {
            raw["id"]: FloatingIp(
                raw["id"],
                raw["floating_ip_address"],
                raw["port_id"] or "",
                raw.get("revision_number"),
                raw.get("project_id") or "",
            )
            for cloud in self.urls
            if cloud.neutron.has_extension("router")
            for key, values in (("port_id", reservations), ("floating_ip_address", declared))
            for raw in cloud.neutron.find("floatingips", key, values, _FLOATING_FIELDS)
        }
        self.networks = replace(self.networks, floating_ips=tuple(found.values()))

    def assume(self, ports: Iterable[Port]) -> None:
        """Take ports of these networks as given, without reading them."""
        here = {port.id: port for port in ports if port.network_id in self._cloud_of}
        self.networks = replace(self.networks, ports={**self.networks.ports, **here})

    def carry_out(self, step: Step, read_again: Callable[[], None]) -> None:
        """Raises ConflictError when a new reading and a new plan are called for."""
        try:
            if isinstance(step, Reserve):
                self._reserve(step)
            elif isinstance(step, Release):
                self._release(step.port)
            elif isinstance(step, Attach):
                self._attach(step)
            else:
                self._detach(step)
        except ApiError as failure:
            # After a lost reply, the refusal of the next attempt may be the very sign that the first went through.
            with suppress(CapoError):
                if failure.uncertain:
                    read_again()
                    if self._shows(step):
                        return
            if not isinstance(failure, NeutronError):
                raise
            if failure.kind in _ADDRESS_TAKEN:
                raise AddressTakenError(failure.finding.message) from None
            if failure.status == 412 or failure.kind in ("PortNotFound", "FloatingIPNotFound", "TagNotFound"):
                raise ConflictError(failure.finding.message) from None
            raise

    def _shows(self, step: Step) -> bool:
        networks = self.networks
        if isinstance(step, Reserve):
            holder = networks.holders.get((step.vip.network_id, step.vip.key))
            return holder is not None and mark.is_ours(holder, self._cluster.path)
        if isinstance(step, Release):
            return step.port.id not in networks.ports
        if isinstance(step, Attach):
            return any(each.id == step.floating.id for each in networks.floating_on(step.port))
        return step.floating_address not in networks.attached.get(step.port.id, ())

    def _network_ids(self, cloud: Surroundings, by_mark: bool) -> set[str]:
        made = [port for machine in self._cluster.machines for port in machine.ports]
        ids = {port.network_id for port in made}
        ids |= {port.network_id for port in cloud.neutron.ports(p.id for p in made if not p.network_id).values()}
        if by_mark:
            marked = cloud.neutron.find("ports", "description", [mark.description(self._cluster.path)], ["network_id"])
            ids |= {raw["network_id"] for raw in marked}
        return ids

    def _read_subnets(self) -> None:
        for cloud in self.urls:
            cloud.subnets_by_network.load(network for network, home in self._cloud_of.items() if home is cloud)
        subnets = {s.id: s for network, cloud in self._cloud_of.items() for s in cloud.subnets_by_network[network]}
        self.networks = replace(self.networks, subnets=subnets)
        # The planner of pairs would ask Neutron for these again.
        for (network, address), port in self.networks.holders.items():
            self._cloud_of[network].ports_by_address.learn(f"{network} {address}", port)

    def _reserve(self, step: Reserve) -> None:
        vip, cluster = step.vip, self._cluster
        body: Json = {
            # CAPO deletes the ports that begin with this name along with its network. A group would block that.
            "name": f"{cluster.infra_name}-vip-{vip.key}",
            "description": mark.description(cluster.path),
            "network_id": vip.network_id,
            "fixed_ips": [{"subnet_id": vip.subnet_id, "ip_address": vip.key}],
        }
        # An administrator's credential would otherwise put it where the cluster's own cannot see it.
        if project := next((self.networks.ports[port_id].project_id for port_id in vip.ports.values()), None):
            body["project_id"] = project
        neutron = self._neutron(vip.network_id)
        if neutron.has_extension("security-group"):
            body["security_groups"] = []
        if self._check_mode:
            made = {**body, "id": f"new-{vip.network_id}-{vip.key}"}
        else:
            made = neutron.create_port(body, f"VIP {vip.key}", "reserve it")
        self.assume([Port.of(made)])

    def _release(self, port: Port) -> None:
        self._write(port, lambda neutron: neutron.delete_port(port))
        for floating in self.networks.floating_on(port):
            self._note_floating(replace(floating, port_id="", revision=None))
        self.networks = replace(self.networks, ports={k: v for k, v in self.networks.ports.items() if k != port.id})

    def _attach(self, step: Attach) -> None:
        # The tag goes first and leaves last, so that a floating IP of ours never looks like someone else's.
        if mark.is_ours(step.port, self._cluster.path):
            self._tag(step.port, step.floating.address, present=True)
        if step.floating.port_id != step.port.id:
            self._point(step.port, step.floating, {"port_id": step.port.id, "fixed_ip_address": step.address})

    def _detach(self, step: Detach) -> None:
        if step.floating:
            self._point(step.port, step.floating, {"port_id": None})
        self._tag(step.port, step.floating_address, present=False)

    def _tag(self, port: Port, address: str, *, present: bool) -> None:
        before = self.networks.attached.get(port.id, frozenset())
        after = before | {address} if present else before - {address}
        if after != before:
            self._write(port, lambda neutron: neutron.set_tag(port, mark.floating_ip_tag(address), present=present))
            self.networks = replace(self.networks, attached={**self.networks.attached, port.id: after})

    def _point(self, port: Port, floating: FloatingIp, target: Json) -> None:
        action = f"{'attach' if target['port_id'] else 'detach'} the floating IP {floating.address}"
        written = self._write(
            port, lambda neutron: neutron.update_floating_ip(floating.id, floating.revision, target, port, action)
        )
        revision = written.get("revision_number")
        self._note_floating(replace(floating, port_id=target["port_id"] or "", revision=revision))

    def _note_floating(self, floating: FloatingIp) -> None:
        others = (each for each in self.networks.floating_ips or () if each.id != floating.id)
        self.networks = replace(self.networks, floating_ips=(*others, floating))

    def _write(self, port: Port, write: Callable[[Neutron], Json | None]) -> Json:
        return {} if self._check_mode else write(self._neutron(port.network_id)) or {}

    def _neutron(self, network_id: str) -> Neutron:
        return self._cloud_of[network_id].neutron
