"""Proxies on loopback in front of the lab's real services, which record requests and inject faults."""

from tests.proxy.cloud import CloudProxy
from tests.proxy.faults import kube_error, neutron_error, reset_after, reset_before, respond
from tests.proxy.forward import ForwardProxy
from tests.proxy.kube import KubeProxy
from tests.proxy.messages import CUT_SHORT, GARBLED, RESET, Forward, Handler, Reply, Request

__all__ = [
    "CUT_SHORT",
    "GARBLED",
    "RESET",
    "CloudProxy",
    "Forward",
    "ForwardProxy",
    "Handler",
    "KubeProxy",
    "Reply",
    "Request",
    "kube_error",
    "neutron_error",
    "reset_after",
    "reset_before",
    "respond",
]
