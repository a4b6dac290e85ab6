"""The OpenStack side of machines: their ports and servers, built as far as a stage says."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field

from tests.fleet.cloud import Cloud
from tests.fleet.ports import neutron_port
from tests.fleet.rest import Json, in_parallel

STAGES = ("ready", "new", "resolved", "partial", "unattached", "failed", "no-network")
# CAPO has not resolved these machines' specs, so they have no server object.
UNRESOLVED = ("new", "no-network")


@dataclass
class Instance:
    name: str
    stage: str
    zone: str | None = None
    resolved: list[Json] = field(default_factory=list)
    ports: list[Json] = field(default_factory=list)
    id: str | None = None

    def __post_init__(self) -> None:
        if self.stage not in STAGES:
            raise ValueError(f"The stage {self.stage!r} is none of {', '.join(STAGES)}")

    @property
    def state(self) -> str | None:
        return {"ready": "ACTIVE", "failed": "ERROR"}.get(self.stage)

    @property
    def addresses(self) -> list[str]:
        return [fixed["ip_address"] for port in self.ports for fixed in port["fixed_ips"]]

    def ports_to_create(self) -> list[Json]:
        return self.resolved[: {"resolved": 0, "partial": 1}.get(self.stage)]


def provision(cloud: Cloud, instances: Sequence[Instance], boot: bool) -> None:
    """Create the instances' ports in bulk, and give an id to each that has a server."""
    booting = [instance for instance in instances if boot and instance.stage == "ready"]
    wanted = []
    for instance in instances:
        attachment = {}
        if instance.state and instance not in booting:
            instance.id = str(uuid.uuid4())
            # A server that failed to build has let go of its ports.
            if instance.stage == "ready":
                attachment = {"device_id": instance.id, "device_owner": f"compute:{instance.zone or 'nova'}"}
        wanted += [(instance, port, neutron_port(port) | attachment) for port in instance.ports_to_create()]

    for (instance, resolved, _), port in zip(wanted, cloud.ports([body for *_, body in wanted]), strict=True):
        instance.ports.append(port)
        cloud.tag("port", port["id"], resolved.get("tags", ()))
        if resolved.get("trunk"):
            trunk = cloud.create("trunk", port_id=port["id"], name=port["name"], description=port["description"])
            cloud.tag("trunk", trunk["id"], resolved.get("tags", ()))

    def start(instance: Instance) -> None:
        instance.id = cloud.boot(instance.name, [port["id"] for port in instance.ports])

    in_parallel(start, booting)
