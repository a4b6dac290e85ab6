"""Checking each request for a VIP against the network: where the VIP goes, and whether it may."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ..._model import mark, ranges, sources
from ..._model.cluster import Cluster
from ..._model.findings import Finding, error, info, some_of, warning
from ..._model.machine import Machine, MachineKey
from ..._model.ranges import Network
from ..._model.resources import Port, Subnet
from ..._model.vips import Vip, VipRequest
from ..port_users import made_by_capo, user_of
from . import passing
from .networks import ClusterNetworks
from .requests import VipRequests


@dataclass(frozen=True)
class Resolution:
    """What became of the requests that one set of options leads to."""

    requests: VipRequests
    vips: tuple[Vip, ...] = ()

    @cached_property
    def accepted(self) -> list[Vip]:
        return [vip for vip in self.vips if vip.refusal is None]

    @cached_property
    def certain(self) -> bool:
        """Whether anything may be taken away. A refused extra VIP may be the mistyped successor of another."""
        refused = (vip for vip in self.vips if vip.refusal)
        return not self.requests.failures and not any(vip.request.source == "extra" for vip in refused)


def resolve(cluster: Cluster, requests: VipRequests, networks: ClusterNetworks) -> Resolution:
    resolver = _Resolver(cluster, requests, networks)
    vips = [resolver.checked(vip) for request in requests.items for vip in resolver.placed(request)]
    if requests.pool_mode:
        accepted = [vip for vip in vips if vip.refusal is None]
        pools = [vip for vip in accepted if vip.request.is_pool]
        reserved = {(vip.network_id, vip.key) for vip in accepted if vip.needs_reservation}
        vips = [replace(vip, needs_pair=not resolver.passes_by_pool(vip, pools, reserved)) for vip in vips]
    return Resolution(requests, tuple(vips))


@dataclass(frozen=True)
class _Resolver:
    cluster: Cluster
    requests: VipRequests
    networks: ClusterNetworks

    def placed(self, request: VipRequest) -> Iterator[Vip]:
        """One VIP for each network on which the selected machines have that address's subnet."""
        homes = [subnet for subnet in self._subnets if ranges.within(request.address, subnet.cidr)]
        places: dict[tuple[str, str], dict[MachineKey, str]] = {}
        for machine in self.cluster.machines:
            if machine.key in request.machines and (place := self._place(machine, homes)):
                port, subnet_id = place
                places.setdefault((port.network_id, subnet_id), {})[machine.key] = port.id
        for (network_id, subnet_id), ports in places.items():
            yield Vip(request, network_id, subnet_id, ports)
        if not places:
            yield Vip(request, homes[0].network_id, homes[0].id) if homes else Vip(request)

    def checked(self, vip: Vip) -> Vip:
        request = vip.request
        if refusal := request.refusal or self._refusal(vip):
            return replace(vip, refusal=refusal)
        pooled = self.requests.pool_mode and request.source in sources.SERVICE_KINDS
        return replace(
            vip,
            needs_reservation=bool(vip.subnet_id) and not pooled,
            reservation=None if request.is_pool else self.networks.holders.get((vip.network_id, vip.key)),
            remarks=tuple(self._remarks(vip)),
        )

    def passes_by_pool(self, vip: Vip, pools: list[Vip], reserved: set[tuple[str, str]]) -> bool:
        """A CIDR does not pass an address that a port holds, unless that port is ours and about to go."""
        if (
            vip.request.is_pool
            or vip.request.source not in sources.SERVICE_KINDS
            or (vip.network_id, vip.key) in reserved
        ):
            return False
        held, networks = vip.reservation, self.networks
        if held and (
            not mark.is_ours(held, self.cluster.path)
            or held.id in networks.undeletable
            or networks.foreign_floating_on(held)
        ):
            return False
        return any(
            ranges.within(vip.request.address, pool.request.address) and vip.ports.items() <= pool.ports.items()
            for pool in pools
        )

    @cached_property
    def _own_ports(self) -> list[Port]:
        return [port for port in self.networks.ports.values() if port.id in self.cluster.own_ports]

    @cached_property
    def _subnets(self) -> list[Subnet]:
        used = {subnet_id for port in self._own_ports for subnet_id in port.addresses.values()}
        return [subnet for subnet_id, subnet in sorted(self.networks.subnets.items()) if subnet_id in used]

    def _place(self, machine: Machine, homes: list[Subnet]) -> tuple[Port, str] | None:
        ports = [self.networks.ports[port.id] for port in machine.ports if port.id in self.networks.ports]
        if not homes:
            return (ports[0], "") if len(ports) == machine.port_count else None
        return next(((port, home.id) for port in ports for home in homes if home.id in port.addresses.values()), None)

    def _refusal(self, vip: Vip) -> Finding | None:
        request = vip.request
        user = self._user(vip)
        if request.source == "control-plane-endpoint" and (user or not vip.subnet_id):
            message = f"{vip.key} {user or 'lies outside the subnets of the machines'}, so it needs no pair."
            return info("vip_endpoint_unused", request.origin, message, "Take control-plane-endpoint off the sources.")
        allowed = [subnet.cidr for subnet in self._subnets] if self.requests.allowed is None else self.requests.allowed
        if not ranges.inside(request.address, allowed):
            return error(
                "vip_not_allowed",
                request.origin,
                f"{vip.key} is not within the allowed ranges ({some_of(allowed, 5) or 'none'}), so it gets no pair.",
                "Use an address within them, or widen vips_allowed_cidrs.",
            )
        if user:
            message = f"{vip.key} {user}, and a pair for it can take that address off the network."
            return error("address_in_use", request.origin, message, "Use addresses that are free.")
        if rival := self._rival(vip):
            message = f"{self.cluster} asks for {vip.key}, which {rival}. It is left to its holder."
            return error("vip_conflict", request.origin, message, "Give each cluster on the network its own addresses.")
        return None

    def _user(self, vip: Vip) -> str | None:
        """What else uses the address, or an address of the pool."""
        address, is_single = vip.request.address, vip.request.address.num_addresses == 1
        verb = "is" if is_single else "includes"
        for subnet in self.networks.subnets.values():
            if subnet.network_id != vip.network_id:
                continue
            if _includes(address, subnet.gateway):
                return f"{verb} the subnet's gateway"
            if is_single and subnet.cidr.num_addresses > 2 and address.network_address in _ends(subnet.cidr):
                return "is the subnet's own or broadcast address"
        if vip.request.source in sources.SERVICE_KINDS and _includes(address, self.cluster.endpoint):
            return f"{verb} the cluster's API endpoint"
        for holder in self._holders(vip):
            if kind := user_of(holder, self.cluster.machine_ports) or (holder.device_id and "a device's"):
                return f"{verb} the address of {kind} {holder}"
        if (vip.network_id, vip.key) in self.networks.taken and not self._holders(vip):
            return "is the address of another project's port"
        return None

    def _rival(self, vip: Vip) -> str | None:
        owners = {owner: holder for holder in self._holders(vip) if (owner := mark.owner_of(holder))}
        for owner, holder in owners.items():
            if owner != self.cluster.path:
                return f"Cluster {owner} has reserved with {holder}"
        address = vip.request.address
        if (owners and not vip.request.is_pool) or not vip.subnet_id:
            return None
        # Pools are not reserved, so there only the pairs show who came first. One for a whole subnet claims nothing.
        whole = self.networks.subnets[vip.subnet_id].cidr
        claiming = [
            port
            for port in self.networks.ports.values()
            if port.network_id == vip.network_id
            and self._may_claim(port, vip.request)
            and any(each.overlaps(address) and not ranges.within(whole, each) for each in passing.passed_by(port))
        ]
        if claiming and not any(map(self._may_be_own, claiming)):
            return f"{claiming[0]}, of another cluster or server, has a pair for"
        return None

    def _may_claim(self, port: Port, request: VipRequest) -> bool:
        """An operator may mean to share an address with a server outside CAPO. A Service must not take one."""
        if request.source in sources.SERVICE_KINDS:
            return bool(user_of(port, self.cluster.machine_ports) or port.device_id)
        return port.id in self.cluster.machine_ports or made_by_capo(port)

    def _may_be_own(self, port: Port) -> bool:
        """Until a machine's status lists its ports, only their names tell: CAPO's begin with the server's."""
        hiding = (machine for machine in self.cluster.machines if len(machine.ports) < machine.port_count)
        names = (machine.spec.ref.name if machine.spec else machine.key.name for machine in hiding)
        return port.id in self.cluster.own_ports or any(port.name.startswith(f"{name}-") for name in names)

    def _holders(self, vip: Vip) -> list[Port]:
        holders = self.networks.holders
        if vip.request.address.num_addresses == 1:
            return [holder] if (holder := holders.get((vip.network_id, vip.key))) else []
        on_network = ((held, port) for (network_id, held), port in holders.items() if network_id == vip.network_id)
        return [port for held, port in on_network if _includes(vip.request.address, held)]

    def _remarks(self, vip: Vip) -> Iterator[Finding]:
        request = vip.request
        handed_out = self.networks.subnets[vip.subnet_id].allocation_pools if vip.subnet_id else ()
        if request.is_pool and any(request.address.overlaps(network) for network in handed_out):
            yield warning(
                "vip_pool_overlap",
                request.origin,
                f"{vip.key} overlaps the subnet's allocation pool, so Neutron may give a machine an address in it.",
                "Shrink the subnet's allocation pool, or move this pool out of it.",
            )
        if not request.machines and not request.undecided:
            message = f"No machine is selected for {vip.key}, so none answers for it."
            yield warning("vip_unselected", request.origin, message, "Check the selector against the labels.")
        if request.floating_ip and not vip.subnet_id:
            message = f"{vip.key} is in no subnet of the machines, so no port can carry {request.floating_ip} for it."
            yield error("vip_floating_ip_unusable", request.origin, message, "Use an address in such a subnet.")


def _includes(network: Network, address: str) -> bool:
    parsed = ranges.single(address)
    return parsed is not None and ranges.within(parsed, network)


def _ends(subnet: Network) -> list[object]:
    return [subnet.network_address, *([subnet.broadcast_address] if subnet.version == 4 else [])]
