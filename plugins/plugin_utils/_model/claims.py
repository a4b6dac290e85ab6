"""A machine's claim on a floating IP, and the pool that serves it."""

from __future__ import annotations

from dataclasses import dataclass

from .machine import Ref


@dataclass(frozen=True)
class Claim:
    ref: Ref
    uid: str = ""
    #: Empty until the claim is bound and its IPAddress exists.
    address: str = ""
    deleting: bool = False
    #: What is wrong with the IPAddress that it is bound to.
    fault: str = ""


@dataclass(frozen=True)
class FloatingIPPool:
    #: The addresses that CAPO will put on a machine, taking them from any other port.
    addresses: frozenset[str]
    #: How full and how healthy the pool is, as the end of a sentence that begins with its name.
    state: str
