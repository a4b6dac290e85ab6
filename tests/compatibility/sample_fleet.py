"""A fleet whose declarations make the collection store every form of record and reservation."""

from __future__ import annotations

import json
from collections.abc import Mapping

from tests.compatibility.placeholders import Placeholders
from tests.fleet import Cluster, Handle, Site
from tests.fleet.cloud import unique
from tests.fleet.floating import AddressPool, add_router
from tests.fleet.load_balancers import Workload
from tests.fleet.rest import Json, in_parallel
from tests.harness import Ansible, Run
from tests.integration.names import GROUPS, PAIRS, VIPS

CREATION_PAIR = "10.6.0.40"
#: Another writer has put these on every machine's first port, together with the group `foreign`.
FOREIGN_PAIRS = [{"ip_address": "10.6.0.249"}, {"ip_address": "10.6.0.248", "mac_address": "00:00:5e:00:01:01"}]
MAC = "00:00:5e:00:01:33"


class SampleFleet:
    """A new fleet declares nothing, and its ports hold only what CAPO and another writer put there.

    | Cluster | Is there for |
    |---|---|
    | oak | specs, annotations, variables, the bastion and `woken-for` |
    | elm | each VIP source, and a floating IP on a reservation |
    | ash | VIPs from the variable, a pool as a CIDR, and a withdrawn VIP |
    | fir | a VIP source without entries, whose reservation carries someone else's floating IP |
    | yew | a bastion under CAPO 0.10, which has no server object |
    """

    def __init__(self, site: Site, oldest: Site, workload: Workload, ansible: Ansible) -> None:
        self.cloud = cloud = site.cloud()
        self._ansible = ansible
        self._tag = unique("sample")
        cidrs = {"oak": ["10.6.0.0/24", "fd00:6::/64"], "storage": ["10.7.0.0/24"], "ash": ["10.6.0.0/24"]}
        cidrs["elm"] = cidrs["oak"]
        self.networks = dict(zip(cidrs, in_parallel(cloud.network, cidrs.values()), strict=True))
        names = ("web", "admin", "former", "foreign", "tagged", "tagged-later")
        self.groups = dict(zip(names, in_parallel(lambda _: cloud.group(unique("sample")), names), strict=True))
        cloud.tag("security_group", self.groups["tagged"], [self._tag])

        namespace = site.namespace()

        def cluster(name: str, network: str, home: Site = site) -> Cluster:
            made = home.cluster(name, namespace, self.networks[network], managed_groups=name == "oak")
            # The first release cannot use the quick start's blank cacert.
            made.set_credentials(cloud.entry(), cacert=None)
            return made

        self._oak, self._elm, self._ash = (cluster(name, name) for name in ("oak", "elm", "ash"))
        self._fir, self._yew = cluster("fir", "elm"), cluster("yew", "oak", oldest)
        self._build_machines()
        self._build_services(workload)
        add_router(self._elm)
        pool = AddressPool(self._oak)
        self.floating_ips = {name: pool.allocate() for name in ("ours", "foreign", "claimed")}
        self.machines["stalled"] = self._oak.machine("stalled", pool.machine_spec, "resolved")
        claim = pool.claim(self.machines["stalled"])
        pool.bind(claim, self.floating_ips["claimed"]["floating_ip_address"])

        self.placeholders = Placeholders(namespace=namespace, claim=claim.uid)
        self.placeholders.update({f"{name}-group": group for name, group in (self.groups | self._oak.groups).items()})
        self.placeholders["default-group"] = cloud.default_group()
        for name, floating_ip in self.floating_ips.items():
            self.placeholders[f"{name}-floating-ip"] = floating_ip["floating_ip_address"]
        for name, machine in self.machines.items():
            self.placeholders.add_machine(name, machine)

        ansible.use(self._oak)
        inventory = {"plugin": "capo.networking.capo", "namespaces": [namespace]}
        ansible.write("oldest.capo.yml", inventory | {"kubeconfig": str(oldest.kube.server.kubeconfig)})
        ansible.write("group_vars/all.yml", {"capo_grace": 0})

    def run(self, playbook: str, **variables: str) -> Run:
        return self._ansible.playbook(
            f"capo.networking.{playbook}", "-i", "oldest.capo.yml", "--diff", fails=False, **variables
        )

    def declare(self, *, earlier: bool = False) -> None:
        """Declare what the samples want. With `earlier`, also declare what the samples hold as withdrawn."""
        for handle, declared in self._annotations(earlier=earlier):
            handle.annotate(declared)
        self._edit_specs(edited=True)
        lingering = {
            "address_pairs_extra": ["10.6.0.62", *([_with_mac("10.6.0.63")] if earlier else [])],
            "security_groups_extra": [self.groups["former"]] if earlier else [],
        }
        vips = {"sources": ["metallb"], "mode": "pool", "extra": ["10.6.0.7", *(["10.6.0.8"] if earlier else [])]}
        add_only = {"address_pairs_policy": "add_only", "security_groups_policy": "add_only"}
        self._set_variables(
            solo={"address_pairs_extra": ["10.6.0.61"], "security_groups_extra": [self.groups["admin"]]},
            lingering=lingering | add_only,
            ash={"vips_config": vips} | add_only,
        )

    def withdraw(self) -> None:
        """Withdraw every declaration, and put the specs back as they were when the machines were created."""
        for handle, declared in self._annotations(earlier=True):
            handle.annotate(dict.fromkeys(declared))
        self._edit_specs(edited=False)
        nothing: Json = {"address_pairs_extra": [], "security_groups_extra": []}
        self._set_variables(solo=nothing, lingering=nothing, ash={"vips_config": []})
        self.detach_foreign_floating_ip()

    def detach_foreign_floating_ip(self) -> None:
        """A reservation is kept for as long as someone else's floating IP is on it."""
        self.cloud.update("floatingip", self.floating_ips["foreign"]["id"], port_id=None)

    def interfere(self) -> None:
        """Play the other writers whose work shapes a record, after a run on the earlier declarations."""
        (reservation,) = self.cloud.find("port", network_id=self._fir.network.id, fixed_ips="ip_address=10.6.0.9")
        self.cloud.update("floatingip", self.floating_ips["foreign"]["id"], port_id=reservation["id"])
        # Only the record's empty `spec` says that this pair is no longer the collection's to remove.
        self.machines["dropped"].set_pairs([*self.machines["dropped"].port()["allowed_address_pairs"], CREATION_PAIR])

    def _build_machines(self) -> None:
        oak = self._oak
        first_port = {"allowedAddressPairs": [{"ipAddress": CREATION_PAIR}]}
        two_ports = {
            "ports": [first_port, {"network": {"id": self.networks["storage"].id}}],
            "securityGroups": [{"filter": {"tags": [self._tag]}}],
        }
        self._control_plane = oak.control_plane()
        self._workers = oak.deployment("workers", spec=two_ports)
        self._dropped = oak.deployment("dropped", spec={"ports": [first_port]})
        self.machines = {
            "head": self._control_plane.machines[0],
            "worker": self._workers.machines[0],
            "dropped": self._dropped.machines[0],
            "solo": oak.machine("solo"),
            "lingering": oak.machine("lingering"),
            "bastion": oak.bastion(),
            "elm-head": self._elm.control_plane().machines[0],
            "elm": self._elm.machine("elm-0"),
            "ash": self._ash.machine("ash-0"),
            "fir": self._fir.machine("fir-0"),
            "yew-bastion": self._yew.bastion(),
        }
        for machine in self.machines.values():
            port = machine.instance.ports[0]
            machine.update_port(
                allowed_address_pairs=[*port["allowed_address_pairs"], *FOREIGN_PAIRS],
                security_groups=[*port["security_groups"], self.groups["foreign"]],
            )

    def _build_services(self, workload: Workload) -> None:
        self._elm.object.patch({"spec": {"controlPlaneEndpoint": {"host": "10.6.0.5"}}})
        workload.serve(self._elm, self._ash)
        workload.pool("public", ["10.6.0.32/30"])
        workload.advertise("all")
        workload.kube_vip({"range-global": "10.6.0.20-10.6.0.24"})
        workload.service("web", "10.6.0.33")
        workload.service("mail", "10.6.0.21")

    def _annotations(self, *, earlier: bool) -> list[tuple[Handle, Mapping[str, str | None]]]:
        def at_first(value: str) -> str | None:
            return value if earlier else None

        solo, web, admin = self.machines["solo"], self.groups["web"], self.groups["admin"]
        public = {"address": "10.6.0.6", "floating_ip": self.floating_ips["ours"]["floating_ip_address"]}
        vips = {"sources": ["control-plane-endpoint", "metallb", "kube-vip"], "extra": [public, "fd00:6::6"]}
        return [
            (self._oak.object, {PAIRS: "10.6.0.50"}),
            (self._control_plane.object, {PAIRS: "10.6.0.50, 10.6.0.51", GROUPS: admin}),
            (self._workers.object, {PAIRS: json.dumps([_with_mac("10.6.0.52"), "10.7.0.9"]), GROUPS: web}),
            (self._workers.template, {PAIRS: "10.6.0.53"}),
            (solo.object, {PAIRS: "fd00:6::54, 10.6.0.80/28", f"{PAIRS}.canary": "10.6.0.55", f"{GROUPS}.canary": web}),
            (solo.infra, {PAIRS: json.dumps([_with_mac("fd00:6::56"), "fd00:6::10/124"])}),
            (self.machines["lingering"].object, {PAIRS: at_first("10.6.0.57")}),
            (self._oak.infra, {PAIRS: "10.6.0.58", GROUPS: admin}),
            (self._yew.infra, {PAIRS: "10.6.0.59", GROUPS: admin}),
            (self._elm.object, {VIPS: json.dumps(vips)}),
            (self._fir.object, {VIPS: at_first("extra: [10.6.0.9]")}),
        ]

    def _edit_specs(self, *, edited: bool) -> None:
        """Make CAPO's specs give other pairs and groups than at creation, or the same ones again."""
        self._workers.template.set_pairs(["10.6.0.42" if edited else CREATION_PAIR])
        self._dropped.template.set_pairs([] if edited else [CREATION_PAIR])
        own, tags = (["10.6.0.43"], [self._tag]) if edited else ([], [])
        infra = self.machines["worker"].infra
        ports = infra.get()["spec"]["ports"]
        ports[0]["allowedAddressPairs"] = [{"ipAddress": address} for address in (CREATION_PAIR, *own)]
        infra.patch({"spec": {"ports": ports}})
        self.cloud.neutron.call("PUT", f"/security-groups/{self.groups['tagged-later']}/tags", {"tags": tags})

    def _set_variables(self, **by_machine: Json) -> None:
        for name, variables in by_machine.items():
            owner = {} if name == "solo" else {"capo_owner": "nightly"}
            self._ansible.write(f"host_vars/{self.machines[name].host}.yml", variables | owner)


def _with_mac(address: str) -> Json:
    return {"ip_address": address, "mac_address": MAC}
