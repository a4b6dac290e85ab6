"""A random walk: users, other writers and runs take turns on a small fleet, and the standing rules are checked.

What each port should have is worked out here from what the walk has declared, without any of the engine's code.
"""

import json
import random
from contextlib import suppress

from plugins.plugin_utils._model.concerns import ALL_CONCERNS, GROUPS, PAIRS, VIPS
from plugins.plugin_utils._planning.bounds import removals_of
from tests.memory.runs import Killed, Runner

PREFIX = "capo.networking/"
#: 10.6.0.40 can be a declared pair and a VIP at once.
PAIR_ADDRESSES = ["10.6.0.40", "10.6.0.50", "10.6.0.51", "10.6.0.52"]
SERVICE_ADDRESSES = ["10.6.0.40", "10.6.0.41", "10.6.0.42"]
EXTRA_ADDRESSES = ["10.6.0.60", "10.6.0.61"]
FOREIGN_ADDRESSES = ["10.6.0.70", "10.6.0.71/32"]
FLOATING_ADDRESSES = ["203.0.113.1", "203.0.113.2"]


class Walk:
    def __init__(self, site, seed):
        self.random = random.Random(seed)
        self.site, self.cloud = site, site.cloud()
        self.cluster = site.cluster(namespace="team")
        self.machines = [self.cluster.machine(f"m{number}") for number in range(3)]
        self.groups = {name: self.cloud.group(name) for name in ("web", "db", "foreign")}
        for address in FLOATING_ADDRESSES:
            self.cloud.floating_ip(address)
        site.load_balancers.pool("pool", ["10.6.0.32/28"])
        site.load_balancers.advertise("all")

        #: By the Cluster or Machine that is annotated.
        self.pairs, self.group_names = {}, {}
        self.metallb = False
        #: By address, its floating IP or None.
        self.extra = {}
        #: By name, its handle and address.
        self.services = {}
        #: By machine, what other writers have put on its port.
        self.foreign = {machine: {self.cluster.groups["worker"]} for machine in self.machines}
        #: What has happened so far, for the message of a failed test.
        self.story = []

    def take_steps(self, count):
        runs = [self.plain_run, self.killed_run, self.overlapping_runs, self.run_with_unreadable_source, self.settle]
        for _step in range(count):
            for _edit in range(self.random.randint(1, 3)):
                self.edit()
            self.random.choice(runs)()
        self.settle()
        self.withdraw_all()

    # What users and other writers do.

    def edit(self):
        edits = [self.declare_pairs, self.declare_groups, self.declare_vips, self.change_service, self.write_by_hand]
        self.random.choice([*edits, self.change_service])()

    def declare_pairs(self):
        handle = self.random.choice([self.cluster.object, *(machine.object for machine in self.machines)])
        self.pairs[handle] = self.some(PAIR_ADDRESSES)
        self.annotate(handle, "address-pairs", self.pairs[handle])

    def declare_groups(self):
        handle = self.random.choice([self.cluster.object, *(machine.object for machine in self.machines)])
        self.group_names[handle] = self.some(["web", "db"])
        self.annotate(handle, "security-groups", self.group_names[handle])

    def declare_vips(self):
        self.metallb = self.random.random() < 0.7
        self.extra = dict(
            zip(self.some(EXTRA_ADDRESSES), self.random.sample([*FLOATING_ADDRESSES, None], 2), strict=False)
        )
        extra = [{"address": vip, **({"floating_ip": ip} if ip else {})} for vip, ip in self.extra.items()]
        config = {**({"sources": ["metallb"]} if self.metallb else {}), **({"extra": extra} if extra else {})}
        self.annotate(self.cluster.object, "vips", config)

    def change_service(self):
        name = self.random.choice(["shop", "blog"])
        if name in self.services:
            self.services.pop(name)[0].remove()
        free = [each for each in SERVICE_ADDRESSES if each not in {address for _, address in self.services.values()}]
        if address := self.random.choice([*free, None]):
            self.services[name] = self.site.load_balancers.service(name, address), address
        self.story.append(f"Service {name} has {address}")

    def write_by_hand(self):
        machine, entry = self.random.choice(self.machines), self.random.choice([*FOREIGN_ADDRESSES, "foreign"])
        if entry in self.groups:
            machine.update_port(security_groups=sorted(machine.groups() | {self.groups[entry]}))
        else:
            machine.set_pairs({*machine.pairs(), entry})
        self.foreign[machine].add(self.groups.get(entry, entry))
        self.story.append(f"another writer puts {entry} on {machine.name}")

    def annotate(self, handle, key, value):
        handle.annotate({PREFIX + key: json.dumps(value) if value else None})
        self.story.append(f"{handle} declares {key} {value}")

    def some(self, items):
        return self.random.sample(items, self.random.randint(0, 2))

    # What should be there, and what is.

    def vips(self):
        return {*self.extra, *(address for _handle, address in self.services.values() if self.metallb)}

    def wanted(self, machine):
        handles = (self.cluster.object, machine.object)
        pairs = {address for handle in handles for address in self.pairs.get(handle, ())}
        groups = {self.groups[name] for handle in handles for name in self.group_names.get(handle, ())}
        return pairs | groups | self.vips() | self.foreign[machine]

    def live(self):
        return {machine: {*machine.pairs(), *machine.groups()} for machine in self.machines}

    def reservations(self):
        """By address, its floating IP or None."""
        floating = {each.get("port_id"): each["floating_ip_address"] for each in self.cloud.find("floatingip")}
        ports = (port for port in self.cloud.find("port") if not port.get("device_id"))
        return {port["fixed_ips"][0]["ip_address"]: floating.get(port["id"]) for port in ports}

    # Runs, each with the rules that hold for it.

    def any_arguments(self):
        """As --limit, --tags and capo_max_removals would narrow a run."""
        chosen = {
            "machines": self.random.sample(self.machines, self.random.choice([1, 2, 3, 3])),
            "concerns": self.random.choice([ALL_CONCERNS, ALL_CONCERNS, {PAIRS}, {VIPS}, {GROUPS}, {PAIRS, GROUPS}]),
            "max_removals": self.random.choice([None, None, None, 0, 2]),
        }
        names = [machine.name for machine in chosen["machines"]]
        self.story.append(f"a run on {names} for {sorted(chosen['concerns'])}, at most {chosen['max_removals']}")
        return chosen

    def plain_run(self):
        arguments, before, reserved = self.any_arguments(), self.live(), self.reservations()
        checker = Runner(self.site)
        planned = checker.reconcile(**arguments, check_mode=True)
        assert checker.writes == [], "check mode wrote"

        done = self.run(arguments)

        assert _steps(planned) == _steps(done), "the plan is not what was done"
        for machine, entries in self.live().items():
            steps = done.hosts[machine.host].steps if machine in arguments["machines"] else ()
            told = {action: {s.entry.key for s in steps if s.change.action == action} for action in ("add", "remove")}
            assert told == {"add": entries - before[machine], "remove": before[machine] - entries}
        assert {step.concern for step in done.steps} <= arguments["concerns"]
        assert VIPS in arguments["concerns"] or self.reservations() == reserved
        if (bound := arguments["max_removals"]) is not None:
            assert all(len(removals) <= bound for removals in removals_of(done.steps).values())

    def killed_run(self):
        left = self.random.randint(0, 6)
        arguments = self.any_arguments()
        self.story.append(f"it is killed after {left} writes")

        def before(request):
            nonlocal left
            if request.method != "GET" and (left := left - 1) < 0:
                raise Killed

        with suppress(Killed):
            self.run(arguments, before)

    def run_with_unreadable_source(self):
        self.story.append("the workload cluster refuses the next run")
        before, reserved = self.live(), self.reservations()
        self.run(self.any_arguments(), lambda request: 403 if request.service == "workload" else None)
        if self.metallb:
            for machine, entries in self.live().items():
                assert before[machine] - set(self.groups.values()) <= entries, "a pair went while a source was unknown"
            assert reserved.keys() <= self.reservations().keys()

    def overlapping_runs(self):
        """One run is held at a request. Meanwhile the declarations change, and a second run starts and ends."""
        at_write = self.random.random() < 0.6
        left = self.random.randint(0, 4) if at_write else self.random.randint(0, 80)
        self.story.append(f"a run on all is held after {left} {'writes' if at_write else 'requests'}")

        def before(request):
            nonlocal left
            if (request.method != "GET" or not at_write) and (left := left - 1) == -1:
                self.story.append(f"which is at {request}")
                self.edit()
                self.run({"machines": self.machines})

        self.checked(Runner(self.site, before).reconcile(self.machines))
        for machine, entries in self.live().items():
            assert self.wanted(machine) <= entries, f"both runs have ended, and {machine.name} lacks a wanted entry"
        assert self.vips() <= self.reservations().keys(), "both runs have ended, and a VIP lacks its reservation"

    def settle(self):
        """One run on all finishes whatever came before, and the next one is quiet."""
        self.story.append("a run on all")
        outcome = self.run({"machines": self.machines})
        assert [name for name, host in outcome.hosts.items() if host.status == "failed"] == []
        live = self.live()
        assert live == {machine: self.wanted(machine) for machine in self.machines}
        # A former VIP keeps its reservation while its address is still a declared pair.
        paired = set().union(*live.values()) - self.vips()
        reserved = {address: ip for address, ip in self.reservations().items() if address not in paired}
        assert reserved == {address: self.extra.get(address) for address in self.vips()}

        quiet = Runner(self.site)
        assert quiet.reconcile(self.machines).steps == []
        assert quiet.writes == []

    def withdraw_all(self):
        """Whatever is left after this had lost its owner."""
        self.pairs, self.group_names, self.metallb, self.extra = {}, {}, False, {}
        for handle in (self.cluster.object, *(machine.object for machine in self.machines)):
            for key in ("address-pairs", "security-groups", "vips"):
                handle.annotate({PREFIX + key: None})
        self.story.append("everything is withdrawn")
        self.settle()
        assert self.reservations() == {}
        assert [key for machine in self.machines for key in machine.infra.annotations() if PREFIX in key] == []

    def run(self, arguments, before=lambda _request: None):
        """No request of an undisturbed run takes anything away that is wanted, not even for a moment."""
        kept = {machine: entries & self.wanted(machine) for machine, entries in self.live().items()}
        reserved = self.vips() & self.reservations().keys()

        def check():
            assert all(kept[machine] <= entries for machine, entries in self.live().items()), "a wanted entry went"
            assert reserved <= self.reservations().keys(), "a wanted reservation went"

        def before_request(request):
            if request.method != "GET":
                check()
            return before(request)

        try:
            return self.checked(Runner(self.site, before_request).reconcile(**arguments))
        finally:
            check()

    @staticmethod
    def checked(outcome):
        """The engine turns any exception into a finding, a failed assertion of ours too."""
        assert [
            each for host in outcome.hosts.values() for each in host.findings if each.code == "internal_error"
        ] == []
        return outcome


def _steps(outcome):
    return sorted(json.dumps(step.as_json()) for step in outcome.steps)
