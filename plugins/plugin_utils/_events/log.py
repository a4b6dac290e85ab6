"""The source's lines in ansible-rulebook's log."""

from __future__ import annotations

import logging

from .._model.findings import CapoError, Finding, error

log = logging.getLogger("capo.networking.capo_events")


def finding_of(failure: Exception, subject: object) -> Finding:
    if isinstance(failure, CapoError):
        return failure.finding
    # Its words are left out: they may quote a Secret or a request.
    message = f"Reading it raised {type(failure).__name__}."
    return error("watch_failed", subject, message, "Check that a Kubernetes API server answers there.")
