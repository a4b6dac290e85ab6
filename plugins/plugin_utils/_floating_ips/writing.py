"""The two writes: waking a server, and attaching an address. Both raise ConflictError if a new plan is called for."""

from __future__ import annotations

from .._clients.http import ApiError, ConflictError
from .._clients.openstack.neutron import Neutron
from .._model.annotation_keys import WOKEN_FOR
from .._model.findings import CapoError, warning
from .._model.machine import Annotated
from .._run.visits import Visit
from .plan import Attachment, Settings


def wake(visit: Visit[Settings], server: Annotated, mark: str, *, check_mode: bool) -> None:
    ref = server.ref
    if not check_mode:
        visit.management.api.annotate(ref.kind, ref.namespace, ref.name, server.version, {WOKEN_FOR: mark})
    visit.note_change(f"{WOKEN_FOR} of {ref}", server.annotations.get(WOKEN_FOR, ""), mark)


def attach(visit: Visit[Settings], neutron: Neutron, attachment: Attachment, *, check_mode: bool) -> None:
    floating_ip, holder = attachment.floating_ip, attachment.taken_from
    if not check_mode:
        _write(neutron, attachment)
    before = f"{floating_ip.fixed_address} on {holder}" if holder else ""
    visit.note_change(str(floating_ip), before, f"{attachment.fixed_address} on {attachment.port}")
    if not neutron.guards_writes(floating_ip):
        message = "Without the extension revision-if-match, an address that was attached that moment can be taken."
        visit.outcome.findings.append(warning("write_unguarded", neutron.name, message, "Ask the cloud's operator."))


def _write(neutron: Neutron, attachment: Attachment) -> None:
    floating_ip, port = attachment.floating_ip, attachment.port
    try:
        written = neutron.attach(floating_ip, port.id, attachment.fixed_address)
    except ApiError as failure:
        if failure.uncertain and _took_effect(neutron, attachment, failure):
            return
        if failure.status in (404, 409, 412):
            raise ConflictError(failure.finding.message) from None
        raise
    if written.port_id != port.id:
        message = f"Neutron accepted attaching it to {port}, but its reply shows it elsewhere."
        raise CapoError("write_not_applied", floating_ip, message, "Look for a proxy or plugin that alters updates.")


def _took_effect(neutron: Neutron, attachment: Attachment, failure: ApiError) -> bool:
    try:
        now = neutron.floating_ips("id", [attachment.floating_ip.id])
    except CapoError:
        message = f"It is not known whether it was attached. {failure.finding.message}"
        raise CapoError(
            "write_unconfirmed", attachment.floating_ip, message, "Run again once Neutron answers."
        ) from None
    return any(each.port_id == attachment.port.id for each in now)
