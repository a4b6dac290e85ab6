"""A small fleet in which every module and playbook has something to change, something to skip and a failure."""

from __future__ import annotations

import json
from collections.abc import Callable

from tests.compatibility.placeholders import Placeholders
from tests.fleet import Cluster, Handle, Machine, Site, nodes
from tests.fleet.cloud import unique
from tests.fleet.floating import AddressPool, add_router
from tests.fleet.rest import in_parallel
from tests.integration.names import GROUPS, PAIRS, VIPS


class ResultFleet:
    """The clusters share a namespace and a network.

    | Cluster | Machine | Is there for |
    |---|---|---|
    | oak | drifted | a change of every kind, by the playbooks and by the modules' option `machines` |
    | oak | paused | a skipped machine |
    | elm | broken | a failure of every module |
    | ash | single | a change by the modules that are given one Machine or Cluster |
    """

    def __init__(self, site: Site) -> None:
        self.cloud = cloud = site.cloud()
        self.namespace = site.namespace()
        network = cloud.network()

        def cluster(name: str) -> Cluster:
            made = site.cluster(name, self.namespace, network, managed_groups=name == "oak")
            # The first release cannot use the quick start's blank cacert.
            made.set_credentials(cloud.entry(), cacert=None)
            made.publish_kubeconfig()
            return made

        self.oak, elm, ash = in_parallel(cluster, ("oak", "elm", "ash"))
        add_router(self.oak)
        pool = AddressPool(self.oak)
        # All tests share one workload API server, and Nodes are matched by name.
        names = {name: unique(name) for name in ("drifted", "single", "web")}
        spec = pool.machine_spec | {"ports": [{"allowedAddressPairs": [{"ipAddress": "10.6.0.40"}]}]}
        self._workers = self.oak.deployment(names["drifted"], replicas=0, spec=spec)
        builders: tuple[Callable[[], Machine], ...] = (
            lambda: self._workers.add(boot=True)[0],
            lambda: ash.machine(names["single"], pool.machine_spec, boot=True),
            lambda: self.oak.machine("paused", annotations={"cluster.x-k8s.io/paused": ""}),
            lambda: elm.machine("broken", pool.machine_spec, annotations={PAIRS: "10.6.0.300", GROUPS: "nowhere"}),
        )
        self.drifted, self.single, self.paused, self.broken = in_parallel(lambda build: build(), builders)
        self.group = cloud.group(names["web"])
        self.port = cloud.port(network, name="plain", allowed_address_pairs=[{"ip_address": "10.6.0.70"}])["id"]
        self._floating_ips = {"drifted": pool.grant(self.drifted), "single": pool.grant(self.single)}
        self._floating_ips["VIP"] = pool.allocate()
        pool.bind(pool.claim(self.broken), "192.0.2.77")

        self._workers.template.set_pairs([])
        self._workers.object.annotate({PAIRS: "10.6.0.50, 10.6.0.51", GROUPS: names["web"]})
        vip = {"address": "10.6.0.6", "floating_ip": self._floating_ips["VIP"]["floating_ip_address"]}
        self.oak.object.annotate({VIPS: json.dumps({"extra": [vip]})})
        elm.object.annotate({VIPS: "metalb"})
        self._nodes: list[Handle] = []
        self.drift()

        self.placeholders = Placeholders(names, namespace=self.namespace, network=network.id)
        self.placeholders |= {"web-group": self.group, "worker-group": self.oak.groups["worker"], "port": self.port}
        self.placeholders["default-group"] = cloud.default_group()
        for name, floating_ip in self._floating_ips.items():
            self.placeholders[f"{name}-floating-ip"] = floating_ip["floating_ip_address"]
            self.placeholders[f"{name}-floating-ip-id"] = floating_ip["id"]
        for name in ("drifted", "single", "paused", "broken"):
            self.placeholders.add_machine(name, getattr(self, name))

    def drift(self) -> None:
        """Undo what `release` does not. A run then removes .40, adds .50, adopts .51 and leaves .249."""
        self.drifted.set_pairs(["10.6.0.40", "10.6.0.51", "10.6.0.249"])
        self.cloud.update("floatingip", self._floating_ips["drifted"]["id"], port_id=None)
        for machine in (self.drifted, self.single, self.broken):
            nodes.drop_provider_id(machine)
        for node in self._nodes:
            node.remove()
        self._nodes = [nodes.register(machine) for machine in (self.drifted, self.single)]

    def reservations(self) -> dict[str, str]:
        """The placeholders for the reservations that exist now."""
        ports = self.cloud.find("port", network_id=self.oak.network.id)
        return {port["name"]: port["id"] for port in ports if port["description"].startswith("capo.networking/")}
