"""A cluster's VIPs as one more source for the planner of pairs."""

from __future__ import annotations

from dataclasses import dataclass
from ipaddress import ip_interface

from .._model import ranges, record, sources
from .._model.findings import CapoError, Finding, info, warning
from .._model.machine import Machine
from .._model.resources import Port
from .._pairs.field import AddressPairs
from .._parsing.pairs import Pair
from .._parsing.syntax import PortChoice
from .._parsing.vips import VipSettings
from .._plan.field import Declaration
from .._plan.machine import stored_record
from .job import ClusterJob
from .records import Resolution


def recorded_vips(machine: Machine) -> dict[str, set[str]]:
    """What each VIP source has given the machine, wanted still or not."""
    given: dict[str, set[str]] = {}
    for entry in record.part(stored_record(AddressPairs, machine)[0], sources.is_vip).values():
        for source, keys in (*entry.wanted.items(), *entry.withdrawn.items()):
            given.setdefault(source, set()).update(keys)
    return given


def declarations_for(machine: Machine, resolution: Resolution) -> list[Declaration]:
    wishes = resolution.wishes
    recorded = recorded_vips(machine)
    index_of = {port.id: port.index for port in machine.ports}
    said: dict[str, Declaration] = {}
    for kind in sources.VIP_KINDS if wishes.declared else ():
        source = sources.vip(kind, wishes.owner)
        pairs = [
            Pair(ip_interface(vip.key), choice=PortChoice(index_of[vip.ports[machine.key]]))
            for vip in resolution.accepted
            if vip.wish.source == kind and vip.needs_pair and vip.ports.get(machine.key) in index_of
        ]
        # What a source that is in doubt gave before, it still wants.
        doubt = not resolution.certain or any(w.source == kind and machine.key in w.undecided for w in wishes.items)
        if doubt and not pairs:
            said[source] = Declaration(source, sources.describe(source), None)
        else:
            said[source] = Declaration(source, sources.describe(source), tuple(pairs))
    for source in sorted(recorded.keys() - said.keys()):
        # A deleted annotation withdraws, and one that is there overrules every variable. An unset variable does not.
        overruled = sources.vip_parts(source)[1] is None or wishes.owner is None
        if overruled and resolution.certain:
            said[source] = Declaration(source, sources.describe(source), ())
    if not resolution.certain:
        return [*said.values(), Declaration(sources.vip("extra", wishes.owner), "VIPs", None, failed=True)]
    return list(said.values())


@dataclass(frozen=True)
class ClusterSource:
    job: ClusterJob
    settings: VipSettings

    @property
    def holds_record(self) -> bool:
        return self.job.holds_records

    def declarations(self, machine: Machine) -> list[Declaration]:
        return declarations_for(machine, self.job.resolution(self.settings))

    def reason_to_keep(self, machine: Machine, port: Port, key: str, remaining: frozenset[str]) -> Finding | None:
        if machine.key.bastion:
            return None
        if self._recorded_since(machine, key):
            return info("pair_kept", port, f"{key} stays: another run has just made it a VIP.", "Run again.")
        try:
            if not self.job.is_declared(self.settings):
                return None
            resolution = self.job.resolution(self.settings)
        except CapoError as failure:
            return _in_doubt(port, key, failure.finding.message)
        if not resolution.certain:
            causes = (failure.message for failure in resolution.wishes.failures.values())
            return _in_doubt(port, key, next(causes, "An extra VIP was refused."))
        return self._serves_vip(machine, port, key, remaining, resolution)

    def _serves_vip(
        self, machine: Machine, port: Port, key: str, remaining: frozenset[str], resolution: Resolution
    ) -> Finding | None:
        entry = ranges.of_key(key)
        if entry is None:
            return None
        passing = [network for other in remaining if (network := ranges.of_key(other))]
        for vip in resolution.accepted:
            if vip.ports.get(machine.key) != port.id or not ranges.within(vip.wish.address, entry):
                continue
            # A pool's CIDR does not pass an address while our reservation still holds it.
            needs_bare = vip.needs_pair or (vip.reservation and not self.job.about_to_release)
            if (vip.key == key and needs_bare) or not ranges.inside(vip.wish.address, passing):
                message = f"{key} stays: {vip.key} ({vip.wish.origin}) passes by it."
                return info("pair_kept", port, message, "Run the role vips, so that the VIP gets a pair of its own.")
        if any(machine.key in wish.undecided and entry.overlaps(wish.address) for wish in resolution.wishes.items):
            return _in_doubt(port, key, "The machine has no Node, so it is not known whether it is selected.")
        return None

    def _recorded_since(self, machine: Machine, key: str) -> bool:
        """Such a run has read the sources later than this one."""

        def holds(each: Machine) -> bool:
            return any(key in keys for keys in recorded_vips(each).values())

        return holds(machine) and not any(holds(each) for each in self.job.cluster.machines if each.key == machine.key)


def _in_doubt(port: Port, key: str, cause: str) -> Finding:
    return warning("pair_kept", port, f"{key} may serve a VIP, and stays. {cause}", "Correct that, then run again.")
