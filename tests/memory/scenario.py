"""Cases that are written as those of `tests.integration.scenario` are, but run on the engine with a fleet in memory.

A case belongs here if it shows a rule of the engine, and on the lab if it shows what Ansible, Neutron or Kubernetes
does. Each case has a fleet of its own, and variables are read as the actions read them, but are no templates.
"""

from contextlib import ExitStack
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest

from plugins.plugin_utils._ansible.options import read_options
from plugins.plugin_utils._ansible.variables import Variables
from plugins.plugin_utils._model.concerns import ALL_CONCERNS
from plugins.plugin_utils._model.request import Request, Target
from plugins.plugin_utils._reporting.results import machine_results
from tests.harness.ansible import Run
from tests.integration.scenario import Case, Scenario, World, then_quiet
from tests.memory.runs import Runner, key_of
from tests.proxy import base, messages

_NO_TEMPLATES = SimpleNamespace(renderer_for=lambda _raw: SimpleNamespace(render=lambda value: value))
_NEUTRON_ROOT = "/v2.0"


class MemoryScenario(Scenario):
    def test(self):
        @pytest.mark.parametrize("name", self._cases)
        def test_case(name, memory):
            with _Proxy(memory) as cloud, _Proxy(memory) as kube, ExitStack() as cleanup:
                case = _Case(name, World(memory, None, cloud, kube, cleanup))
                case.cluster()
                steps, run = then_quiet(case, *self._cases[name]), None
                while (arguments := _next_arguments(steps, run)) is not None:
                    run = case.reconcile(set(arguments[1].split(",")) if arguments else ALL_CONCERNS)

        return test_case


def _next_arguments(steps, run):
    """Empty, or `--tags` and its value. None once the case has ended."""
    try:
        return steps.send(run) or ()
    except StopIteration:
        return None


@dataclass
class _Case(Case):
    host_vars: dict = field(default_factory=dict)

    def variables(self, machine, **values):
        self.host_vars[machine.host] = values

    def reconcile(self, concerns):
        self.cloud.clear()
        self.kube.clear()
        request = Request(tuple(self._target(machine, frozenset(concerns)) for machine in self.machines))
        outcome = _ProxiedRunner(self.world).carry_out(request)
        results = machine_results(outcome, with_ports=False, with_detail=False)
        recap = {
            host: {"changed": each["changed"], "failures": each["status"] == "failed"} for host, each in results.items()
        }
        statuses = [{"host": host, "action": "capo_status", "result": each} for host, each in results.items()]
        run = Run(0, "", "", {"recap": recap, "results": statuses})
        assert not [machine for machine in self.machines if "internal_error" in run.codes(machine)]
        return run

    def _target(self, machine, concerns):
        options, refused = read_options(Variables(_NO_TEMPLATES, self.host_vars.get(machine.host, {})), {}, concerns)
        assert not refused
        return Target(machine.host, key_of(machine), machine.cluster.name, concerns, options)


class _Proxy(base.Proxy):
    """Records requests and injects faults, with no socket."""

    def __init__(self, site):
        super().__init__({}, None)
        self._site = site

    def entry(self, entry):
        return entry

    def deliver(self, service, method, path, body, query, headers):
        reply = self._answer(messages.Request(service, method, path, query, headers, body))
        return reply.status, reply.json

    def _forward(self, request):
        sent = request.method, request.path.removeprefix(_NEUTRON_ROOT), request.json, request.query, request.headers
        return messages.Reply(*self._site.server(request.service).handle(*sent))


class _ProxiedRunner(Runner):
    def __init__(self, world):
        super().__init__(world.site)
        self._world = world

    def deliver(self, service, method, path, *rest):
        if service == "neutron":
            return self._world.cloud.deliver(service, method, _NEUTRON_ROOT + path, *rest)
        if service == "management":
            return self._world.kube.deliver(service, method, path, *rest)
        return super().deliver(service, method, path, *rest)
