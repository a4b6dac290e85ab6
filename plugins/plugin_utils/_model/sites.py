"""The three kinds of API that facts are read from. Each class only names one; none of them is a client."""

from __future__ import annotations

from dataclasses import dataclass, field

from .findings import Finding


@dataclass(frozen=True)
class Management:
    #: The connection options, as JSON. They may hold a credential.
    options: str = field(default="{}", repr=False)


@dataclass(frozen=True)
class CloudId:
    """One login to one OpenStack cloud. Equal credentials share it, whichever Secret they came from."""

    number: int
    #: What is wrong with the Secret, although it can be used.
    warnings: tuple[Finding, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Workload:
    management: Management
    namespace: str
    cluster: str
    #: capo_workload_kubeconfig, as JSON.
    kubeconfig: str = field(default="null", repr=False)
    timeout: int = 5


Site = Management | CloudId | Workload
