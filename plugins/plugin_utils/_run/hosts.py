"""An inventory host, as far as a task needs it: which machine it is, and how to reach its APIs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._model.data import Json
from .._model.machine import MachineKey


@dataclass(frozen=True)
class Origin:
    """The management cluster as the inventory saw it."""

    server: str
    cluster_uid: str = ""
    #: When the namespace's newest machine had been created, so that later ones can be told from filtered ones.
    newest_machine: str = ""


@dataclass(frozen=True)
class Host:
    name: str
    key: MachineKey
    cluster: str
    origin: Origin
    kubernetes: Json = field(default_factory=dict, repr=False)
    #: The operator's own OpenStack credential; empty means the machine's identityRef.
    cloud: Json = field(default_factory=dict, repr=False)
    workload_kubeconfig: Any = field(default=None, repr=False)
