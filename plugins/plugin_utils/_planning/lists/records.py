"""A machine's stored record, and the step that changes it."""

from __future__ import annotations

from collections.abc import Collection

from ..._model import record, sources
from ..._model.concerns import VIPS, Concern
from ..._model.entries import PortList
from ..._model.findings import Finding, error
from ..._model.machine import Machine
from ..._model.plan import MachinePlan
from ..._model.record import Record
from ..._model.steps import SetRecord


def stored_record(port_list: PortList, machine: Machine) -> tuple[Record, Finding | None]:
    """The record, or an empty one and the reason why the stored text must be left alone."""
    key = port_list.record_annotation
    holder = next((holder for holder in machine.holders if key in holder.annotations), None)
    if holder is None:
        return {}, None
    subject = f"{holder.ref}, annotation {key}"
    effect = "It is left as it is, and nothing is removed from this machine."
    try:
        return record.decode(holder.annotations[key], port_list.is_key), None
    except record.NewerRecordError as cause:
        message = f"A later release wrote this record: {cause}. {effect}"
        return {}, error("record_newer", subject, message, "Upgrade the collection.")
    except record.UnreadableRecordError as cause:
        remedy = "Restore the annotation, or delete it: what is declared is then adopted again."
        return {}, error("record_unreadable", subject, f"This record cannot be read: {cause}. {effect}", remedy)


def without_concerns(port_list: PortList, stored: Record, concerns: Collection[Concern]) -> Record:
    return record.part(stored, lambda source: port_list.concern_of(source) not in concerns)


def record_steps(
    port_list: PortList, machine: Machine, before: Record, after: Record, active: Collection[Concern]
) -> tuple[SetRecord, ...]:
    """One step, or none if the record stays as it is."""
    old, new = record.encode(before), record.encode(after)
    if old == new:
        return ()
    vips_before, vips_after = (record.encode(record.part(each, sources.is_vip)) for each in (before, after))
    for_vips = port_list.concern not in active or (VIPS in active and vips_before != vips_after)
    step = SetRecord(
        concern=VIPS if for_vips else port_list.concern,
        owner=str(machine.key),
        reason="The record follows what the sources have given.",
        port_list=port_list,
        holder=machine.holders[0].ref,
        before=old,
        after=new,
    )
    return (step,)


def plan_forgetting(port_list: PortList, machine: Machine, active: Collection[Concern]) -> MachinePlan:
    """For `release_mode: forget`. The active concerns drop their part of the record, which needs no cloud."""
    stored, problem = stored_record(port_list, machine)
    left = without_concerns(port_list, stored, active)
    return MachinePlan(
        steps=record_steps(port_list, machine, stored, left, active),
        findings=(problem,) if problem else (),
        record_stored=record.encode(stored),
        record_ahead=record.encode(left),
        record_after=record.encode(left),
    )
