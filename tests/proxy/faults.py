"""Ready-made handlers and replies for Proxy.on."""

from __future__ import annotations

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from tests.proxy.messages import RESET, Forward, Handler, Reply, Request


def respond(status: int, json: Any = None, headers: Mapping[str, str] | None = None) -> Handler:
    """A handler that answers in the service's place."""
    return lambda _request, _forward: Reply(status, json, dict(headers or {}))


def reset_before(_request: Request, _forward: Forward) -> Reply:
    """A handler that loses the request."""
    return RESET


def reset_after(_request: Request, forward: Forward) -> Reply:
    """A handler that loses the reply, after the service has acted."""
    forward()
    return RESET


def neutron_error(status: int, kind: str, message: str) -> Reply:
    return Reply(status, {"NeutronError": {"type": kind, "message": message, "detail": ""}})


def kube_error(status: int, message: str, reason: str | None = None) -> Reply:
    reason = reason or HTTPStatus(status).phrase.replace(" ", "")
    failure = {"status": "Failure", "code": status, "reason": reason, "message": message}
    return Reply(status, {"apiVersion": "v1", "kind": "Status", "metadata": {}, **failure})
