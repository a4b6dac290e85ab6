"""Snapshots that answer every fact from a few model objects, for tests of one planner."""

from dataclasses import dataclass

from plugins.plugin_utils._model import facts
from plugins.plugin_utils._model.resources import NeutronService
from plugins.plugin_utils._model.sites import CloudId, Management, Workload
from plugins.plugin_utils._model.snapshot import Snapshot
from plugins.plugin_utils._planning.neutron_view import NeutronView

CLOUD = CloudId(0)
WORKLOAD = Workload(Management(), "team", "oak")


@dataclass
class _Answers:
    ports: tuple = ()
    subnets: tuple = ()
    groups: tuple = ()
    nodes: object = ()
    more: object = None

    def __contains__(self, fact):
        return True

    def get(self, fact, default):
        return (self.more or {}).get(fact, default)

    def __getitem__(self, fact):
        if fact in (self.more or {}):
            return self.more[fact]
        match fact:
            case facts.NeutronItself():
                return NeutronService("Neutron", "", frozenset({"allowed-address-pairs", "security-group"}))
            case facts.Subnets(network_id=network_id):
                return tuple(subnet for subnet in self.subnets if subnet.network_id == network_id)
            case facts.PortsAtAddress(address=address):
                return tuple(port for port in self.ports if address in port.addresses)
            case facts.GroupWithId(id=group_id):
                return next((group for group in self.groups if group.id == group_id), None)
            case facts.NetworkName():
                return None
            case facts.ExtraRoutes():
                return frozenset()
            case facts.Nodes():
                return self.nodes
        raise AssertionError(f"The planner was not expected to ask for {fact}.")


def snapshot(**contents):
    """`nodes` may be a Finding, for a cluster that cannot be read. `more` holds further facts with their values."""
    return Snapshot(_Answers(**contents))


def neutron(**contents):
    return NeutronView(snapshot(**contents), CLOUD)
