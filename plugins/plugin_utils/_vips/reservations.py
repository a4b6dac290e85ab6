"""Planning a cluster's reservation ports and their floating IPs, from all of its live ports. Pure."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .._model import mark, ranges
from .._model.findings import Finding, error, info, some_of, warning
from .._model.resources import Port
from .._pairs.rules import kind_of
from .._run.budget import Removal
from . import passing
from .records import Cluster, FloatingIp, Networks, Resolution, Vip


@dataclass(frozen=True)
class Reserve:
    vip: Vip


@dataclass(frozen=True)
class Release:
    port: Port


@dataclass(frozen=True)
class Attach:
    """Also for one that is there already, and is only to be tagged as ours."""

    port: Port
    address: str
    floating: FloatingIp


@dataclass(frozen=True)
class Detach:
    """`floating` is None if only the tag is left."""

    port: Port
    floating_address: str
    floating: FloatingIp | None


Step = Reserve | Release | Attach | Detach


def our_reservations(cluster: Cluster, networks: Networks) -> list[Port]:
    """One that has since been given to a server is no longer a reservation."""
    marked = (port for port in networks.ports.values() if mark.is_ours(port, cluster.path))
    return [port for port in marked if not port.device_id and not kind_of(port, cluster.machine_ports)]


def unwanted_reservations(cluster: Cluster, resolutions: Sequence[Resolution], networks: Networks) -> list[Port]:
    wanted = {vip.reservation.id for vip in _to_reserve(resolutions) if vip.reservation}
    return [port for port in our_reservations(cluster, networks) if port.id not in wanted]


def plan_reservations(
    cluster: Cluster,
    resolutions: Sequence[Resolution],
    networks: Networks,
    coming: Mapping[str, Port],
    *,
    add_only: bool = False,
) -> list[Step | Finding]:
    """What can be done now. `coming` holds ports as this run is about to write them."""
    certain = all(resolution.certain for resolution in resolutions)
    ports = [*networks.ports.values(), *coming.values()]
    planned: list[Step | Finding] = []
    if certain and networks.floating_ips is not None:
        pools = [vip for resolution in resolutions for vip in resolution.accepted if vip.wish.is_pool]
        for port in unwanted_reservations(cluster, resolutions, networks):
            # A pool's CIDR passes the address only once this port is gone, and the bare pair does without it.
            if cluster.deleting or _in_pool(port, pools) or not _is_paired(port, ports):
                planned.append(_release(port, networks, add_only=add_only and not cluster.deleting))

    by_address: dict[tuple[str, str], list[Vip]] = {}
    for vip in _to_reserve(resolutions):
        by_address.setdefault((vip.network_id, vip.key), []).append(vip)
    for vips in by_address.values():
        vip = next((each for each in vips if each.wish.floating_ip), vips[0])
        if vip.reservation:
            planned += _floating(cluster, vip, vip.reservation, networks, may_detach=certain, add_only=add_only)
        # Only what got a slot: however many Services a tenant makes, they cannot use up the quota of ports.
        elif any(p.network_id == vip.network_id and passing.has_pair(p, vip.wish.address) for p in ports):
            relying = _relying(cluster, vips, networks)
            planned.append(_deferred(vip, relying) if relying else Reserve(vip))
    return planned


def removals_of(steps: Sequence[Step], networks: Networks) -> list[Removal]:
    """The floating IPs that the steps detach. Deleting a port detaches those that are on it."""
    detached = [step.floating for step in steps if isinstance(step, Detach) and step.floating]
    detached += [each for step in steps if isinstance(step, Release) for each in networks.floating_on(step.port)]
    return [(each.port_id, f"floating IP {each.address}") for each in detached]


def _to_reserve(resolutions: Sequence[Resolution]) -> list[Vip]:
    return [vip for resolution in resolutions for vip in resolution.accepted if vip.needs_reservation]


def _addresses(port: Port) -> list[ranges.Network]:
    return [address for text in port.addresses if (address := ranges.single(text))]


def _in_pool(port: Port, pools: Sequence[Vip]) -> bool:
    here = [pool.wish.address for pool in pools if pool.network_id == port.network_id]
    return any(ranges.inside(address, here) for address in _addresses(port))


def _is_paired(reservation: Port, ports: Sequence[Port]) -> bool:
    neighbours = [port for port in ports if port.network_id == reservation.network_id]
    return any(passing.has_pair(port, address) for address in _addresses(reservation) for port in neighbours)


def _release(port: Port, networks: Networks, *, add_only: bool) -> Release | Finding:
    if foreign := networks.foreign_floating_on(port):
        return warning(
            "vip_reservation_kept",
            port,
            f"It is not needed, but someone else attached {some_of(f.address for f in foreign)} to it, so it stays.",
            "Detach that floating IP and run again, or delete the port.",
        )
    if add_only and (attached := networks.floating_on(port)):
        return _floating_ip_kept(some_of(port.addresses), [each.address for each in attached])
    return Release(port)


def _floating_ip_kept(vip: str, floating: Sequence[str]) -> Finding:
    message = f"Its floating IP {some_of(floating)} is no longer declared, and stays under the policy add_only."
    return info("vip_floating_ip_kept", f"VIP {vip}", message, "Run with address_pairs_policy sync.")


def _relying(cluster: Cluster, vips: Sequence[Vip], networks: Networks) -> list[Port]:
    """The ports that a reservation would cut off. While a machine hides its ports, any stranger may be one."""
    keys = {key for vip in vips for key in (*vip.wish.machines, *vip.wish.undecided)}
    selected = {port.id for machine in cluster.machines if machine.key in keys for port in machine.ports}
    return [
        port
        for port in networks.ports.values()
        if port.network_id == vips[0].network_id
        and (port.id in selected or not (cluster.all_ports_known or port.id in cluster.machine_ports))
        and passing.relies_on_prefix(port, vips[0].wish.address)
    ]


def _deferred(vip: Vip, relying: list[Port]) -> Finding:
    return info(
        "vip_reservation_deferred",
        f"VIP {vip.key}",
        f"Not reserved yet: only a CIDR or /32 passes it on {some_of(relying)}, and a reservation would end that.",
        "Run on those machines too, so that they get the bare address.",
    )


def _floating(
    cluster: Cluster, vip: Vip, port: Port, networks: Networks, *, may_detach: bool, add_only: bool
) -> Iterator[Step | Finding]:
    if networks.floating_ips is None:
        return
    # An admin sees every project's floating IPs, and a VIP must not reach another's. Check mode may know no project.
    known = {each.address: each for each in networks.floating_ips if port.project_id in ("", each.project_id)}
    address, ours = vip.wish.floating_ip, mark.is_ours(port, cluster.path)
    wanted = known.get(address or "")
    if address and (cause := _unusable(cluster, wanted, port)):
        remedy = "Name an existing floating IP that nothing else uses."
        yield error("vip_floating_ip_unusable", f"VIP {vip.key}", f"Its floating IP {address} {cause}.", remedy)
        return
    attached = networks.attached.get(port.id, frozenset()) if ours else frozenset()
    former = sorted(attached - {address})
    if former and add_only:
        yield _floating_ip_kept(vip.key, former)
    if former and (add_only or not may_detach):
        return
    for each in former:
        yield Detach(port, each, next((f for f in networks.floating_on(port) if f.address == each), None))
    if wanted and (wanted.port_id != port.id or (ours and address not in attached)):
        yield Attach(port, vip.key, wanted)


def _unusable(cluster: Cluster, floating: FloatingIp | None, port: Port) -> str:
    if floating is None:
        return "does not exist in the project"
    if floating.port_id not in ("", port.id):
        return f"is attached to port {floating.port_id}, and is not moved"
    if not floating.port_id and floating.address in cluster.capo_addresses:
        return f"is {cluster.capo_addresses[floating.address]}, and is left to CAPO"
    return ""
