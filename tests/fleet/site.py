"""A management cluster of one generation, with the lab's cloud behind it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, cached_property
from typing import TYPE_CHECKING

from tests.fleet.cloud import Cloud, Network, unique
from tests.fleet.cluster import Cluster
from tests.fleet.crds import choose_source, install
from tests.fleet.generation import GENERATIONS
from tests.fleet.kinds import CONTROL_PLANE, Kind
from tests.fleet.kube import Kube
from tests.fleet.rest import ApiError, Json, present

if TYPE_CHECKING:
    from tests.lab import Lab

# Sites of all generations share their logins.
_login = cache(Cloud)


class Site:
    """Nothing is cleaned up: tests keep apart by namespace and network."""

    def __init__(self, lab: Lab, generation: str = "0.15", server: str | None = None, crds: str | None = None) -> None:
        """`server` names the lab's API server, and `crds` ("upstream" or "builtin") overrides CAPO_LAB_CRDS."""
        self.lab = lab
        self.version = generation
        self.generation = GENERATIONS[generation]
        self.crds = choose_source(crds)
        self.kube = Kube(lab.api_server(server or f"capo-{generation}"))
        install(self.kube, self.generation.kinds(), self.generation.crd_folders if self.crds == "upstream" else ())

    @cached_property
    def workload(self) -> Kube:
        return Kube(self.lab.api_server("workload"))

    def cloud(self, name: str = "tenant") -> Cloud:
        return _login(self.lab, name)

    def namespace(self, name: str | None = None, labels: Mapping[str, str] | None = None) -> str:
        """Create a namespace unless it exists, by default with a name that no other test has."""
        name = name or unique("team")
        try:
            self.kube.create({"kind": "Namespace", "metadata": present(name=name, labels=dict(labels or {}))})
        except ApiError as error:
            if error.status != 409:
                raise
        return name

    def cluster(
        self,
        name: str = "oak",
        namespace: str | None = None,
        network: Network | None = None,
        cloud: str = "tenant",
        managed_groups: bool = True,
        annotations: Mapping[str, str] | None = None,
        control_plane_kind: str | None = "KubeadmControlPlane",
        externally_managed: bool = False,
        topology: bool = False,
        identity: Json | None = None,
    ) -> Cluster:
        """A provisioned cluster without machines, by default in a new namespace and on a new network.

        An externally managed one has its `network` too, but none of its objects names it.
        """
        if control_plane_kind and control_plane_kind not in self.kube.kinds:
            # Other providers version their kinds apart from Cluster API, within the same group.
            install(self.kube, [Kind(control_plane_kind, CONTROL_PLANE, "v1alpha1")])
        return Cluster(
            self,
            name,
            self.namespace(namespace),
            network=network,
            cloud=cloud,
            managed_groups=managed_groups,
            annotations=annotations,
            control_plane_kind=control_plane_kind,
            externally_managed=externally_managed,
            topology=topology,
            identity=identity,
        )
