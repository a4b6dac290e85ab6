"""Planning a cluster's reservation ports and their floating IPs, from all of its live ports."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ..._model import mark, ranges
from ..._model.cluster import Cluster
from ..._model.data import grouped
from ..._model.findings import Finding, error, info, printable, some_of, warning
from ..._model.ranges import Network
from ..._model.resources import FloatingIP, Port
from ..._model.steps import AttachToVip, DetachFromVip, Release, ReservationStep, Reserve
from ..._model.vips import Vip
from . import passing
from .networks import ClusterNetworks
from .pairs import recorded_vips
from .resolve import Resolution

_PAIRS = "the pairs"


def unwanted(reservations: Sequence[Port], resolutions: Iterable[Resolution]) -> list[Port]:
    wanted = {vip.reservation.id for vip in _to_reserve(resolutions) if vip.reservation} if reservations else set()
    return [port for port in reservations if port.id not in wanted]


@dataclass(frozen=True)
class ReservationPlanner:
    cluster: Cluster
    resolutions: Sequence[Resolution]
    networks: ClusterNetworks
    #: By id, the machines' ports that the plan writes, as it leaves them.
    written: Mapping[str, Port] = field(default_factory=dict)
    #: The floating IPs that must be left to CAPO, each with a description.
    capo_addresses: Mapping[str, str] = field(default_factory=dict)
    #: One of the cluster's hosts has that policy.
    add_only: bool = False

    def plan(self) -> list[ReservationStep | Finding]:
        planned = list(self._releases()) if self._certain else []
        reserved: list[tuple[Vip, Port]] = []
        for vips in grouped(_to_reserve(self.resolutions), lambda vip: (vip.network_id, vip.key)).values():
            vip = next((each for each in vips if each.request.floating_ip), vips[0])
            if vip.reservation:
                reserved.append((vip, vip.reservation))
            # Only what got a slot: however many Services a tenant makes, they cannot use up the quota of ports.
            elif self._paired(vip.network_id, [vip.request.address], [*self._before, *self._after]):
                planned.append(step := self._reserve(vip, vips))
                reserved += [(vip, step.reservation)] if isinstance(step, Reserve) else []
        return [*planned, *self._floating_ips(reserved, [each for each in planned if isinstance(each, Release)])]

    @cached_property
    def _certain(self) -> bool:
        return all(resolution.certain for resolution in self.resolutions)

    @cached_property
    def _before(self) -> list[Port]:
        return list(self.networks.ports.values())

    @cached_property
    def _after(self) -> list[Port]:
        return list({**self.networks.ports, **self.written}.values())

    @staticmethod
    def _paired(network_id: str, held: Sequence[Network], ports: Iterable[Port]) -> Port | None:
        neighbours = (port for port in ports if port.network_id == network_id)
        return next((port for port in neighbours for address in held if passing.has_pair(port, address)), None)

    def _releases(self) -> Iterator[ReservationStep | Finding]:
        pools = [vip for resolution in self.resolutions for vip in resolution.accepted if vip.request.is_pool]
        for port in unwanted(self.networks.our_reservations(self.cluster), self.resolutions):
            held = [address for text in port.addresses if (address := ranges.single(text))]
            pooled = [pool.request.address for pool in pools if pool.network_id == port.network_id]
            if self.cluster.deleting:
                yield self._release(port, "Its Cluster is being deleted.")
            elif any(ranges.inside(address, pooled) for address in held):
                # The pool's CIDR passes the address only once this port is gone, and the bare pair does without it.
                yield self._release(port, "A pool's CIDR is to pass its address.")
            elif holder := self._paired(port.network_id, held, self._after):
                yield from self._still_paired(port, holder)
            else:
                waits_for = _PAIRS if self._paired(port.network_id, held, self._before) else ""
                yield self._release(port, "No VIP wants it, and no port has its pair.", waits_for)

    def _release(self, port: Port, reason: str, waits_for: str = "") -> Release | Finding:
        if foreign := self.networks.foreign_floating_on(port):
            return warning(
                "vip_reservation_kept",
                port,
                f"It is not needed, but someone else attached {some_of(f.address for f in foreign)} to it, "
                "so it stays.",
                "Detach that floating IP and run again, or delete the port.",
            )
        attached = tuple(self.networks.floating_on(port))
        if attached and self.add_only and not self.cluster.deleting:
            return _floating_ip_kept(some_of(port.addresses), [each.address for each in attached])
        return Release(
            owner=str(self.cluster), reason=reason, reservation=port, floating_ips=attached, waits_for=waits_for
        )

    def _still_paired(self, port: Port, holder: Port) -> Iterator[Finding]:
        """A pair that a machine still has on record as a VIP's goes with that machine's run, and is no news."""
        as_vips = (keys for machine in self.cluster.machines for keys in recorded_vips(machine).values())
        if holder.id in self.written or not any(keys & port.addresses.keys() for keys in as_vips):
            message = (
                f"No VIP wants {some_of(port.addresses)}, but {holder} has a pair for it, so the reservation stays."
            )
            yield info("vip_reservation_kept", port, message, "It is released once no port has that pair.")

    def _reserve(self, vip: Vip, same: Sequence[Vip]) -> Reserve | Finding:
        if relying := self._relying(same, self._after):
            return info(
                "vip_reservation_deferred",
                f"VIP {vip.key}",
                f"Not reserved yet: only a CIDR or /32 passes it on {some_of(relying)}, "
                "and a reservation would end that.",
                "Run on those machines too, so that they get the bare address.",
            )
        reservation = Port(
            id=f"new-{vip.network_id}-{vip.key}",
            # CAPO deletes the ports that begin with this name along with its network.
            name=f"{self.cluster.infra_name}-vip-{vip.key}",
            description=mark.description(self.cluster.path),
            network_id=vip.network_id,
            # An administrator's credential would otherwise put it where the cluster's own cannot see it.
            project_id=next((self.networks.ports[port_id].project_id for port_id in vip.ports.values()), ""),
            addresses={vip.key: vip.subnet_id},
        )
        waits_for = _PAIRS if self._relying(same, self._before) else ""
        return Reserve(owner=str(self.cluster), reason=_wanted_by(vip), reservation=reservation, waits_for=waits_for)

    def _relying(self, vips: Sequence[Vip], ports: Iterable[Port]) -> list[Port]:
        """The ports that a reservation would cut off. While a machine hides its ports, any stranger may be one."""
        cluster = self.cluster
        keys = {key for vip in vips for key in (*vip.request.machines, *vip.request.undecided)}
        selected = {port.id for machine in cluster.machines if machine.key in keys for port in machine.ports}
        return [
            port
            for port in ports
            if port.network_id == vips[0].network_id
            and (port.id in selected or not (cluster.all_ports_known or port.id in cluster.machine_ports))
            and passing.relies_on_prefix(port, vips[0].request.address)
        ]

    def _floating_ips(
        self, reserved: Sequence[tuple[Vip, Port]], releases: Sequence[Release]
    ) -> list[ReservationStep | Finding]:
        """A floating IP may go to another of the cluster's VIPs if the same plan takes it off its present one.

        A VIP whose new floating IP cannot be had keeps the old one, which another VIP then cannot have in turn.
        """
        blocked: dict[str, Finding] = {}
        while True:
            going = [(vip, port) for vip, port in reserved if port.id not in blocked]
            leaving = {
                (port.id, address) for vip, port in going if self._may_detach for address in self._former(vip, port)
            }
            leaving |= {(step.reservation.id, each.address) for step in releases for each in step.floating_ips}
            more = {port.id: cause for vip, port in going if (cause := self._unusable(vip, port, leaving))}
            if not more:
                return [*blocked.values(), *(each for vip, port in going for each in self._floating_ip(vip, port))]
            blocked |= more

    @property
    def _may_detach(self) -> bool:
        return self._certain and not self.add_only

    def _former(self, vip: Vip, port: Port) -> list[str]:
        """The floating IPs that we attached to the VIP, and that it no longer names."""
        attached = mark.tagged_floating_ips(port) if mark.is_ours(port, self.cluster.path) else frozenset()
        return sorted(attached - {vip.request.floating_ip})

    def _named(self, vip: Vip, port: Port) -> FloatingIP | None:
        # An admin sees every project's floating IPs, and a VIP must not reach another's.
        own = (each for each in self.networks.floating_ips if port.project_id in ("", each.project_id))
        return next((each for each in own if each.address == vip.request.floating_ip), None)

    def _unusable(self, vip: Vip, port: Port, leaving: Collection[tuple[str, str]]) -> Finding | None:
        address, floating = vip.request.floating_ip, self._named(vip, port)
        if address is None or (floating and floating.port_id == port.id):
            return None
        if floating is None:
            cause = "does not exist in the project"
        elif floating.port_id and (floating.port_id, address) not in leaving:
            cause = f"is attached to port {floating.port_id}, and is not moved"
        elif address in self.capo_addresses:
            cause = f"is {self.capo_addresses[address]}, and is left to CAPO"
        else:
            return None
        remedy = "Name an existing floating IP that nothing else uses."
        return error("vip_floating_ip_unusable", f"VIP {vip.key}", f"Its floating IP {address} {cause}.", remedy)

    def _floating_ip(self, vip: Vip, port: Port) -> Iterator[ReservationStep | Finding]:
        former, wanted, owner = self._former(vip, port), self._named(vip, port), str(self.cluster)
        if former and not self._may_detach:
            yield from [_floating_ip_kept(vip.key, former)] if self.add_only else []
            return
        for address in former:
            attached = next((each for each in self.networks.floating_on(port) if each.address == address), None)
            reason = "The VIP no longer names it."
            yield DetachFromVip(
                owner=owner, reason=reason, reservation=port, floating_address=address, floating_ip=attached
            )

        ours = mark.is_ours(port, self.cluster.path)
        if wanted and (wanted.port_id != port.id or (ours and wanted.address not in mark.tagged_floating_ips(port))):
            busy = former or wanted.port_id not in ("", port.id)
            yield AttachToVip(
                owner=owner,
                reason=_wanted_by(vip),
                reservation=port,
                floating_ip=wanted,
                vip=vip.key,
                tag=ours,
                waits_for="a detachment" if busy else "" if vip.reservation else "its reservation",
            )


def _to_reserve(resolutions: Iterable[Resolution]) -> list[Vip]:
    return [vip for resolution in resolutions for vip in resolution.accepted if vip.needs_reservation]


def _wanted_by(vip: Vip) -> str:
    return f"It is wanted by {printable(vip.request.origin)}."


def _floating_ip_kept(vip: str, floating: Sequence[str]) -> Finding:
    message = f"Its floating IP {some_of(floating)} is no longer declared, and stays under the policy add_only."
    return info("vip_floating_ip_kept", f"VIP {vip}", message, "Run with address_pairs_policy sync.")
