"""Taking what the collection has stored out of a fleet, and putting it on another fleet of the same shape."""

from __future__ import annotations

import json
from collections.abc import Callable

from tests.compatibility.sample_fleet import SampleFleet
from tests.fleet import Handle, Machine
from tests.fleet.rest import Json, in_parallel, present
from tests.integration.names import GROUPS_RECORD, PAIRS_RECORD

WOKEN_FOR = "capo.networking/woken-for"
RECORDS = (PAIRS_RECORD, GROUPS_RECORD)


def make(fleet: SampleFleet) -> Json:
    """Let the installed collection store its records and reservations, and return them with placeholders."""
    fleet.declare(earlier=True)
    fleet.run("reconcile")
    fleet.interfere()
    fleet.declare()
    fleet.run("reconcile")
    stored = read(fleet)
    samples = _in_order(fleet.placeholders.hide(stored))
    if fill(fleet, samples) != stored:
        raise RuntimeError("The samples would not give the stored text back: has the order within a record changed?")
    return samples


def read(fleet: SampleFleet) -> Json:
    """The machines' annotations as they are stored, the lists on their ports, and every other unbound port."""
    machines = dict(zip(fleet.machines, in_parallel(_machine, fleet.machines.values()), strict=True))
    floating_ips = [fleet.cloud.show("floatingip", each["id"]) for each in fleet.floating_ips.values()]
    attached = {each["port_id"]: each["floating_ip_address"] for each in floating_ips}
    reservations = {
        port["name"]: {
            **{key: port[key] for key in ("description", "tags", "security_groups", "device_owner")},
            "network": name,
            "addresses": [fixed["ip_address"] for fixed in port["fixed_ips"]],
            "floating_ip": attached.get(port["id"]),
        }
        for name, network in fleet.networks.items()
        for port in fleet.cloud.find("port", network_id=network.id)
        if not port["device_id"]
    }
    return {"machines": machines, "reservations": reservations}


def fill(fleet: SampleFleet, samples: Json) -> Json:
    """The samples as the release would have stored them in this fleet."""
    return _in_order(fleet.placeholders.fill(samples))


def install(fleet: SampleFleet, stored: Json) -> None:
    """Write filled samples to the fleet, without the collection."""

    def install_machine(name: str) -> None:
        machine, sample = fleet.machines[name], stored["machines"][name]
        for kind, texts in sample["annotations"].items():
            _holders(machine)[kind].annotate(texts)
        for index, port in enumerate(sample["ports"]):
            pairs = [pair.partition("@") for pair in port["pairs"]]
            wire = [present(ip_address=address, mac_address=mac) for address, _at, mac in pairs]
            machine.update_port(index, allowed_address_pairs=wire, security_groups=port["groups"])

    in_parallel(install_machine, stored["machines"], workers=3)
    floating_ips = {each["floating_ip_address"]: each["id"] for each in fleet.floating_ips.values()}
    for name, sample in stored["reservations"].items():
        port = fleet.cloud.port(
            fleet.networks[sample["network"]],
            name=name,
            fixed_ips=[{"ip_address": address} for address in sample["addresses"]],
            **{key: sample[key] for key in ("description", "security_groups", "device_owner")},
        )
        fleet.cloud.tag("port", port["id"], sample["tags"])
        if sample["floating_ip"]:
            fleet.cloud.update("floatingip", floating_ips[sample["floating_ip"]], port_id=port["id"])


def _holders(machine: Machine) -> dict[str, Handle]:
    return {handle.kind: handle for handle in (machine.infra, machine.server) if handle}


def _machine(machine: Machine) -> Json:
    annotations = {
        kind: {key: text for key, text in holder.annotations().items() if key in (*RECORDS, WOKEN_FOR)}
        for kind, holder in _holders(machine).items()
    }
    ports = [
        {
            "pairs": sorted(map(_spelling(port), port["allowed_address_pairs"])),
            "groups": sorted(port["security_groups"]),
        }
        for port in map(machine.port, range(len(machine.port_ids)))
    ]
    return {"annotations": present(**annotations), "ports": ports}


def _spelling(port: Json) -> Callable[[Json], str]:
    """Spells a pair with its MAC, unless that is the port's own."""
    return lambda pair: f"{pair['ip_address']}@{pair['mac_address']}".removesuffix(f"@{port['mac_address']}")


def _in_order(samples: Json) -> Json:
    """Ids are stored in sorted order, so each exchange of ids and placeholders is followed by sorting them again."""
    for machine in samples["machines"].values():
        for port in machine["ports"]:
            port["groups"].sort()
        for texts in machine["annotations"].values():
            texts |= {key: _sorted_record(texts[key]) for key in RECORDS if key in texts}
    return samples


def _sorted_record(text: str) -> str:
    record = json.loads(text, object_hook=lambda m: {k: sorted(v) if isinstance(v, list) else v for k, v in m.items()})
    return json.dumps(record, sort_keys=True, separators=(",", ":"))
