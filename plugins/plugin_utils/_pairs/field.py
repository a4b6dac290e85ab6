"""Allowed address pairs as a field."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .._clients.openstack.neutron import NeutronError
from .._model import addresses, annotation_keys, sources
from .._model.data import Json
from .._model.findings import Finding, info, warning
from .._model.machine import Machine, Spec, Template
from .._model.resources import Port
from .._parsing.pairs import Pair, parse_pairs
from .._parsing.syntax import DeclarationError
from .._plan import declarations
from .._plan.field import Declaration, Field, Neighbours, Settings
from .._plan.rules import Entry
from .rules import PairRules, entry_of

#: Neutron's default for max_allowed_address_pair, which its API does not tell.
DEFAULT_LIMIT = 10


class AddressPairs(Field[Pair]):
    name = "address_pairs"
    noun = "address pairs"
    attribute = "allowed_address_pairs"
    extension = "allowed-address-pairs"
    annotation = annotation_keys.ADDRESS_PAIRS
    record_annotation = annotation_keys.APPLIED_ADDRESS_PAIRS

    #: The cloud's real limit, which only a refusal tells.
    _learnt_limit: int | None = None

    @staticmethod
    def parse(value: Any, *, for_removal: bool = False) -> tuple[Pair, ...]:
        return parse_pairs(value, host_bits=for_removal)

    @staticmethod
    def is_key(text: str) -> bool:
        return addresses.is_key(text)

    @staticmethod
    def spec_declarations(machine: Machine) -> list[Declaration]:
        if machine.spec is None:
            return []
        if machine.template is None:
            return [_declared(sources.SPEC, machine.spec, _pairs_in(machine.spec))]
        created = {(port.index, _key(pair)) for port in machine.ports for pair in port.created_pairs}
        made = {port.index for port in machine.ports}
        added = [
            pair
            for pair in _pairs_in(machine.spec)
            if pair["port"] in made and (pair["port"], _key(pair)) not in created
        ]
        return [_from_template(machine.template, machine), _declared(sources.MACHINE_SPEC, machine.spec, added)]

    def implied(self, machine: Machine, index: int, port: Port, declared: frozenset[str] | None) -> frozenset[str]:
        if not port.security_enabled:
            return frozenset()  # CAPO sent none.
        created = (pair for made in machine.ports if made.index == index for pair in made.created_pairs)
        return frozenset(key for pair in created if addresses.is_key(key := _key(pair, port.mac)))

    def spec_entries(self, machine: Machine, index: int, port: Port) -> dict[str, Entry]:
        specs = filter(None, (machine.spec, machine.template.spec if machine.template else None))
        created = (pair for made in machine.ports if made.index == index for pair in made.created_pairs)
        entries = {}
        for pair in (*created, *(pair for spec in specs for pair in spec.port(index).pairs)):
            key, text = _key(pair, port.mac), pair.get("ipAddress", "")
            if self._works_as_spelled(text, port):
                entries[key] = entry_of(key, text)
        return entries

    def _works_as_spelled(self, text: str, port: Port) -> bool:
        address = addresses.interface(text)
        if address is None or text.partition("/")[2] not in ("", str(address.network.prefixlen)):
            return False  # Neutron takes neither a range nor a netmask.
        # Once a port reserves 10.6.0.50, OVN passes that address for the pair 10.6.0.50, but not for 10.6.0.50/32.
        prefixed = addresses.is_single(address) and "/" in text
        return not (prefixed and self.surroundings.ports_by_address[f"{port.network_id} {address.ip}"])

    def prefetch(self, work: Iterable[tuple[Sequence[Port], Sequence[Pair], Iterable[str]]]) -> None:
        networks, places = set[str](), set[str]()
        for ports, pairs, recorded in work:
            wanted = [*(pair.address for pair in pairs), *(addresses.split_key(key)[0] for key in recorded)]
            for port in ports if wanted else ():
                networks.add(port.network_id)
                places.update(f"{port.network_id} {a.ip}" for a in wanted if a and addresses.names_a_host(a))
        self.surroundings.subnets_by_network.load(networks)
        self.surroundings.ports_by_address.load(places)

    def default_ports(self, item: Pair, ports: Sequence[Port], *, complete: bool) -> Sequence[Port]:
        network = item.address.network
        for port in ports:
            for subnet in self.surroundings.subnets_by_network[port.network_id]:
                inside = network.network_address in subnet.cidr and network.broadcast_address in subnet.cidr
                if inside and subnet.id in port.addresses.values():
                    return [port]
        return ports[:1] if complete else []

    def keys(self, item: Pair, port: Port) -> Iterable[str]:
        return [addresses.key_of(str(item.address), item.mac, port.mac)]

    def rules(self, settings: Settings, neighbours: Neighbours) -> PairRules:
        limit = min((limit for limit in (settings.limit, self._learnt_limit) if limit is not None), default=None)
        return PairRules(self.surroundings, neighbours, self.unwritable, limit, settings.allow_any)

    def learn_from(self, refusal: NeutronError) -> bool:
        stated = re.search(r"maximum (\d+)", refusal.said) if refusal.kind == "AllowedAddressPairExhausted" else None
        if stated:
            self._learnt_limit = int(stated[1])
        return stated is not None

    def remarks(self, machine: Machine, owners: Iterable[tuple[str, ...]]) -> list[Finding]:
        if not machine.capo_rewrites_pairs or all(sources.SPEC in names for names in owners):
            return []
        return [
            warning(
                "capo_overwrites_pairs",
                machine.template.ref if machine.template else machine.key,
                "CAPO replaces all pairs on its machines' ports with the template's, and will do it again on each new "
                "machine and each edit of those pairs; the others are then missing until the next run.",
                "Turn off CAPO's feature gate AutoScaleFromZero, or put the pairs in the template's spec "
                "(under ClusterClass, a template change rolls the machines).",
            )
        ]


def _key(pair: Json, port_mac: str = "") -> str:
    return addresses.key_of(pair.get("ipAddress", ""), pair.get("macAddress"), port_mac)


def _pairs_in(spec: Spec) -> Iterator[Json]:
    return ({**pair, "port": index} for index, port in enumerate(spec.ports) for pair in port.pairs)


def _declared(source: str, spec: Spec, pairs: Iterable[Json]) -> Declaration:
    subject = f"{spec.ref}, ports[].allowedAddressPairs"
    try:
        # CAPO sends a spec's pairs as they are, so one with host bits may well be on the port.
        return Declaration(source, subject, parse_pairs(list(pairs), host_bits=True))
    except DeclarationError as problem:
        return declarations.invalid(source, subject, problem)


def _from_template(template: Template, machine: Machine) -> Declaration:
    if template.spec:
        return _declared(sources.SPEC, template.spec, _pairs_in(template.spec))
    note = info(
        "template_not_read",
        template.ref,
        f"It {'was recreated after its machines were made' if template.recreated else 'is gone'}, "
        "so they keep what it gave them, and it gives them nothing new.",
        "To add to these machines, annotate their MachineDeployment or control plane.",
    )
    # A pruned template is routine, and worth a word only where it gave something.
    worth_telling = template.recreated or any(port.created_pairs for port in machine.ports)
    return Declaration(sources.SPEC, str(template.ref), None, note if worth_telling else None)
