"""Running the engine on a MemorySite, with a look at each of its requests."""

import json
from dataclasses import dataclass, replace
from itertools import zip_longest
from types import SimpleNamespace
from urllib.parse import parse_qs, quote

from plugins.plugin_utils._clients.connections import Connections
from plugins.plugin_utils._clients.endpoint import Endpoint
from plugins.plugin_utils._clients.http import Reply
from plugins.plugin_utils._clients.kube.api import KubeApi
from plugins.plugin_utils._clients.openstack.neutron import Neutron
from plugins.plugin_utils._clients.threads import Memo
from plugins.plugin_utils._engine import Engine
from plugins.plugin_utils._model.audit import Questions
from plugins.plugin_utils._model.concerns import ALL_CONCERNS
from plugins.plugin_utils._model.machine import MachineKey
from plugins.plugin_utils._model.options import Options
from plugins.plugin_utils._model.request import Request, Target
from plugins.plugin_utils._model.sites import CloudId


class Killed(BaseException):
    """Ends a run as SIGKILL would: the run catches it nowhere, and sends no further request."""


@dataclass(frozen=True)
class Sent:
    #: `management`, `workload` or `neutron`.
    service: str
    method: str
    path: str
    body: object = None


class Runner:
    """One run. `before` is called ahead of each request. It may change the fleet, raise Killed, or return a status."""

    def __init__(self, site, before=lambda _request: None):
        self._site = site
        self._before = before
        self._killed = False
        self.requests = []

    @property
    def writes(self):
        return [request for request in self.requests if request.method != "GET"]

    def reconcile(self, machines, concerns=ALL_CONCERNS, *, check_mode=False, max_removals=None, release=(), **options):
        """`options` are variables, and `release` holds a release_mode for each machine. Returns the Outcome."""
        bounds = {} if max_removals is None else dict.fromkeys(concerns, max_removals)
        modes = zip_longest(_targets(machines, concerns, options), release)
        targets = (replace(target, release=mode, vips_absent=mode == "remove") for target, mode in modes)
        request = Request(tuple(targets), max_removals=bounds)
        return self.carry_out(request, check_mode=check_mode)

    def carry_out(self, request, *, check_mode=False):
        return self._engine().reconcile(request, lambda *_progress: None, check_mode=check_mode)

    def audit(self, machines, **options):
        return self._engine().audit(Request(_targets(machines, ALL_CONCERNS, options)), Questions())

    def send(self, service, method, path, body=None, query=None, headers=None):
        request = Sent(service, method, path, body)
        if self._killed:
            raise Killed
        try:
            refusal = self._before(request)
        except Killed:
            self._killed = True
            raise
        self.requests.append(request)
        sent = json.loads(json.dumps(body))
        status, reply = (
            (refusal, {}) if refusal else self.deliver(service, method, path, sent, query or {}, headers or {})
        )
        return Reply(status, json.dumps(reply).encode())

    def deliver(self, service, *request):
        return self._site.server(service).handle(*request)

    def _engine(self):
        connections = Connections()
        connections.management = Memo(lambda _site: _KubeApi(self, "management"))
        connections.workload = Memo(lambda _site: _KubeApi(self, "workload"))
        connections.neutron = Memo(lambda _cloud: _Neutron(self))
        # Each cluster has a credential of its own, as it has in most fleets.
        numbers = {}
        connections.cloud_of = lambda fact: CloudId(numbers.setdefault(fact.identity, len(numbers)))
        return Engine(connections)


def key_of(machine):
    return MachineKey(machine.cluster.namespace, machine.name, bastion=machine.object is machine.infra)


def _targets(machines, concerns, options):
    return tuple(
        Target(
            each.host,
            key_of(each),
            each.cluster.name,
            frozenset(concerns),
            Options(**options),
        )
        for each in machines
    )


class _KubeApi(KubeApi):
    def __init__(self, runner, service):
        self.server = service
        self._transport = SimpleNamespace(
            send=lambda method, path, _query, patch: runner.send(service, method, path, patch)
        )
        self._endpoint = Endpoint(service, [], 1)
        self._discovery = Memo(self._discover)
        self._location = Memo(self._locate)


class _Neutron(Neutron):
    """The real client, on a stand-in for the SDK."""

    def __init__(self, runner):
        self._send = lambda *request, **more: runner.send("neutron", *request, **more)
        sdk = SimpleNamespace(
            get=lambda url, redirect: self._send("GET", url.partition("?")[0], query=parse_qs(url.partition("?")[2])),
            create_port=lambda **attributes: self._write("POST", "/ports", "port", **attributes),
            update_port=lambda port_id, **changes: self._write("PUT", f"/ports/{port_id}", "port", **changes),
            update_ip=lambda ip_id, **changes: self._write("PUT", f"/floatingips/{ip_id}", "floatingip", **changes),
            delete_port=lambda port_id, ignore_missing, **guard: self._write(
                "DELETE", f"/ports/{port_id}", "port", **guard
            ),
        )
        service = SimpleNamespace(endpoint=Endpoint("Neutron", [], 1), url="neutron")
        service.request = service.attempt = lambda call: call(sdk)
        super().__init__(SimpleNamespace(service=lambda *_names: service))

    def set_tag(self, port, tag, *, present):
        reply = self._send("PUT" if present else "DELETE", f"/ports/{port.id}/tags/{quote(tag, safe='')}")
        if not reply.ok:
            raise self._failure(reply, port, "change its tags")

    def _write(self, method, path, name, /, if_revision=None, **attributes):
        reply = self._send(method, path, {name: attributes}, headers={"if_revision": if_revision})
        return Reply(reply.status, json.dumps(reply.json()[name]).encode()) if reply.ok else reply
